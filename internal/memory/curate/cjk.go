package curate

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

var (
	cjkFiller   = lazy(`^(?:另外|还有|对了|顺便说一下|好的|好|あと|それと|ちなみに|なお)[，,、：:\s]+`, `^[请請]`)
	cjkRemember = lazy(`^[记記]住[，,：:\s]*`, `^覚えておいて(?:ください)?[、,：:\s]+`)

	cjkRule = lazy(
		// Chinese.
		`^(?:以后|以後|今后|从现在开始|从现在起|從現在開始|从今以后).*(?:都|一律|不要|别|請|请|必须|只|统一|用)`,
		`^(?:在?(?:这个|本)(?:项目|仓库)[里中]?[，,]?\s*|我们)?(?:永远|永遠|始终|一律|统一|绝对|千万)(?:都|要)?(?:不要|不能|别|使用|用|先|保持)`,
		`^(?:在?(?:这个|本)(?:项目|仓库)[里中]?[，,]?\s*)?(?:总是|總是)(?:使用|用|先)`, `^(?:禁止|严禁)`, `^每次.+[前后]都?(?:要|必须)`,
		`^我[们們]?(?:已经)?[决決]定`, `^我(?:更喜欢|偏好|习惯用|喜欢用)`, `^(?:我们|在?(?:这个|本)(?:项目|仓库)[里中]?[，,]?\s*(?:我们)?)(?:只|都|不)?(?:使用|用)`,
		// Japanese.
		`(?:常に|必ず|いつも|今後|これからは|絶対に?|決して|この(?:プロジェクト|リポジトリ)では).+(?:ください|下さい|こと|ないで|[っしいん][てで]|ましょう|使う|使います|禁止(?:です)?)[。！!.]*$`,
		`(?:こと|[をは].+)に(?:しました|決めました|決めた|決定しました)[。！!.]*$`, `ことにした[。！!.]*$`, `(?:を好みます|の(?:方|ほう)が好き(?:です)?)[。！!.]*$`)
	cjkVeto = lazy(
		`[?？]`, `(?:吗|嗎|呢|か)[。.]*$`, `为什么|怎么|是否|要不要|なぜ`, // questions
		`这次|本次|暂时|今天|目前|再说|今回|とりあえず|一旦|今日|今だけ`,               // one-off orders
		`如果|假如|也许|可能|他说|她说|もし|かも|と言|そうです`,                    // guesses and hearsay
		`报错|总是使?用[错旧]|崩溃|失败了|不了|落ちる|落ちて|エラーにな`,               // complaints
		`这样|那样|这么|那么做|那个|[这那]个(?:[。.]|$)|它|それ|あれ|そう[しす]|これを`) // nothing to point at
)

func isCJK(s string) bool {
	return strings.ContainsFunc(s, func(r rune) bool {
		return r >= 0x3040 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana)
	})
}

// chineseOrJapanese returns the rule in a sentence that holds such characters,
// which may also be an English one that names something in them.
func chineseOrJapanese(s sentence, lasting bool) (sentence, bool) {
	s, _ = s.drop(cjkFiller)
	s, remember := s.drop(cjkRemember)
	if cjkVeto.in(s.masked) || utf8.RuneCountInString(s.text) < 5 {
		return s, false
	}
	if remember || lasting || cjkRule.in(s.masked) {
		return s, true
	}
	return english(s, false)
}
