package engine

import (
	"context"
	"errors"
	"fmt"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/curate"
	"github.com/lore/lore/internal/memory/recall"
	"github.com/lore/lore/internal/memory/store"
)

// One batch of background work is at most this large, which keeps its memory and
// its hold on the writer small.
const (
	batchEvents = 256
	batchBytes  = 1 << 20
)

// Woken returns a channel that receives when this process has added to the log.
// It is only a hint: Work finds what there is to do by itself.
func (e *Engine) Woken() <-chan struct{} { return e.wake }

func (e *Engine) nudge() {
	select {
	case e.wake <- struct{}{}:
	default:
	}
}

// A step works out, outside any transaction, what one event adds, and returns the
// write that stores it, or nil.
type step func(context.Context, memory.Event) (func(context.Context, *store.Tx) error, error)

// Extract brings every project's facts up to date with its log.
func (e *Engine) Extract(ctx context.Context) error {
	return e.catchUp(ctx, store.Extracting, func() step { return e.extract })
}

// Index brings every project's search index up to date with its log.
func (e *Engine) Index(ctx context.Context) error {
	return e.catchUp(ctx, store.Indexing, func() step { return index(new(recall.Analyzer)) })
}

// eachBehind does some work for each project that has it left to do, one pass at a time.
func (e *Engine) eachBehind(ctx context.Context, work store.Work, do func(memory.Project) error) error {
	select {
	case e.working[work] <- struct{}{}:
		defer func() { <-e.working[work] }()
	case <-ctx.Done():
		return ctx.Err()
	}
	projects, err := e.Store.Behind(ctx, work)
	for _, project := range projects {
		if err := do(project); err != nil {
			return fmt.Errorf("project %s: %w", project.Name, err)
		}
	}
	return err
}

func (e *Engine) catchUp(ctx context.Context, work store.Work, forBatch func() step) error {
	return e.eachBehind(ctx, work, func(project memory.Project) error {
		for done := int64(-1); done < project.LastSeq; {
			batch, err := e.Store.NextBatch(ctx, overseer(project.ID), work, batchEvents, batchBytes)
			if err != nil {
				return err
			}
			if done, err = e.apply(ctx, work, batch, forBatch()); err != nil {
				return err
			}
		}
		return nil
	})
}

// apply stores a batch's results together with the checkpoint, and returns how
// far it got. An event that fails is set aside, so that it blocks no other.
func (e *Engine) apply(ctx context.Context, work store.Work, batch store.Batch, do step) (done int64, err error) {
	writes := make([]func(context.Context, *store.Tx) error, len(batch.Events))
	failures := make([]error, len(batch.Events))
	for i, event := range batch.Events {
		failures[i] = guarded(func() (err error) { writes[i], err = do(ctx, event); return err })
		if ctx.Err() != nil || errors.Is(failures[i], store.ErrUnavailable) {
			return 0, errors.Join(ctx.Err(), failures[i])
		}
	}
	for {
		culprit := -1
		err := e.Store.Write(ctx, func(ctx context.Context, tx *store.Tx) error {
			if moved, err := tx.Advance(ctx, work, batch); !moved {
				done = batch.From
				return err
			}
			for i, event := range batch.Events {
				if failures[i] != nil {
					if err := tx.SetAside(ctx, work, event.ID, failures[i]); err != nil {
						return err
					}
				} else if writes[i] != nil {
					if err := writes[i](ctx, tx); err != nil {
						culprit = i
						return err
					}
				}
			}
			done = batch.To
			return nil
		})
		if culprit < 0 || errors.Is(err, store.ErrUnavailable) {
			return done, err
		}
		failures[culprit] = err
	}
}

func index(analyzer *recall.Analyzer) step {
	return func(_ context.Context, event memory.Event) (func(context.Context, *store.Tx) error, error) {
		// Reminders repeat in every conversation, and a statement is found as its fact.
		if event.Origin == memory.FromClient || event.Origin == memory.FromLore || event.Kind == memory.Stated || event.Kind == memory.Edit {
			return nil, nil
		}
		terms := analyzer.Index(event.Plain())
		return func(ctx context.Context, tx *store.Tx) error { return tx.IndexEvent(ctx, event.ID, terms) }, nil
	}
}

func rulesIn(event memory.Event) []memory.Statement {
	if event.Kind != memory.Message || event.Origin != memory.FromPerson {
		return nil
	}
	return curate.Rules(event.Text)
}

// extract turns the rules and decisions in a person's message into facts.
func (e *Engine) extract(ctx context.Context, event memory.Event) (func(context.Context, *store.Tx) error, error) {
	rules := rulesIn(event)
	if len(rules) == 0 || event.ProjectID == Unassigned.Project.ID {
		return nil, nil
	}
	run, err := e.Store.Run(ctx, overseer(event.ProjectID), event.RunID)
	if settings, _ := e.Settings.For(run.Dir); err != nil || !settings.Knowledge.Enabled {
		return nil, err
	}
	// What was erased comes back only if a person says it afterwards.
	since := event.Seq
	if event.Replayed {
		since = 0
	}
	return func(ctx context.Context, tx *store.Tx) error {
		for _, rule := range rules {
			fact := derive(event, rule, "stated in a conversation")
			fact.Dir = run.Dir
			buried, err := tx.Buried(ctx, fact.ProjectID, memory.KeyTombstone(fact.Key), since)
			if err == nil && !buried {
				_, _, err = assert(ctx, tx, fact)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}, nil
}
