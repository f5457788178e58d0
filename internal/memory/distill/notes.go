package distill

import (
	"cmp"
	"slices"
	"strings"

	"github.com/lore/lore/internal/memory"
)

const (
	// An observation is shrink times smaller than its events, and twice that
	// once condensed, within these sizes in tokens.
	shrink       = 20
	minObserved  = 400
	maxCondensed = 3_000

	// Notes hold more than they show, for a Prefix that has room.
	reserve = 6
)

// Notes are what is worth keeping of a range of events. They are immutable, and
// hold no reference into the events.
type Notes struct {
	// Digest identifies the events by their hashes, whatever their dates.
	Digest memory.Hash
	// Tags name the actions taken, in alphabetical order: edit, test, commit.
	Tags []string
	// Generation is 0 for notes on events, and one more for each Condense.
	Generation int

	items       []item
	size        int // of the events, in tokens
	first, last memory.Hash
	from, to    string // dates
}

// Condense returns the next generation of a group of notes: what the person
// said, what was decided, changed and committed, which errors were resolved and
// what is open. The person's rules survive any number of generations.
func Condense(group []*Notes) *Notes {
	n := &Notes{Digest: digestOf(group)}
	for _, g := range group {
		n.Tags = append(n.Tags, g.Tags...)
		n.Generation = max(n.Generation, g.Generation+1)
		n.size += g.size
		n.first, n.last = cmp.Or(n.first, g.first), cmp.Or(g.last, n.last)
		n.from, n.to = cmp.Or(n.from, g.from), cmp.Or(g.to, n.to)
	}
	n.keep(group)
	return n
}

func digestOf(group []*Notes) memory.Hash {
	parts := []string{"group"}
	for _, n := range group {
		parts = append(parts, string(n.Digest[:]))
	}
	return memory.HashOf(parts...)
}

// keep finishes n with the best items of its sources.
func (n *Notes) keep(sources []*Notes) {
	slices.Sort(n.Tags)
	n.Tags = slices.Clone(slices.Compact(n.Tags))

	p := newPage(sources, reserve*n.budget())
	p.pinRules()
	p.fill(0)
	for _, e := range p.entries {
		if e.taken {
			it := *e.item
			it.times, it.fate = e.times, e.fate
			it.text, it.literal = strings.Clone(it.text), strings.Clone(it.literal)
			n.items = append(n.items, it)
		}
	}
	n.items = slices.Clone(n.items)
}

// budget returns the size of the observation, in tokens.
func (n *Notes) budget() int {
	if n.Generation > 0 {
		return min(max(n.size/shrink/2, minObserved), maxCondensed)
	}
	return max(n.size/shrink, minObserved)
}

// String returns the observation: dated, cited and tagged. Only the person's
// rules can take it past a twentieth of the size of a segment.
func (n *Notes) String() string {
	heading := n.heading()
	return heading + n.page(n.budget()-Tokens(heading)).render(n.from)
}

func (n *Notes) page(budget int) *page {
	p := newPage([]*Notes{n}, budget)
	p.pinRules()
	p.fill(0)
	return p
}

// heading returns the first line of the observation.
func (n *Notes) heading() string {
	h := "#"
	if n.from != "" {
		h += " " + n.from
	}
	if n.to != n.from {
		h += " to " + n.to
	}
	if !n.first.IsZero() {
		h += " (" + cite(n.first) + " to " + cite(n.last) + ")"
	}
	if len(n.Tags) > 0 {
		h += " [" + strings.Join(n.Tags, ", ") + "]"
	}
	return h
}
