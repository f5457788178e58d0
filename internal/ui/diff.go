package ui

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// wordOrMark splits a text so that its pieces join to it again.
var wordOrMark = regexp.MustCompile(`(?s)\p{Han}|[\pL\pN\pM_]+|\s+|.`)

func isWord(piece string) bool {
	return strings.ContainsFunc(piece, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) })
}

// diff returns the words of two texts, with those that only one has as "del" and "ins".
func diff(before, after string) (spans []span) {
	a, b := wordOrMark.FindAllString(readable(before), -1), wordOrMark.FindAllString(readable(after), -1)
	add := func(kind string, words []string) {
		if len(words) > 0 {
			spans = append(spans, span{kind, strings.Join(words, "")})
		}
	}
	at, changes := 0, lcs.DiffLines(a, b)
	for i := 0; i < len(changes); i++ {
		c := changes[i]
		// Changes with no word between them read better as one.
		for ; i+1 < len(changes) && !slices.ContainsFunc(a[c.End:changes[i+1].Start], isWord); i++ {
			c.End, c.ReplEnd = changes[i+1].End, changes[i+1].ReplEnd
		}
		add("", a[at:c.Start])
		add("del", a[c.Start:c.End])
		add("ins", b[c.ReplStart:c.ReplEnd])
		at = c.End
	}
	add("", a[at:])
	return spans
}
