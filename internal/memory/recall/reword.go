package recall

import (
	"slices"
	"strings"
	"sync"
)

// insisting are the terms that only make a rule sound firmer.
var insisting = sync.OnceValue(func() []string {
	terms, _ := new(Analyzer).analyze("always must make sure need remember")
	return terms
})

// Rewords reports whether two texts have the same keywords, in any form, and in the same
// order but for a clause that has moved from one end to the other.
func Rewords(a, b string) bool {
	keywords := func(text string) []string {
		terms, _ := new(Analyzer).analyze(text)
		return slices.DeleteFunc(terms, func(term string) bool { return stopWords()[term] || slices.Contains(insisting(), term) })
	}
	first, second := keywords(a), keywords(b)
	// Two words that change places, as in "web calls" and "calls web", are no moved clause.
	if len(first) < 3 || len(first) != len(second) {
		return len(first) > 0 && slices.Equal(first, second)
	}
	spell := func(terms []string) string { return " " + strings.Join(terms, " ") + " " }
	return strings.Contains(spell(slices.Concat(first, first)), spell(second))
}
