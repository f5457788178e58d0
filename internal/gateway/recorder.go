package gateway

import (
	"github.com/lore/lore/internal/gateway/transcript"
	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/engine"
	"github.com/lore/lore/internal/wire"
)

// A recorder works out what a request adds to the log.
type recorder struct {
	history *transcript.History
	choices memory.Choices // as they were before the request
	noStore bool
	moves   bool // it is a turn, and not a compaction
	forked  bool // it is the first of a fork or a sub-agent
}

// newSince returns the first message of a history that comes after a head.
func newSince(h *transcript.History, head memory.Head) int {
	asked, _ := h.Find(transcript.Mark{Link: head.Asked})
	replied, _ := h.Find(transcript.Mark{Link: head.Replied})
	return max(h.Start, asked, replied)
}

// after returns what the request holds beyond a head of its run.
func (rec recorder) after(head memory.Head) engine.Recording {
	h, start := rec.history, newSince(rec.history, head)
	// Only what follows the last reply is being said now. A fork may also have moved
	// old messages there, as a client does when it compacts.
	_, fresh := h.LastReply()
	if rec.forked {
		if fresh, _ = h.Ask(fresh, len(h.Messages)); fresh < 0 {
			fresh = len(h.Messages)
		}
	}

	var kept, withheld []memory.Event
	amnesia, heard := rec.choices.Amnesia, false
	for i := start; i < len(h.Messages); i++ {
		command := h.Command(i)
		// A reply that was cut short is first seen in the next request.
		head.Withheld = head.Withheld && h.Messages[i].Role == wire.Assistant
		for _, e := range h.Events(i) {
			said := e.Kind == memory.Message
			e.Replayed = i < fresh || !rec.moves || rec.forked && !said
			switch {
			case said && e.Origin == memory.FromPerson && command != "":
			case said && !rec.moves && i >= fresh: // the client's instruction to summarise
			case amnesia || rec.noStore || head.Withheld,
				said && e.Origin == memory.FromModel && rec.forked && rec.choices.HadAmnesia && !h.Delegated: // it may be a summary
				withheld = append(withheld, e)
			default:
				kept = append(kept, e)
			}
		}
		if command == amnesiaOff && !heard && !amnesia && i < fresh {
			// It was on, since a message that this history no longer has.
			kept, withheld = nil, append(withheld, kept...)
		}
		if command == amnesiaOn || command == amnesiaOff {
			amnesia, heard = command == amnesiaOn, true
		}
	}
	out := engine.Recording{Events: kept, Withheld: engine.Tombstones(withheld...)}
	if rec.moves {
		out.Head, out.Links = memory.Head{Asked: h.Head(), Answered: head.Answered, Withheld: amnesia || rec.noStore}, h.Chain[start:]
	}
	return out
}
