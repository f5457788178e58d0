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
	worthRule     = 120
	worthSaid     = 92
	worthState    = 88
	worthChanged  = 86
	worthCommit   = 84
	worthFiller   = 70 // "ok", "go on"
	worthAnswer   = 68 // the best of a reply that ends a turn
	worthFault    = 68
	worthPasted   = 66
	worthTouched  = 56
	worthAction   = 52
	worthRemark   = 40 // what the model says between calls
	worthNoise    = 44 // a line that comes with errors and tells little
	worthRead     = 42
	worthLookup   = 20
	bonusTask     = 4  // for the request that the notes begin with
	bonusOpen     = 12 // for a failure that nothing has followed
	bonusReason   = 18 // for a sentence that gives a cause or a decision
	bonusLastWord = 14 // for the reply that the notes end with

	// Items from this score up are shown beside a model's notes that omit them.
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
	case it.kind == said, it.kind == changed, it.literal != "":
		return 3
	case it.kind == state:
		return 8
	}
	return 4
}
