package recall

import (
	"slices"
	"strings"
	"sync"
)

// idle are the terms without which a rule asks for the same.
var idle = sync.OnceValue(func() []string {
	terms, _ := new(Analyzer).analyze("a an the is you please always must")
	return terms
})

// Rewords reports whether two texts have the same words, in any form, and in the same
// order but for a clause that has moved from one end to the other.
func Rewords(a, b string) bool {
	telling := func(text string) []string {
		terms, _ := new(Analyzer).analyze(text)
		return slices.DeleteFunc(terms, func(term string) bool { return slices.Contains(idle(), term) })
	}
	first, second := telling(a), telling(b)
	// Two words that change places, as in "web calls" and "calls web", are no moved clause.
	if len(first) < 3 || len(first) != len(second) {
		return len(first) > 0 && slices.Equal(first, second)
	}
	spell := func(terms []string) string { return " " + strings.Join(terms, " ") + " " }
	return strings.Contains(spell(slices.Concat(first, first)), spell(second))
}
