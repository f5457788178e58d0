package recall

import (
	"hash/maphash"
	"slices"
	"strings"
	"unicode"
)

// copies knows the texts that have been shown, by their words.
type copies []wordSet

type wordSet struct {
	kind  string
	words []uint64 // sorted
}

var seed = maphash.MakeSeed()

// repeat reports whether a text has nearly the words of an earlier one of its kind, and
// otherwise notes it. Words with digits do not count, since copies differ in their times and ids.
func (c *copies) repeat(kind, text string) bool {
	const alike = 0.85
	next := wordSet{kind: kind}
	for word := range words(text) {
		if !strings.ContainsFunc(word, unicode.IsDigit) {
			next.words = append(next.words, maphash.String(seed, word))
		}
	}
	slices.Sort(next.words)
	next.words = slices.Compact(next.words)
	for _, earlier := range *c {
		shared := 0
		for _, word := range next.words {
			if _, has := slices.BinarySearch(earlier.words, word); has {
				shared++
			}
		}
		if earlier.kind == kind && float64(shared) > alike*float64(len(next.words)+len(earlier.words)-shared) {
			return true
		}
	}
	*c = append(*c, next)
	return false
}
