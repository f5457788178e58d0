package distill

import "github.com/lore/lore/internal/memory"

// An item is the smallest thing that notes keep or drop: a sentence, an error
// line, a path.
type item struct {
	kind  kind
	worth int
	key   memory.Hash // of items with one key, only the latest is shown
	date  string

	// Neighbours with the same label and source are written after one label.
	label  string
	source memory.Hash
	text   string

	piece  int  // of prose: its position in the message, from 1
	breaks bool // of prose: it starts a line
	reason bool // of prose: it gives a cause or a decision, which stays true
	times  int  // how often it was repeated after the first

	check  string // names what was tried, the same for every attempt
	failed bool
	fate   fate

	// literal is the part of text that a model's notes may not leave out.
	literal string
}

// A kind says how an item is written and where.
type kind uint8

const (
	said    kind = iota // the person's words
	told                // anyone else's prose
	did                 // an action and its outcome
	fault               // a line of a failure
	touched             // the name of a file, at the time it was edited

	// The kinds from here on say how things stand, and follow the timeline.
	changed
	read
	state
	kinds
)

// A fate is what became of a failure.
type fate uint8

const (
	open     fate = iota
	retried       // it was tried again, and failed in another way
	resolved      // it was tried again, and passed
)

// The worth of items when they are new. It falls with age, except for a rule.
const (
	worthRule    = 120
	worthSaid    = 92
	worthState   = 88
	worthChanged = 86
	worthCommit  = 84
	worthReason  = 72 // at most, a sentence that gives a cause or a decision
	worthPasted  = 71 // what the person showed and did not write
	worthFiller  = 70 // "ok", "go on"
	worthFault   = 70
	worthAnswer  = 68 // the best of a reply that ends a turn
	worthTouched = 56
	worthAction  = 52
	worthNoise   = 50 // a line that comes with errors and tells little
	worthRead    = 42
	worthRemark  = 40 // what the model says between calls
	worthCode    = 24 // what the model quotes or tabulates
	worthLookup  = 20

	bonusTask     = 4  // for a statement of what is to be done
	bonusOpen     = 12 // for a failure that nothing has followed
	bonusLastWord = 14 // for the reply that the notes end with
	bonusReason   = 18 // for a cause or a decision

	// Items from this score up are given room before a model's notes are.
	essential = 64
)

// ageStep is the age in tokens at which worth first falls. It falls again
// whenever the age doubles.
const ageStep = 16_000

// decay returns the worth that an item loses at each such step.
func (it *item) decay() int {
	switch {
	case it.worth == worthRule:
		return 0
	case it.kind == said, it.kind == changed, it.reason, it.literal != "":
		return 3
	case it.kind == state:
		return 8
	case it.kind == told: // a report of work done, which later work overtakes
		return 6
	case it.kind == fault: // exact, and short for what it tells
		return 2
	}
	return 4
}
