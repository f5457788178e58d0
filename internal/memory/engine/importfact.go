package engine

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/curate"
	"github.com/lore/lore/internal/memory/store"
)

// A PastFact is an entry of another program's knowledge. It keeps its id, which
// that program's .lore.md names it by.
type PastFact struct {
	ID string
	memory.Statement
	Time time.Time
}

// ErrUnfit means that a PastFact is empty or too large to be a fact.
var ErrUnfit = errors.New("it cannot be a fact")

// ImportFact stores a fact as the actor's, unless that was imported before, erased
// or changed by someone else since. It reports whether it did, or in a dry run would.
func (e *Engine) ImportFact(ctx context.Context, a Actor, past PastFact, dryRun bool) (added bool, err error) {
	s, err := clean(past.Statement, "")
	if err != nil {
		return false, errors.Join(ErrUnfit, err)
	}
	d := newDraft(over(s, curate.Describe(s.Content)))
	if uuid.Validate(past.ID) == nil {
		d.ID = strings.ToLower(past.ID)
	}
	event := memory.Event{Kind: memory.Stated, Text: d.Text(), Time: past.Time, Replayed: true}
	if _, added, err = lacksFact(ctx, e.Store.View, a, d, event); dryRun || !added || err != nil {
		return added, err
	}
	err = e.write(ctx, a, func(ctx context.Context, tx *store.Tx, a Actor) (err error) {
		var earlier []memory.Fact
		if earlier, added, err = lacksFact(ctx, tx.View, a, d, event); !added || err != nil {
			return err
		}
		d, err := d.stated(ctx, tx, a, event, "imported")
		if err != nil {
			return err
		}
		d.Dir = a.Dir
		if len(earlier) == 0 {
			_, _, err = assert(ctx, tx, d)
			return err
		}
		if rival, err := tx.Incumbent(ctx, d.Fact); err == nil && rival.ID != d.ID {
			d.Key = d.ID // another fact has its key
		}
		_, err = replace(ctx, tx, earlier[0], d)
		return err
	})
	e.nudge()
	return added, err
}

// lacksFact reports whether a draft is to be imported, and returns the version of it
// that an earlier import gave, if there is one.
func lacksFact(ctx context.Context, v store.View, a Actor, d draft, event memory.Event) (earlier []memory.Fact, lacks bool, err error) {
	reader := overseer(a.Project.ID)
	if _, err := v.Event(ctx, reader, "", event.Hash().Handle()); !errors.Is(err, memory.ErrNotFound) {
		return nil, false, err
	}
	buried, err := v.BuriedAmong(ctx, a.Project.ID, []memory.Hash{event.Hash(), memory.IDTombstone(d.ID), memory.GistTombstone(d.Gist)})
	if err != nil || len(buried) > 0 {
		return nil, false, err
	}
	live, err := v.LiveFact(ctx, reader, d.ID)
	if errors.Is(err, memory.ErrNotFound) {
		return nil, true, nil
	}
	return []memory.Fact{live}, live.Agent == a.Agent, err
}
