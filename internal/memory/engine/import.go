package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/google/uuid"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/recall"
	"github.com/lore/lore/internal/memory/redact"
	"github.com/lore/lore/internal/memory/store"
)

// A Past is one thread of a conversation that was held without Lore.
type Past struct {
	// Run has the client's ids and the time at which it began.
	Run memory.Run
	// Distilled is set if its events are another program's observations.
	Distilled bool
	// DryRun has everything counted and nothing stored.
	DryRun bool
}

// An Import adds to the log what a past conversation has and the log lacks. It can
// be cut short and begun again, and may run beside the gateway or another Import.
type Import struct {
	// Added and Known count the events that were new, and those that were stored
	// already, or erased.
	Added, Known int

	engine *Engine
	actor  Actor
	past   Past
	run    memory.Run
	// relayed is set if the gateway has seen the session, and withheld if none of this
	// thread may be stored.
	relayed, withheld bool

	holdings holdings
	batch    []memory.Event
	size     int
}

// BeginImport begins the import of a conversation as the actor's.
func (e *Engine) BeginImport(ctx context.Context, a Actor, past Past) (*Import, error) {
	run := past.Run
	run.ProjectID, run.Agent, run.Dir = a.Project.ID, a.Agent, a.Dir
	run.ID = importedID(run)
	run.RootID = run.ID
	runs, err := e.Store.SessionRuns(ctx, a.Reader(), run.Session)
	if err != nil {
		return nil, err
	}
	imp := &Import{engine: e, actor: a, past: past, holdings: newHoldings()}
	imp.relayed = slices.ContainsFunc(runs, func(r memory.Run) bool { return !r.Head.Asked.IsZero() })
	if i := slices.IndexFunc(runs, func(r memory.Run) bool { return r.ID == run.ID }); i >= 0 {
		run = runs[i]
	} else if len(runs) > 0 {
		run.RootID, run.ParentID = runs[0].RootID, runs[0].RootID
	}
	if imp.run = run; run.Thread != "" {
		// A sub-agent's own history does not show whether it worked under amnesia.
		choices, err := e.Store.Choices(ctx, a.Reader(), run.RootID)
		if err != nil && !errors.Is(err, memory.ErrNotFound) {
			return nil, err
		}
		imp.withheld = choices.HadAmnesia
	}
	imp.holdings.seq, err = imp.stored(ctx, e.Store.View, imp.holdings.hold)
	return imp, err
}

// importedID is the same for every import of one thread.
func importedID(r memory.Run) string {
	name := memory.HashOf("imported", r.ProjectID, r.Agent, r.Session, r.Thread)
	return uuid.NewSHA1(uuid.NameSpaceURL, name[:]).String()
}

// stored calls use for the thread's events that have not been counted, and returns
// the last seq among all of them.
func (imp *Import) stored(ctx context.Context, v store.View, use func(key)) (last int64, err error) {
	last = imp.holdings.seq
	err = v.ThreadPrints(ctx, imp.actor.Reader(), imp.run, last, func(p store.Print) {
		use(keyOfPrint(p))
		last = max(last, p.Seq)
	})
	return last, err
}

// Add takes the conversation's next event.
func (imp *Import) Add(ctx context.Context, event memory.Event) error {
	// What a client says of its own accord is worded differently in its history and in
	// its requests, so the gateway's copy could not be recognised.
	if imp.withheld || imp.relayed && event.Origin == memory.FromClient {
		return nil
	}
	event.Text, event.Replayed = redact.Text(event.Text), true
	imp.batch, imp.size = append(imp.batch, event), imp.size+len(event.Text)
	if len(imp.batch) < 2*batchEvents && imp.size < batchBytes {
		return nil
	}
	return imp.flush(ctx, nil)
}

// Finish stores the rest, with the choices that the person made in the conversation
// and the stamp of its source.
func (imp *Import) Finish(ctx context.Context, choices memory.Choices, source memory.Hash, stamp string) error {
	return imp.flush(ctx, func(ctx context.Context, tx *store.Tx, a Actor) error {
		if choices.HadAmnesia {
			stored, err := tx.Choices(ctx, a.Reader(), imp.run.RootID)
			if err != nil && !errors.Is(err, memory.ErrNotFound) {
				return err
			}
			stored.Amnesia, stored.HadAmnesia = choices.Amnesia || imp.relayed && stored.Amnesia, true
			if err := errors.Join(tx.AddRun(ctx, imp.run, a.Trust), tx.PutChoices(ctx, imp.run, stored)); err != nil {
				return err
			}
		}
		return tx.PutStamp(ctx, a.Project.ID, source, stamp)
	})
}

// flush stores a batch in one transaction, which ends with last if that is not nil.
func (imp *Import) flush(ctx context.Context, last func(context.Context, *store.Tx, Actor) error) error {
	candidates, err := imp.candidates(ctx)
	if err != nil || len(candidates) == 0 && last == nil {
		imp.endBatch(0)
		return err
	}
	if imp.past.DryRun {
		fresh, err := imp.unburied(ctx, imp.engine.Store.View, candidates, nil)
		imp.endBatch(len(fresh))
		return err
	}
	var fresh []memory.Event
	var others map[key]int32 // what others have stored meanwhile
	var seq int64
	err = imp.engine.write(ctx, imp.actor, func(ctx context.Context, tx *store.Tx, a Actor) (err error) {
		others = map[key]int32{}
		if seq, err = imp.stored(ctx, tx.View, func(k key) { others[k]++ }); err != nil {
			return err
		}
		if fresh, err = imp.unburied(ctx, tx.View, candidates, others); err != nil {
			return err
		}
		if err := imp.append(ctx, tx, a, fresh); err != nil || last == nil {
			return err
		}
		return last(ctx, tx, a)
	})
	if err != nil {
		return err
	}
	imp.holdings.commit(seq, others, fresh)
	imp.endBatch(len(fresh))
	imp.engine.nudge()
	return nil
}

func (imp *Import) endBatch(added int) {
	imp.Added, imp.Known = imp.Added+added, imp.Known+len(imp.batch)-added
	imp.batch, imp.size = nil, 0
}

func (imp *Import) append(ctx context.Context, tx *store.Tx, a Actor, events []memory.Event) error {
	if len(events) == 0 {
		return nil
	}
	if err := tx.AddRun(ctx, imp.run, a.Trust); err != nil {
		return err
	}
	for i := range events {
		event := &events[i]
		event.RunID, event.Agent, event.Trust = imp.run.ID, a.Agent, a.Trust
		err := tx.Append(ctx, a.Project.ID, event)
		if err == nil && imp.past.Distilled {
			err = observed(ctx, tx, *event)
		}
		if err != nil {
			return err
		}
	}
	return tx.Touch(ctx, imp.run.ID, events[len(events)-1].Time)
}

// observed makes an event its own observation, which no worker model is to refine.
func observed(ctx context.Context, tx *store.Tx, event memory.Event) error {
	from, err := tx.Observed(ctx, event.RunID)
	if err != nil {
		return err
	}
	o := memory.Observation{
		ID: memory.NewID(), ProjectID: event.ProjectID, RunID: event.RunID, Digest: event.Hash(),
		Text: event.Text, FirstSeq: event.Seq, LastSeq: event.Seq, Time: event.Time,
	}
	return cmp.Or(tx.AddObservation(ctx, o, from, event.Trust, nil, new(recall.Analyzer).Index(o.Text)), tx.SetRefining(ctx, o.ID, "done"))
}

// Stamp notes the state in which a source has been dealt with.
func (e *Engine) Stamp(ctx context.Context, a Actor, source memory.Hash, stamp string) error {
	return e.write(ctx, a, func(ctx context.Context, tx *store.Tx, a Actor) error {
		return tx.PutStamp(ctx, a.Project.ID, source, stamp)
	})
}
