package recall

import (
	"iter"
	"slices"
	"strings"
)

// Matches yields a text in pieces, and whether each holds a term of the query. It goes
// by the index's own terms, so "retries" matches "retry", and "header" the last part of
// parseHTTPHeader.
func (q Query) Matches(text string) iter.Seq2[string, bool] {
	return func(yield func(string, bool) bool) {
		var a Analyzer
		matched := make([]bool, len(text))
		mark := func(at int, piece string, terms ...string) {
			if slices.ContainsFunc(terms, func(term string) bool { return slices.Contains(q.Any, term) }) {
				for i := range len(piece) {
					matched[at+i] = true
				}
			}
		}
		end := 0
		for word, spaceless := range words(text) {
			at := end + strings.Index(text[end:], word)
			if end = at + len(word); spaceless {
				chars := append(strings.Split(word, ""), "")
				for i, char := range chars[:len(chars)-1] {
					mark(at, char+chars[i+1], char+chars[i+1])
					if slices.Contains(q.Keywords, char) {
						mark(at, char, char)
					}
					at += len(char)
				}
				continue
			}
			_, whole := a.analyze(word)
			mark(at, word, whole...)
			for part := range humps(word) {
				terms, _ := a.analyze(part)
				mark(at, part, terms...)
				at += len(part)
			}
		}
		for start, i := 0, 1; i <= len(text); i++ {
			if i == len(text) || matched[i] != matched[start] {
				if !yield(text[start:i], matched[start]) {
					return
				}
				start = i
			}
		}
	}
}
