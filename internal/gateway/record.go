package gateway

import (
	"context"
	"slices"

	"github.com/lore/lore/internal/gateway/transcript"
	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/engine"
	"github.com/lore/lore/internal/wire"
)

// A saying is the recording of a request with a person's words, which may hold a
// rule that other runs should have at once.
type saying struct {
	run      string
	recorded <-chan struct{}
}

// recordRequest moves the run on to this request, and stores its new messages
// behind it.
func (x *exchange) recordRequest(isNew, isCommand bool) {
	r, h, e, actor := x.run, x.history, x.engine, x.actor
	if x.counts || !x.moves && isNew {
		return
	}
	if x.moves {
		r.mu.Lock()
		x.runs.move(r, memory.Head{Asked: h.Head(), Answered: r.head.Answered})
		r.failed = false
		r.warming.halt()
		r.mu.Unlock()
	}
	if isNew && r.ID == r.RootID && r.amnesia.Load() && !isCommand {
		x.saveAmnesia(true) // a session of its own, forked from one with amnesia
	}

	request := recorder{history: h, run: r.Run, withheld: x.unstored, moves: x.moves, forked: isNew && r.ParentID != ""}
	size := len(h.Body)
	if x.unstored {
		size = 0 // never dropped: catching up on it later would store it
	}
	done := e.Defer(size, func(ctx context.Context) error {
		stored, err := e.StoredHead(ctx, actor, request.run)
		if err != nil {
			return err
		}
		return e.Record(ctx, actor, request.after(stored))
	})
	_, fresh := h.LastReply()
	if x.unstored {
		x.wait(done)
	} else if slices.ContainsFunc(h.Messages[fresh:], func(m wire.Message) bool { return m.Role == wire.User && m.Words }) {
		x.runs.said.Store(&saying{r.ID, done})
	}
}

// A recorder works out what a request adds to the log.
type recorder struct {
	history  *transcript.History
	run      memory.Run
	withheld bool // amnesia was on when it came, or it asked not to be stored
	moves    bool
	forked   bool
}

// after returns what the request holds beyond where its run stands in the store.
func (rec recorder) after(stored memory.Head) engine.Recording {
	h := rec.history
	start := h.Start
	for _, link := range []memory.Hash{stored.Asked, stored.Replied} {
		n, _ := h.Find(transcript.Mark{Link: link})
		start = max(start, n)
	}
	out := engine.Recording{Run: rec.run}
	if rec.moves {
		out.Head, out.Links = memory.Head{Asked: h.Head(), Answered: stored.Answered}, h.Chain[start:]
	}

	// Only what follows the last reply is being said now. A fork may also have moved
	// old messages there, as a client does when it compacts.
	_, fresh := h.LastReply()
	if rec.forked {
		fresh, _ = h.Ask(fresh, len(h.Messages))
		if fresh < 0 {
			fresh = len(h.Messages)
		}
	}
	withheld, since := rec.withheld, 0
	for i := start; i < len(h.Messages); i++ {
		events := h.Events(i)
		if command := h.Command(i); command != "" {
			// The history's own commands hold too, for whatever Lore has not seen.
			switch events = nil; command {
			case amnesiaOn:
				withheld, since = true, len(out.Events)
			case amnesiaOff:
				out.Withheld, out.Events = append(out.Withheld, out.Events[since:]...), out.Events[:since]
				withheld = rec.withheld
			}
		}
		for _, event := range events {
			switch event.Replayed = i < fresh || !rec.moves; {
			case !rec.moves && i >= fresh && event.Kind == memory.Message: // the client's instruction to summarise
			case withheld:
				out.Withheld = append(out.Withheld, event)
			default:
				out.Events = append(out.Events, event)
			}
		}
	}
	return out
}

// recordReply moves the run on to a reply as the client sees it, and stores that
// behind it, with the exchange's bills. It returns where the run then stands.
func (x *exchange) recordReply(reply wire.Reply, origin memory.Origin) memory.Head {
	r, h, e, actor := x.run, x.history, x.engine, x.actor
	said := h.Reply(reply.Messages)
	rec := engine.Recording{Run: r.Run, Bills: x.bills, Links: said.Chain}
	x.bills = nil
	if said.Head() != h.Head() {
		rec.Head = memory.Head{Asked: h.Head(), Replied: said.Head(), Answered: true}
		if reply.ID != "" {
			rec.Head.Stored = transcript.StoredLink(reply.ID)
			rec.Links = append(rec.Links, rec.Head.Stored)
		}
		// Thinking alone adds no link. Past a run's first reply, the request's own
		// link finds the run too, for a client that does not send replies back as given.
		if rec.Links = slices.DeleteFunc(slices.Clone(rec.Links), func(link memory.Hash) bool { return link == h.Head() }); h.Opening() < len(h.Messages) {
			rec.Links = append(rec.Links, h.Head())
		}
	}
	r.mu.Lock()
	if r.head.Asked == h.Head() && rec.Head.Answered {
		x.runs.move(r, rec.Head)
	}
	r.mu.Unlock()

	head, withheld := rec.Head, x.unstored
	e.Defer(0, func(ctx context.Context) error {
		rec := rec
		stored, err := e.StoredHead(ctx, actor, rec.Run)
		if err != nil {
			return err
		}
		if stored.Asked != head.Asked {
			// Its request is not stored, or a later one is. The next brings it again.
			return e.Record(ctx, actor, engine.Recording{Run: rec.Run, Bills: rec.Bills})
		}
		for i := range said.Messages {
			rec.Events = append(rec.Events, said.Events(i)...)
		}
		if origin == memory.FromLore {
			rec.Events = nil
		} else if withheld {
			rec.Events, rec.Withheld = nil, rec.Events
		}
		return e.Record(ctx, actor, rec)
	})
	return head
}

// end closes an exchange, however it went.
func (x *exchange) end() {
	if x.moves {
		x.run.mu.Lock()
		x.run.failed = x.run.head.Replied.IsZero()
		x.run.mu.Unlock()
	}
	if e, actor, bills := x.engine, x.actor, x.bills; len(bills) > 0 {
		e.Defer(0, func(ctx context.Context) error { return e.Bill(ctx, actor, bills) })
	}
}
