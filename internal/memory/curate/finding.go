package curate

import (
	"cmp"
	"slices"

	"github.com/lore/lore/internal/memory"
)

// A FindingKind says how far a finding can be trusted.
type FindingKind string

// The kinds of finding.
const (
	// Gotcha is a command that failed, and the way of running it that worked.
	Gotcha FindingKind = "gotcha"
	// Correction is a person's objection, which lasts if it recurs.
	Correction FindingKind = "correction"
	// Habit is a series of checks, which is the project's way if it recurs.
	Habit FindingKind = "habit"
	// Conclusion is the agent's own claim, or a guess at a cause. It needs review.
	Conclusion FindingKind = "conclusion"
)

// A Finding is something that a conversation shows and nobody stated as a rule.
type Finding struct {
	Kind      FindingKind
	Statement memory.Statement
	// Key is shared by findings of one kind that say the same.
	Key string
	// Events are indexes, in rising order. The last completes the finding.
	Events []int
}

// Findings returns what a stretch of one conversation shows, in the order of
// the events that complete them. What happens twice is found twice.
func Findings(events []memory.Event) []Finding {
	done := deeds(events)
	all := slices.Concat(gotchas(done), habits(done), corrections(events), conclusions(events))
	all = slices.DeleteFunc(all, func(f Finding) bool { return !storable(f.Statement.Content) })
	for i := range all {
		slices.Sort(all[i].Events)
		all[i].Events = slices.Compact(all[i].Events)
	}
	slices.SortStableFunc(all, func(a, b Finding) int { return cmp.Compare(slices.Max(a.Events), slices.Max(b.Events)) })
	return all
}

// isReply reports whether an event is the message that ends the agent's turn.
func isReply(events []memory.Event, i int) bool {
	if events[i].Kind != memory.Message || events[i].Origin != memory.FromModel {
		return false
	}
	for j := i + 1; j < len(events); j++ {
		if e := &events[j]; e.Origin != memory.FromClient && e.Origin != memory.FromLore {
			return e.Kind == memory.Message && e.Origin != memory.FromModel
		}
	}
	return true
}
