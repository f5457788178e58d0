package engine

import (
	"context"
	"errors"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/redact"
	"github.com/lore/lore/internal/memory/store"
)

// NewRun starts a run, which any agent that sees it may write to.
func (e *Engine) NewRun(ctx context.Context, a Actor, name string) (run memory.Run, err error) {
	if len(name) > MaxName {
		return run, memory.Refuse(memory.InvalidBody, "the name has %d bytes, and may have at most %d", len(name), MaxName)
	}
	id := memory.NewID()
	err = e.write(ctx, a, func(ctx context.Context, tx *store.Tx, a Actor) error {
		run = memory.Run{ID: id, RootID: id, ProjectID: a.Project.ID, Agent: a.Agent, Name: redact.Text(name), CreatedAt: tx.Now()}
		return tx.AddRun(ctx, run, a.Trust)
	})
	return run, err
}

// Runs lists runs, the newest first.
func (e *Engine) Runs(ctx context.Context, a Actor, p Paging) (Page[memory.Run], error) {
	return list(nil, p, func(p Paging) (Page[memory.Run], error) { return e.Store.RunPage(ctx, a.Browser(), p) })
}

// Session returns a run by its id or the start of that, or by the id that its client
// gave the conversation.
func (e *Engine) Session(ctx context.Context, a Actor, id string) (memory.Run, error) {
	run, err := e.Store.Run(ctx, a.Browser(), id)
	if errors.Is(err, memory.ErrNotFound) || errors.Is(err, memory.ErrAmbiguous) {
		return e.findRun(ctx, a, id) // which words the refusal
	}
	return run, err
}

// HasEvents reports whether a run has any event that the actor may read.
func (e *Engine) HasEvents(ctx context.Context, a Actor, run memory.Run) (bool, error) {
	return e.Store.Holds(ctx, a.Browser(), run)
}

// A runSight is a run as one reader asks for it. Neither a run's id nor its readers
// ever change, so what was found once stays found.
type runSight struct {
	project, agent, id string
	admin              bool
}

// runOf is findRun for an id that may be left out.
func (e *Engine) runOf(ctx context.Context, a Actor, id string) (memory.Run, error) {
	if id == "" {
		return memory.Run{}, nil
	}
	return e.findRun(ctx, a, id)
}

func (e *Engine) findRun(ctx context.Context, a Actor, id string) (memory.Run, error) {
	return find(memory.InvalidRunID, "run", id, func(id string) (memory.Run, error) {
		sight := runSight{a.Project.ID, a.Agent, id, a.Admin}
		if run, ok := e.runs.Get(sight); ok {
			return run, nil
		}
		run, err := e.Store.Run(ctx, a.Browser(), id)
		if errors.Is(err, memory.ErrNotFound) && e.hear(ctx, maxCatchUp) { // it may be a conversation that has just begun
			run, err = e.Store.Run(ctx, a.Browser(), id)
		}
		if err == nil && run.ID == id {
			e.runs.Add(sight, memory.Run{ID: run.ID, RootID: run.RootID, Agent: run.Agent, Private: run.Private})
		}
		return run, err
	})
}
