package engine

import (
	"context"
	"time"

	"github.com/lore/lore/internal/memory/store"
)

// What is written takes a moment to become a fact, and to be indexed. A reader that
// comes sooner waits for that, for at most this long.
const maxCatchUp = 250 * time.Millisecond

// maxPackWait is how long a pack waits for what was just said. No prompt is held up
// by it, so it can be more patient.
const maxPackWait = 2 * time.Second

// maxEraseWait is how long an erasure waits, since what it misses comes back.
const maxEraseWait = 5 * time.Second

// A saying is the recording of a person's words, which may hold a rule.
type saying struct {
	run      string
	recorded <-chan struct{}
}

// Unheard reports whether a person has just said something, in another run than the
// given one, that is not stored yet.
func (e *Engine) Unheard(except string) bool {
	if said := e.said.Load(); said != nil && said.run != except {
		select {
		case <-said.recorded:
		default:
			return true
		}
	}
	return false
}

// hear waits for such words to be stored, and reports whether none are left.
func (e *Engine) hear(ctx context.Context, patience time.Duration) bool {
	if !e.Unheard("") {
		return true
	} else if e.Stalled() {
		return false
	}
	select {
	case <-e.Settled():
		return true
	case <-time.After(patience):
	case <-ctx.Done():
	}
	return false
}

// Absorb waits for what has been said and stated in the actor's project to be facts.
func (e *Engine) Absorb(ctx context.Context, a Actor) { e.absorb(ctx, a, maxCatchUp) }

func (e *Engine) absorb(ctx context.Context, a Actor, patience time.Duration) {
	e.hear(ctx, patience)
	if now, err := e.Store.Revision(ctx, a.Reader()); err == nil && now.Unextracted {
		e.awaitFor(ctx, a.Project.ID, store.Extracting, patience)
	}
}

// await does a project's background work now, or waits for whoever is doing it. It
// does not wait for a commit that is stuck.
func (e *Engine) await(ctx context.Context, project string, work store.Work) {
	e.awaitFor(ctx, project, work, maxCatchUp)
}

func (e *Engine) awaitFor(ctx context.Context, project string, work store.Work, patience time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	done := make(chan struct{})
	go func() {
		defer close(done)
		_ = guarded(func() error { return e.catchUp(ctx, work, project) }) // the background work reports what fails
	}()
	select {
	case <-done:
	case <-ctx.Done():
	}
}
