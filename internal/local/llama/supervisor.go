// Package llama runs local models in llama-server processes. A [Supervisor] starts
// each on demand within the memory's plan, lends it to one request at a time, and
// unloads it when it is idle or in the way.
//
//	lease, err := models.Acquire(ctx, llama.Primary, llama.User)
//	if err != nil { … }
//	defer lease.Release()
//	lease.Restore(ctx, id) // optional
//	resp, err := lease.Client().Post(llama.URL+"/chat/completions", …)
//
// Only one supervisor of a user runs engines: the first that needs one. Those of other
// processes borrow its models, and take over when it ends. Callers see no difference.
package llama

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/lore/lore/internal/config"
	"github.com/lore/lore/internal/local/catalog"
)

// The names of the roles' models. Extra models have the names that the settings give them.
const (
	Primary    = catalog.Primary
	Specialist = catalog.Specialist
)

// Priority is whom a request is for.
type Priority int

const (
	// User is a request that someone waits for.
	User Priority = iota
	// Background work runs only while no user's request does, on any model. One that
	// arrives ends it with [ErrYielded].
	Background
)

// For errors.Is, with [ErrNoEngine].
var (
	ErrUnknown = catalog.ErrUnknown
	ErrMissing = catalog.ErrMissing
	ErrYielded = errors.New("background work gave way to a user's request")
	ErrCrashed = errors.New(program + " stopped")
	ErrClosed  = errors.New("the local models are shutting down")
)

// Facts are what a caller must know to write a request for a model.
type Facts struct {
	Name    string `json:"name"`    // "primary", "specialist" or an extra model's
	Label   string `json:"label"`   // such as "Ornith-1.0-9B"
	Context int    `json:"context"` // tokens of prompt and reply together
	// Tools is whether its template takes tools. If not, the engine drops them silently.
	Tools  bool `json:"tools"`
	Vision bool `json:"vision"`
	// Remote is set for a server that Lore did not start. Expect only Chat Completions of it.
	Remote bool `json:"remote"`
}

// A Supervisor is safe for concurrent use. It follows changes to the settings and the
// models' files: a model whose plan has changed restarts between requests.
type Supervisor struct {
	surveyor
	now     func() time.Time
	running sync.WaitGroup

	mu        sync.Mutex
	changed   chan struct{} // closed and replaced whenever a waiter may be able to go on
	home      *home         // nil unless this is the one that runs engines
	closed    bool
	tickets   []*ticket // in order of arrival, until released
	instances map[string]*instance
	failures  map[string]*failure
}

// New returns a supervisor. It starts, locks and reads nothing until it is used.
func New(env config.Env) *Supervisor {
	return &Supervisor{
		surveyor: surveyor{env: env, settings: config.NewLoader(env), ram: sync.OnceValue(totalRAM)}, now: time.Now,
		changed: make(chan struct{}), instances: map[string]*instance{}, failures: map[string]*failure{},
	}
}

// Describe returns a model's facts without loading it, or why it cannot run. Tools is
// read off the template's text here; a lease has the engine's own word.
func (s *Supervisor) Describe(name string) (Facts, error) {
	sp, err := s.survey().find(name)
	if err != nil {
		return Facts{}, err
	}
	return sp.facts, nil
}

// Acquire waits until a model is loaded and free, and lends it until the lease is
// released or ctx ends. Release one lease before acquiring another: the second may
// need the first's memory.
//
// A model that has failed twice in a row is refused, with the cause, for a time that
// doubles with each failure.
func (s *Supervisor) Acquire(ctx context.Context, name string, priority Priority) (*Lease, error) {
	l := s.survey()
	sp, err := l.find(name)
	if err != nil {
		return nil, err
	}
	for {
		// A remote model takes no memory here, so it needs no home.
		if s.mu.Lock(); s.closed {
			err = ErrClosed
		} else if !sp.facts.Remote {
			err = s.moveIn()
		}
		host := s.home != nil || sp.facts.Remote
		if s.mu.Unlock(); err != nil {
			return nil, err
		}
		var lease *Lease
		if host {
			lease, err = s.lend(ctx, l, sp, priority)
		} else {
			lease, err = s.borrow(ctx, l, sp.Name, priority)
		}
		if !errors.Is(err, errHostGone) {
			return lease, err
		}
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(20 * time.Millisecond): // until it has opened its door, or left
		}
	}
}

// moveIn claims the home if nobody has it. It is a cache, which people and systems clear
// when they like: the engines whose sockets went with it can no longer be reached.
func (s *Supervisor) moveIn() (err error) {
	if s.home != nil {
		if !s.home.lost() {
			return nil
		}
		for _, in := range s.instances {
			if in.stop(); in.holder != nil {
				in.holder.cancel(fmt.Errorf("%w, as the folder of its socket was deleted", ErrCrashed))
			}
		}
		s.home.abandon()
		s.notify()
	}
	if s.home, err = claimHome(s.env); s.home != nil {
		door := s.home.door
		s.running.Go(func() { s.receive(door) })
	}
	return err
}

// Busy reports whether a model is loaded or wanted, also by another process. A server
// that would stop for lack of use should stay while it is.
func (s *Supervisor) Busy() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.instances)+len(s.tickets) > 0
}

// Close refuses new requests, lets users' leases run until ctx ends, and then stops
// every engine and waits for it.
func (s *Supervisor) Close(ctx context.Context) {
	s.mu.Lock()
	s.closed = true
	s.interrupt(Background, ErrClosed)
	s.notify()
	for len(s.tickets) > 0 {
		if s.wait(ctx) != nil {
			break
		}
	}
	s.interrupt(User, ErrClosed)
	for _, in := range s.instances {
		in.stop()
	}
	h := s.home
	if s.home = nil; h != nil && h.lost() {
		h.abandon()
		h = nil
	} else if h != nil {
		h.door.Close()
	}
	s.mu.Unlock()
	if s.running.Wait(); h != nil {
		h.leave()
	}
}

// notify wakes every waiter. The caller holds the lock, as for wait.
func (s *Supervisor) notify() {
	close(s.changed)
	s.changed = make(chan struct{})
}

func (s *Supervisor) wait(ctx context.Context) error {
	changed := s.changed
	s.mu.Unlock()
	defer s.mu.Lock()
	select {
	case <-changed:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
