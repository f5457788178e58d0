package llama

import (
	"context"
	"slices"
	"time"

	"github.com/lore/lore/internal/local/plan"
)

// A ticket is one request's place in the queue, and then its hold on a model. Its
// methods and those here need the supervisor's lock.
type ticket struct {
	*spec
	layout   *layout
	priority Priority
	cancel   context.CancelCauseFunc

	granted   bool
	needsRoom bool  // it waits for other models to be unloaded
	err       error // the load that it waited for has failed
}

// grace is how long after a user's request background work may not unload its model.
const grace = 5 * time.Minute

// lend queues a request, and returns its lease when its turn has come.
func (s *Supervisor) lend(ctx context.Context, l *layout, sp *spec, priority Priority) (*Lease, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	t := &ticket{spec: sp, layout: l, priority: priority, cancel: cancel}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.tickets = append(s.tickets, t); priority == User {
		s.interrupt(Background, ErrYielded)
	}
	for {
		err := s.advance(t)
		if err == nil && t.granted {
			break
		} else if err == nil {
			err = s.wait(ctx)
		}
		if err != nil {
			s.leave(t)
			return nil, err
		}
	}
	g := grant{Facts: sp.facts, Endpoint: endpoint{URL: sp.URL, Key: sp.APIKey}, Model: sp.Model.Model}
	in := s.instances[sp.Name]
	if in != nil && in.holder == t {
		g = grant{Facts: in.facts, Endpoint: in.process.endpoint, Identity: sp.identity, Holds: in.holds}
	}
	return s.newLease(ctx, cancel, l, g, func(holds string) {
		s.mu.Lock()
		defer s.mu.Unlock()
		if in != nil && in.holder == t {
			in.holder, in.holds = nil, holds
			s.rest(in, priority)
		}
		s.leave(t)
	}), nil
}

func (s *Supervisor) leave(t *ticket) {
	t.cancel(errReleased)
	s.tickets = slices.DeleteFunc(s.tickets, func(other *ticket) bool { return other == t })
	s.notify()
}

// interrupt ends the leases of a priority.
func (s *Supervisor) interrupt(priority Priority, cause error) {
	for _, t := range s.tickets {
		if t.granted && t.priority == priority {
			t.cancel(cause)
		}
	}
}

// advance grants a ticket, or takes the next step towards that, if there is one.
func (s *Supervisor) advance(t *ticket) error {
	if s.closed {
		return ErrClosed
	} else if t.err != nil {
		return t.err
	} else if s.home == nil && !t.facts.Remote {
		return errHostGone // it was lost, and another process has the new one
	}
	var ahead []*ticket
	for i, other := range s.tickets {
		if other.priority < t.priority {
			return nil
		} else if other.priority == t.priority && !other.granted && i < slices.Index(s.tickets, t) {
			ahead = append(ahead, other)
		}
	}
	if t.facts.Remote { // it has a queue of its own
		t.granted = true
		return nil
	}
	// Nobody passes one who waits for room, or a stream of requests could starve it.
	if slices.ContainsFunc(ahead, func(other *ticket) bool { return other.Name == t.Name || other.needsRoom }) {
		return nil
	}
	switch in := s.instances[t.Name]; {
	case in == nil:
		return s.makeRoom(t, ahead)
	case in.holder != nil || in.stopping:
	case !in.runs(t.spec):
		in.stop()
	case in.ready:
		in.holder, t.granted = t, true
		in.process.log.mark()
		s.notify()
	}
	return nil
}

// makeRoom unloads what is in the way of a ticket's model, and loads it once that is gone.
func (s *Supervisor) makeRoom(t *ticket, ahead []*ticket) error {
	if err := s.failures[t.Name].refusal(t.spec, s.now()); err != nil {
		return err
	}
	t.needsRoom = true
	var loaded []plan.Loaded
	for name, in := range s.instances {
		if in.stopping {
			return nil
		}
		busy := in.holder != nil || slices.ContainsFunc(ahead, func(other *ticket) bool { return other.Name == name })
		// One that was planned before the newcomer existed may have to shrink.
		if now := t.layout.specs[name]; !busy && (now == nil || !in.runs(now)) {
			in.stop()
			return nil
		}
		busy = busy || t.priority == Background && s.now().Sub(in.lastUser) < grace
		loaded = append(loaded, plan.Loaded{Name: name, Size: in.placement.Estimate.Total(), Busy: busy, LastUsed: in.lastUsed})
	}
	victims, ok := plan.Evict(loaded, t.placement.Estimate.Total(), t.layout.machine.Limit())
	for _, name := range victims {
		s.instances[name].stop()
	}
	if ok && victims == nil {
		t.needsRoom = false
		s.load(t.layout, t.spec)
		s.notify()
	}
	return nil
}
