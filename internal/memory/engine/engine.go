// Package engine is what every door calls: it writes to the log, derives
// knowledge from it, and reads both back.
//
// Text is redacted here, on its way in, so no door can forget to.
package engine

import (
	"context"
	"errors"

	"github.com/lore/lore/internal/config"
	"github.com/lore/lore/internal/memory/store"
)

// An Engine is one open memory. It is safe for concurrent use.
type Engine struct {
	// Store is for reading. Writes go through the engine.
	Store    *store.Store
	Settings *config.Loader
	Health   *Health
	Refiner  *Refiner

	backlog *backlog
	wake    chan struct{}
	working map[store.Work]chan struct{} // each is held during a pass of that work
}

// Open opens the memory that env names.
func Open(ctx context.Context, env config.Env) (*Engine, error) {
	s, err := store.Open(ctx, env.DBPath)
	if err != nil {
		return nil, err
	}
	e := &Engine{Store: s, Settings: config.NewLoader(env), Health: &Health{}, wake: make(chan struct{}, 1)}
	e.working = map[store.Work]chan struct{}{}
	for _, work := range []store.Work{store.Extracting, store.Indexing, store.Distilling} {
		e.working[work] = make(chan struct{}, 1)
	}
	e.Refiner = newRefiner(e, env)
	e.backlog = newBacklog(e)
	return e, nil
}

// Close gives deferred writes a last chance, and closes the store.
func (e *Engine) Close() error {
	return errors.Join(e.backlog.close(), e.Store.Close())
}

// write runs fn as one write by an actor, whose project and agent it creates if
// they are new. fn gets the actor with the tier that the store holds for it.
func (e *Engine) write(ctx context.Context, a Actor, fn func(context.Context, *store.Tx, Actor) error) error {
	return e.Store.Write(ctx, func(ctx context.Context, tx *store.Tx) error {
		a, err := admit(ctx, tx, a)
		if err != nil {
			return err
		}
		return fn(ctx, tx, a)
	})
}

func admit(ctx context.Context, tx *store.Tx, a Actor) (_ Actor, err error) {
	if len(a.aliases) > 0 {
		if err := tx.PutProject(ctx, a.Project, a.aliases); err != nil {
			return a, err
		}
	}
	a.Trust, err = tx.Admit(ctx, a.Project.ID, a.Agent, a.Trust)
	return a, err
}
