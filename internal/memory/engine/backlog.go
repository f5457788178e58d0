package engine

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	"github.com/lore/lore/internal/memory/store"
)

const (
	// maxBacklog is how many bytes deferred writes may keep in memory.
	maxBacklog = 128 << 20
	// lastChance is how long closing waits for them.
	lastChance = 6 * time.Second
)

// Defer runs fn behind the caller, after everything deferred before it, and
// again for as long as the store is unavailable. The channel closes when it is
// done.
//
// size is the memory that fn holds on to. If the backlog is too large for it, fn
// is dropped, so work with a size must be work that can be caught up on later.
func (e *Engine) Defer(size int, fn func(context.Context) error) <-chan struct{} {
	return e.backlog.add(size, fn)
}

// Settled returns a channel that closes once all that is deferred now is done.
func (e *Engine) Settled() <-chan struct{} {
	e.backlog.mu.Lock()
	defer e.backlog.mu.Unlock()
	return e.backlog.last
}

// Stalled reports whether a deferred write has been failing or waiting for so
// long that there is no point in waiting for the next.
func (e *Engine) Stalled() bool {
	e.backlog.mu.Lock()
	defer e.backlog.mu.Unlock()
	return len(e.backlog.jobs) > 0 && time.Since(e.backlog.jobs[0].added) > time.Second
}

type job struct {
	fn    func(context.Context) error
	size  int
	added time.Time
	done  chan struct{}
}

type backlog struct {
	health *Health
	stop   context.CancelFunc
	ctx    context.Context

	mu   sync.Mutex
	jobs []job // the first is running
	size int
	last chan struct{} // of the newest job
}

func startBacklog(health *Health) *backlog {
	b := &backlog{health: health, last: make(chan struct{})}
	b.ctx, b.stop = context.WithCancel(context.Background())
	close(b.last)
	return b
}

func (b *backlog) add(size int, fn func(context.Context) error) <-chan struct{} {
	b.mu.Lock()
	defer b.mu.Unlock()
	if size > 0 && b.size > 0 && b.size+size > maxBacklog {
		b.health.Report("backlog", errors.New("full; conversations are caught up on at their next request"))
		return b.last
	}
	b.last = make(chan struct{})
	b.jobs, b.size = append(b.jobs, job{fn, size, time.Now(), b.last}), b.size+size
	if len(b.jobs) == 1 {
		go b.drain(b.jobs[0])
	}
	return b.last
}

func (b *backlog) drain(j job) {
	for more := true; more; {
		b.run(j)
		done := j.done
		b.mu.Lock()
		b.jobs[0] = job{}
		b.jobs, b.size = b.jobs[1:], b.size-j.size
		if more = len(b.jobs) > 0; more {
			j = b.jobs[0]
		} else {
			b.health.Report("backlog", nil)
		}
		b.mu.Unlock()
		close(done)
	}
}

func (b *backlog) run(j job) {
	for pause := 10 * time.Millisecond; b.ctx.Err() == nil; pause = min(2*pause, time.Second) {
		err := guarded(func() error { return j.fn(b.ctx) })
		if b.health.Report("recording", err); !errors.Is(err, store.ErrUnavailable) {
			return
		}
		select {
		case <-time.After(pause):
		case <-b.ctx.Done():
		}
	}
}

func (b *backlog) close() error {
	defer b.stop()
	b.mu.Lock()
	last := b.last
	b.mu.Unlock()
	select {
	case <-last:
		return nil
	case <-time.After(lastChance):
		return errors.New("some messages could not be stored; they are caught up on if their conversations go on")
	}
}

// guarded keeps a fault in work on one input from taking the process down.
func guarded(fn func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("panic: %v\n%s", p, debug.Stack())
		}
	}()
	return fn()
}
