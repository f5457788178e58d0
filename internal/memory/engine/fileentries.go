package engine

import (
	"cmp"
	"slices"
	"strings"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/curate"
)

// A listing is an entry of a file, redacted and ready to be merged.
type listing struct {
	memory.Statement
	id     string
	marked bool
	hash   memory.Hash
	sense  string
	copies []listing // the others that say the same
}

// prepare folds each set of duplicates into one entry, and keeps the file's order.
// The marked one with the lowest id survives. That depends on the file alone, so all
// clones agree.
func prepare(entries []FileEntry) []listing {
	var all []*listing
	seen := map[string]bool{}
	for _, given := range entries {
		id, s := given.Identity(), redacted(given.Statement)
		if !seen[id] {
			all = append(all, &listing{Statement: s, id: id, marked: given.ID != "", hash: wording(s), sense: senseOf(s)})
		}
		seen[id] = true
	}
	rank := func(e *listing) string { return map[bool]string{true: "0", false: "1"}[e.marked] + e.id }
	survivors := map[string]*listing{}
	for _, e := range slices.SortedFunc(slices.Values(all), func(a, b *listing) int { return cmp.Compare(rank(a), rank(b)) }) {
		// The gist is of the very words, and senses differ for some that have the same.
		gist := gistOf(substance(e.Statement))
		if first := cmp.Or(survivors[gist], survivors[e.sense]); first != nil {
			first.copies, seen[e.id] = append(first.copies, *e), false
		} else {
			survivors[gist], survivors[e.sense] = e, e
		}
	}
	var kept []listing
	for _, e := range all {
		if seen[e.id] {
			kept = append(kept, *e)
		}
	}
	return kept
}

// substance returns a statement as it is compared with others. A few words, such as
// "8080", mean something only under their title.
func substance(s memory.Statement) memory.Statement {
	const words, bytes = 4, 30 // the latter for scripts without spaces
	if len(s.Content) < bytes && len(strings.Fields(s.Content)) < words && s.Title != curate.Describe(s.Content).Title {
		s.Content = s.Text()
	}
	return s
}

func senseOf(s memory.Statement) string {
	return curate.Sense(memory.OneLine(cmp.Or(substance(s).Content, s.Title)))
}

// wording hashes a statement as a file holds it, on one line.
func wording(s memory.Statement) memory.Hash {
	return memory.HashOf(string(s.Category), memory.OneLine(s.Title), memory.OneLine(s.Content))
}

// words reports whether the entry is a fact's wording. It may leave out the title and
// the category.
func (e listing) words(f memory.Fact) bool {
	return wording(over(e.Statement, f.Statement)) == wording(f.Statement)
}
