package curate

import (
	"cmp"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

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
	s = cmp.Or(strings.TrimRight(s, "!,;。、 "), s)
	trimmed := strings.TrimRight(s, ".")
	if last := strings.LastIndexFunc(trimmed, func(r rune) bool { return r == '/' || unicode.IsSpace(r) }); last == len(trimmed)-1 {
		return s
	}
	return trimmed
}
