package llama

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"
)

// A supervisor that finds another at home is its guest. It asks through the door, with
// one connection for each lease, and then talks to the engine itself. Either side ends
// the lease with a last note, or by dying.

var errHostGone = errors.New("the supervisor of another process does not answer")

// doorTime bounds each exchange of notes that should take no time.
const doorTime = 5 * time.Second

// A note is one message through the door.
type note struct {
	// From the guest: a model or, without one, a request for the status.
	Model    string   `json:",omitempty"`
	Priority Priority `json:",omitempty"`
	Holds    string   `json:",omitempty"`

	// From the host.
	Grant  *grant  `json:",omitempty"`
	Status *Status `json:",omitempty"`
	Error  string  `json:",omitempty"`
	Kind   string  `json:",omitempty"` // the text of the one of kinds that Error wraps
}

var kinds = []error{ErrYielded, ErrCrashed, ErrClosed, ErrMissing, ErrUnknown, ErrNoEngine}

func errorNote(err error) note {
	n := note{Error: err.Error()}
	if i := slices.IndexFunc(kinds, func(kind error) bool { return errors.Is(err, kind) }); i >= 0 {
		n.Kind = kinds[i].Error()
	}
	return n
}

// A hostError is an error of the host's, which errors.Is still knows.
type hostError struct{ text, kind string }

func (e hostError) Error() string        { return e.text }
func (e hostError) Is(target error) bool { return e.kind == target.Error() }

// A line is a connection that carries notes.
type line struct {
	net.Conn
	decoder *json.Decoder
}

func newLine(conn net.Conn) line { return line{conn, json.NewDecoder(conn)} }

// say leaves a failure for the next hear to find.
func (l line) say(n note) { _ = json.NewEncoder(l).Encode(n) }

func (l line) hear() (n note, ok bool) {
	err := l.decoder.Decode(&n)
	return n, err == nil
}

func (s *Supervisor) knock(n note) (line, bool) {
	sockets := socketsOf(homeDir(s.env))
	if sockets == "" {
		return line{}, false
	}
	conn, err := net.DialTimeout("unix", filepath.Join(sockets, doorName), doorTime)
	if err != nil {
		return line{}, false
	}
	host := newLine(conn)
	host.say(n)
	return host, true
}

func (s *Supervisor) borrow(ctx context.Context, l *layout, name string, priority Priority) (*Lease, error) {
	host, ok := s.knock(note{Model: name, Priority: priority})
	if !ok {
		return nil, errHostGone
	}
	unhook := context.AfterFunc(ctx, func() { host.Close() })
	answer, ok := host.hear()
	if !unhook() {
		return nil, context.Cause(ctx)
	}
	if answer.Grant == nil {
		if host.Close(); !ok || answer.Kind == ErrClosed.Error() {
			return nil, errHostGone
		}
		return nil, hostError{answer.Error, answer.Kind}
	}
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		if last, ok := host.hear(); ok {
			cancel(hostError{last.Error, last.Kind})
		}
		cancel(fmt.Errorf("%w with the Lore process that ran it", ErrCrashed))
	}()
	return s.newLease(ctx, cancel, l, *answer.Grant, func(holds string) {
		host.say(note{Holds: holds})
		host.Close()
	}), nil
}

// receive serves guests until the door is closed.
func (s *Supervisor) receive(door net.Listener) {
	for {
		conn, err := door.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil {
			time.Sleep(100 * time.Millisecond) // out of descriptors, for now
			continue
		}
		s.running.Go(func() { s.serve(newLine(conn)) })
	}
}

func (s *Supervisor) serve(guest line) {
	defer guest.Close()
	_ = guest.SetReadDeadline(time.Now().Add(doorTime))
	request, ok := guest.hear()
	if !ok {
		return
	} else if request.Model == "" {
		guest.say(note{Status: new(s.status())})
		return
	}
	_ = guest.SetReadDeadline(time.Time{})

	ctx, leave := context.WithCancel(context.Background())
	defer leave()
	var lent atomic.Pointer[Lease]
	go func() {
		defer leave()
		if last, ok := guest.hear(); ok && lent.Load() != nil {
			lent.Load().hold(last.Holds)
		}
	}()
	lease, err := s.Acquire(ctx, request.Model, request.Priority)
	if err == nil {
		lease.hold("") // unless the guest says otherwise
		lent.Store(lease)
		guest.say(note{Grant: &lease.grant})
		<-lease.ctx.Done()
		err = context.Cause(lease.ctx)
	}
	guest.say(errorNote(err))
}
