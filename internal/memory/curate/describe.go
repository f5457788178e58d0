package curate

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/lore/lore/internal/memory"
)

// maxTitle is the length of a title in characters.
const maxTitle = 60

// categories are tried in order. What matches none is a plain fact about the
// project, which is architecture.
var categories = []struct {
	category memory.Category
	pattern  pattern
}{
	{memory.Gotcha, lazy(`^(?:gotcha|warning|caution|beware|careful|watch out)\b`)},
	{memory.Decision, lazy(
		`\b(?:decided|decision|agreed|settled on|standardi[sz]ed on|chosen?|opted|(?:going|sticking) with|(?:switched|migrated) (?:from|to))\b`,
		`^(?:`+inProject+`,? )?(?:we|(?:this|our) `+place+`) (?:only |now |no longer |don'?t |do not )?uses?\b`,
		`[决決]定|我们使?用|にしました|ことにした|決め`)},
	{memory.Preference, lazy(`^`+command, `^(?:i|we|my|you|let'?s|always|never|whenever|please)\b`, `\b(?:prefer\w*|convention|policy)\b`,
		`\b`+onward, `\b`+inProject, `, (?:always|never) `)},
	{memory.Gotcha, lazy(`\b(?:fails?|breaks?|crash(?:es)?|hangs?|flaky|silently|times? out|(?:doesn'?t|does not|won'?t|only) works?|deadlocks?|leaks?)\b`)},
	{memory.Preference, lazy(`\b(?:always|never|must|should|ever)\b`, `不要|必须|禁止|ください`)},
}

var (
	// clauseEnd is where a title can stop and still say the same.
	clauseEnd = lazy(`,? (?:because|since|so that|otherwise)\b`, `(?:;| [—–-]) `, `, (?:as|it|it's|they|which) `, ` \(`, `[，、]?(?:因为|なぜなら)`)
	// factual tells a statement of fact from an order.
	factual = lazy(`\b(?:is|are|was|has|have|[a-z]{2,}[^s\W]s (?:in|on|at|to|from|the|a|an|with|through|under)|uses|needs|requires)\b`)
)

// capitalised are the first words that are surely not names, as pnpm is.
const capitalised wordList = " always never we we've we're i i've don't dont do use prefer avoid keep stick follow write put run in for" +
	" when whenever before after if the this our my all every you only no ask answer reply make stop "

// Describe gives a title and a category to any text. The content is the text
// without the spaces around it.
func Describe(text string) memory.Statement {
	st := memory.Statement{Category: memory.Architecture, Content: strings.TrimSpace(text)}
	opening, _, _ := strings.Cut(st.Content[:min(len(st.Content), maxRule)], "\n")
	all := sentences(oneLine(strings.ToValidUTF8(opening, "")))
	if len(all) == 0 {
		return st
	}
	st.Title, st.Category = title(all[0]), category(all[0])
	return st
}

func category(s sentence) memory.Category {
	words := s.plain()
	for _, c := range categories {
		if c.pattern.in(words) {
			return c.category
		}
	}
	if cjkRule.in(words) || !isCJK(words) && isOrder(words) && !factual.in(words) {
		return memory.Preference
	}
	return memory.Architecture
}

// title returns the sentence's main clause, cut at a word if it is still long.
func title(s sentence) string {
	if m := clauseEnd().FindStringIndex(s.masked); m != nil && m[0] >= 8 {
		s = s.slice(0, m[0])
	}
	t := s.text
	if trimmed := strings.TrimRight(t, ".!,;:。！ "); trimmed != "" {
		t = trimmed
	}
	if first, _, _ := strings.Cut(t, " "); capitalised.has(first) {
		t = strings.ToUpper(t[:1]) + t[1:]
	}
	runes := []rune(t)
	if len(runes) <= maxTitle {
		return t
	}
	t = string(runes[:maxTitle-1])
	if i := strings.LastIndexByte(t, ' '); i > len(t)/2 {
		t = t[:i]
	}
	return strings.TrimRight(t, ",;: ") + "…"
}

var (
	politeStart = lazy(`^(?:(?:please|pls|kindly),? |[请請] ?)+`)
	politeEnd   = lazy(`(?:[,.!]? (?:please|pls|thanks|thank you|thx)|[,，]?谢谢|ください)$`)
)

// Key returns a normal form of a statement's content. Restatements that differ
// only in case, spacing, quotes, closing punctuation or politeness share it. It
// drops no other word or symbol, so a negation or a version always tells two
// statements apart, and so does the case of a path or a flag.
func Key(content string) string {
	plain := strings.NewReplacer("’", "'", "`", "", "“", `"`, "”", `"`).Replace(norm.NFKC.String(content))
	var b strings.Builder
	previous := ""
	for word := range strings.FieldsSeq(plain) {
		if !strings.ContainsAny(word, `/\`) && word[0] != '-' {
			word = strings.ToLower(word)
		}
		if word == "don't" || word == "dont" {
			word = "do not"
		}
		// Chinese and Japanese put spaces around foreign words, or not, at will.
		if previous != "" && !isCJK(previous) && !isCJK(word) {
			b.WriteByte(' ')
		}
		b.WriteString(word)
		previous = word
	}
	key := trimClosing(b.String())
	key = key[politeStart.end(key):]
	if m := politeEnd().FindStringIndex(key); m != nil && m[0] > 0 {
		key = trimClosing(key[:m[0]])
	}
	return key
}

// trimClosing removes the punctuation that ends a sentence, but not the dots
// that are an argument, as in "git add ." and "go test ./...".
func trimClosing(s string) string {
	s = strings.TrimRight(s, "!,;。、 ")
	trimmed := strings.TrimRight(s, ".")
	if last := strings.LastIndexFunc(trimmed, func(r rune) bool { return r == '/' || unicode.IsSpace(r) }); last == len(trimmed)-1 {
		return s
	}
	return trimmed
}
