package engine

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/store"
)

// A Thread is a run that holds events: a conversation, a fork of it or a sub-agent's.
type Thread = store.Thread

// Conversations lists sessions by their first run, the most recently active first.
func (e *Engine) Conversations(ctx context.Context, a Actor, p Paging) (Page[Thread], error) {
	e.hear(ctx, maxCatchUp)
	return list(nil, p, func(p Paging) (Page[Thread], error) {
		page, err := e.Store.Conversations(ctx, a.Browser(), p)
		a.showAll(page.Items)
		return page, err
	})
}

func (a Actor) showAll(threads []Thread) {
	for i := range threads {
		threads[i].Run = a.shown(threads[i].Run)
	}
}

// A Timeline is a stretch of one run, in its session.
type Timeline struct {
	Run     memory.Run
	Threads []Thread // of the session, the first run first
	// Events have only the start of a long text. Earlier and Later are the seqs of those
	// just before and after them, or 0.
	Events         []memory.Event
	Earlier, Later int64
	// Observations are those that end among the events.
	Observations []memory.Observation
	// Requests are the run's, or of more than MaxRequests those that lead up to the events.
	Requests []memory.Bill
}

// The most that a Timeline holds.
const (
	MaxThreads  = 200
	MaxRequests = 600
	stretch     = 80 // events
)

// Timeline returns the stretch of a run that follows a seq or, going backwards, leads up to it.
func (e *Engine) Timeline(ctx context.Context, a Actor, id string, seq int64, backwards bool) (t Timeline, err error) {
	e.hear(ctx, maxCatchUp)
	run, err := e.heldRun(ctx, a, id)
	if err != nil {
		return t, err
	}
	r, s := a.Browser(), e.Store
	if t.Events, err = s.Excerpts(ctx, r, run.ID, seq, backwards, stretch); err != nil {
		return t, err
	}
	first, last := seq, seq
	if backwards {
		slices.Reverse(t.Events)
	}
	if n := len(t.Events); n > 0 {
		first, last = t.Events[0].Seq, t.Events[n-1].Seq
	}
	var failures [5]error
	var earlier, later []memory.Event
	earlier, failures[0] = s.Excerpts(ctx, r, run.ID, first, true, 1)
	later, failures[1] = s.Excerpts(ctx, r, run.ID, last, false, 1)
	t.Run, t.Earlier, t.Later = a.shown(run), cmp.Or(seqs(earlier)...), cmp.Or(seqs(later)...)
	t.Threads, failures[2] = s.Threads(ctx, r, run.RootID, MaxThreads)
	t.Observations, failures[3] = s.ObservationsEnding(ctx, r, run.ID, first, last)
	t.Requests, failures[4] = s.Requests(ctx, r, run.ID, math.MaxInt64, MaxRequests)
	if a.showAll(t.Threads); len(t.Requests) == MaxRequests && t.Requests[0].Seq >= first {
		t.Requests, failures[4] = s.Requests(ctx, r, run.ID, last, MaxRequests)
	}
	return t, cmp.Or(failures[:]...)
}

func seqs(events []memory.Event) (list []int64) {
	for _, e := range events {
		list = append(list, e.Seq)
	}
	return list
}

// A Request is one of a conversation's, with the knowledge that its prompt held.
type Request struct {
	memory.Bill
	Packs []ShownPack
	// Untraced counts the packs whose traces were pruned or never stored.
	Untraced int
}

// A ShownPack has the facts that a trace names, as they were worded then.
type ShownPack struct {
	memory.Trace
	Facts []memory.Fact
	// Gone counts those that were erased, or that the reader may not see.
	Gone int
}

// Request returns a request of the actor's own conversations, or for an admin of anyone's.
func (e *Engine) Request(ctx context.Context, a Actor, id string) (q Request, err error) {
	q.Bill, err = find(memory.InvalidID, "request", id, func(id string) (memory.Bill, error) { return e.Store.Request(ctx, a.Browser(), id) })
	if err != nil || q.Edits == nil {
		return q, err
	}
	e.saveTraces(ctx)
	traces, err := e.Store.TracesOf(ctx, a.Browser(), q.RunID, q.Edits.Packs)
	var held []memory.Trace
	for _, mark := range q.Edits.Packs {
		if i := slices.IndexFunc(traces, func(t memory.Trace) bool { return t.Hash[:memory.PackMarkLength] == mark }); i >= 0 {
			held = append(held, traces[i])
		} else {
			q.Untraced++
		}
	}
	packs, failure := e.worded(ctx, a, held...)
	q.Packs = packs
	return q, errors.Join(err, failure)
}

// worded returns traces with their facts.
func (e *Engine) worded(ctx context.Context, a Actor, traces ...memory.Trace) ([]ShownPack, error) {
	var ids []string
	for _, t := range traces {
		ids = append(ids, t.FactIDs...)
	}
	found, err := e.Store.Wordings(ctx, a.Browser(), ids)
	versions := map[string][]memory.Fact{}
	for _, f := range found {
		if f.Status != memory.Lost || f.Review == memory.Rejected { // a conflict's loser was never live
			versions[f.ID] = append(versions[f.ID], f)
		}
	}
	packs := make([]ShownPack, len(traces))
	for i, t := range traces {
		packs[i].Trace = t
		for _, id := range t.FactIDs {
			known := versions[id]
			for len(known) > 0 && known[len(known)-1].CreatedAt.After(t.CreatedAt) {
				known = known[:len(known)-1]
			}
			if len(known) == 0 {
				packs[i].Gone++
			} else {
				packs[i].Facts = append(packs[i].Facts, known[len(known)-1])
			}
		}
	}
	return packs, err
}

// Trace returns one pack that was shown to the actor, or for an admin to anyone.
func (e *Engine) Trace(ctx context.Context, a Actor, run, id string) (ShownPack, error) {
	e.saveTraces(ctx)
	t, err := find(memory.InvalidID, "pack", id, func(id string) (memory.Trace, error) { return e.Store.Trace(ctx, a.Browser(), run, id) })
	if err != nil {
		return ShownPack{}, err
	}
	packs, err := e.worded(ctx, a, t)
	return packs[0], err
}
