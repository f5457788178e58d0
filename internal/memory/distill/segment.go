package distill

import (
	"encoding/binary"
	"maps"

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
	calls := waiting{}
	for i := range events {
		e := &events[i]
		if calls.settled(events, i) && due {
			closed = append(closed, events[start:i:i])
			start, size, due = i, 0, false
		}
		switch e.Kind {
		case memory.ToolCall:
			calls[e.CallID] = i
		case memory.ToolResult:
			delete(calls, e.CallID)
		}
		tokens := Tokens(e.Text) + 1
		size += tokens
		due = due || size >= maxSegment || size >= minSegment && draw(e.Hash(), meanExtra) < tokens
	}
	return closed, events[start:]
}

// waiting holds the index of each call that has no result yet, by its id.
type waiting map[string]int

// settled reports whether every result has come before the i-th event, or
// never will: an interrupted turn leaves its calls unanswered.
func (w waiting) settled(events []memory.Event, i int) bool {
	switch e := &events[i]; {
	case e.Kind == memory.ToolResult:
		return false
	case e.Origin == memory.FromPerson:
		clear(w)
	case len(w) > 0 && events[i-1].Kind != memory.ToolCall:
		maps.DeleteFunc(w, func(_ string, at int) bool { return i-at > maxWait })
	}
	return len(w) == 0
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
