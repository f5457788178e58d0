package engine

import (
	"context"
	"errors"
	"slices"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/redact"
	"github.com/lore/lore/internal/memory/store"
)

// A Recording is what one request or reply adds to a run.
type Recording struct {
	// Run is as it was when it began. It is stored if it is new.
	Run memory.Run
	// Events are appended, except replayed ones that the session already holds or
	// that were erased.
	Events []memory.Event
	// Withheld events are not stored. They leave tombstones, so that they are not
	// when they come again either.
	Withheld []memory.Event
	// Head, unless it is zero, is where the run now stands, and Links lead there.
	Head  memory.Head
	Links []memory.Hash
	Bills []memory.Bill
}

// Record stores a recording in one transaction. If a person states a rule in it,
// that is a fact by the time it returns.
func (e *Engine) Record(ctx context.Context, a Actor, rec Recording) error {
	events, withheld := redactAll(rec.Events), redactAll(rec.Withheld)
	err := e.writeRun(ctx, a, rec.Run, func(ctx context.Context, tx *store.Tx, a Actor) error {
		for _, event := range withheld {
			if err := tx.Bury(ctx, a.Project.ID, event.Hash()); err != nil {
				return err
			}
		}
		if err := addBills(ctx, tx, rec.Bills); err != nil {
			return err
		}
		var fresh []memory.Event
		for _, event := range events {
			if known, err := isKnown(ctx, tx, rec.Run, event); err != nil {
				return err
			} else if !known {
				event.RunID, event.Agent, event.Trust = rec.Run.ID, a.Agent, a.Trust
				fresh = append(fresh, event)
			}
		}
		if err := tx.Append(ctx, a.Project.ID, fresh); err != nil || rec.Head == (memory.Head{}) {
			return err
		}
		return tx.MoveHead(ctx, rec.Run.ID, rec.Head, rec.Links)
	})
	if err == nil && slices.ContainsFunc(events, func(event memory.Event) bool { return len(rulesIn(event)) > 0 }) {
		// A failure here is no failure to record: the background work tries again.
		e.Health.Report("extraction", e.Extract(ctx))
	}
	e.nudge()
	return err
}

func redactAll(events []memory.Event) []memory.Event {
	clean := make([]memory.Event, len(events))
	for i, event := range events {
		event.Text = redact.Text(event.Text)
		clean[i] = event
	}
	return clean
}

func isKnown(ctx context.Context, tx *store.Tx, run memory.Run, event memory.Event) (bool, error) {
	if !event.Replayed {
		return false, nil
	}
	hash := event.Hash()
	if buried, err := tx.Buried(ctx, run.ProjectID, hash, 0); buried || err != nil {
		return buried, err
	}
	return tx.Recorded(ctx, run.RootID, hash)
}

func (e *Engine) writeRun(ctx context.Context, a Actor, run memory.Run, fn func(context.Context, *store.Tx, Actor) error) error {
	return e.write(ctx, a, func(ctx context.Context, tx *store.Tx, a Actor) error {
		if err := tx.AddRun(ctx, run, a.Trust); err != nil {
			return err
		}
		return fn(ctx, tx, a)
	})
}

// StoredHead returns where a run stands in the store, which may be behind where
// it stands in memory.
func (e *Engine) StoredHead(ctx context.Context, a Actor, run memory.Run) (memory.Head, error) {
	stored, err := e.Store.Run(ctx, a.Reader(), run.ID)
	if errors.Is(err, memory.ErrNotFound) {
		return run.Head, nil
	}
	return stored.Head, err
}

// SavePlan stores a run's plan, with the prefixed ids of what it quotes.
func (e *Engine) SavePlan(ctx context.Context, a Actor, run memory.Run, plan []byte, quotes []string) error {
	return e.writeRun(ctx, a, run, func(ctx context.Context, tx *store.Tx, a Actor) error {
		return tx.PutPlan(ctx, a.Reader(), run.ID, plan, quotes)
	})
}

// SetAmnesia turns recording off or on for a run's whole session.
func (e *Engine) SetAmnesia(ctx context.Context, a Actor, run memory.Run, on bool) error {
	return e.writeRun(ctx, a, run, func(ctx context.Context, tx *store.Tx, _ Actor) error {
		return tx.SetAmnesia(ctx, run.RootID, on)
	})
}
