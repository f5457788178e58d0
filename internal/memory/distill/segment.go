package distill

import (
	"encoding/binary"

	"github.com/lore/lore/internal/memory"
)

// Past its least size, a segment ends at an event that its hash picks, on
// average after meanExtra more tokens.
const (
	minSegment = 8_000
	meanExtra  = 3_500
	maxSegment = 20_000

	// maxWait is how many events after a call its result is given up on.
	maxWait = 128
)

// A group ends likewise, at one in groupOdds notes.
const (
	minGroup  = 5
	groupOdds = 4
	maxGroup  = 14
)

// Segments splits events into ranges of roughly 10,000 to 15,000 tokens, never
// between a call and its result. Boundaries follow from content, so they do not
// move as events are appended, and lists that differ by a few events soon agree
// again. rest is the open range at the end.
func Segments(events []memory.Event) (closed [][]memory.Event, rest []memory.Event) {
	start, size, due := 0, 0, false
	var calls waiting
	for i := range events {
		e := &events[i]
		if calls.settled(e, i) && due {
			closed = append(closed, events[start:i:i])
			start, size, due = i, 0, false
		}
		calls.note(e, i)
		tokens := Tokens(e.Text) + 1
		size += tokens
		due = due || size >= maxSegment || size >= minSegment && draw(e.Hash(), meanExtra) < tokens
	}
	return closed, events[start:]
}

// waiting tracks the calls that have no result yet.
type waiting struct {
	ids  map[string]bool
	last int // the index of the latest of them, or of the call that they came with
}

// settled reports whether every result has come before the i-th event, or
// never will: an interrupted turn leaves its calls unanswered.
func (w *waiting) settled(e *memory.Event, i int) bool {
	if e.Kind == memory.ToolResult {
		return false
	}
	if e.Origin == memory.FromPerson || i-w.last > maxWait {
		clear(w.ids)
	}
	return len(w.ids) == 0
}

func (w *waiting) note(e *memory.Event, i int) {
	switch e.Kind {
	case memory.ToolCall:
		if len(w.ids) == 0 {
			w.ids, w.last = map[string]bool{}, i
		} else if i == w.last+1 {
			w.last = i
		}
		w.ids[e.CallID] = true
	case memory.ToolResult:
		delete(w.ids, e.CallID)
	}
}

// Groups gathers consecutive notes into runs of about eight for Condense, with
// boundaries as stable as those of Segments.
func Groups(notes []*Notes) (closed [][]*Notes, rest []*Notes) {
	start := 0
	for i, n := range notes {
		end := i + 1
		if size := end - start; size >= maxGroup || size >= minGroup && draw(n.Digest, groupOdds) == 0 {
			closed = append(closed, notes[start:end:end])
			start = end
		}
	}
	return closed, notes[start:]
}

// draw returns a number below n that depends on h alone.
func draw(h memory.Hash, n uint64) int { return int(binary.BigEndian.Uint64(h[8:]) % n) }
