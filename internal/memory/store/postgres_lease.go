package store

import (
	"context"
	"sync"
	"time"
)

// The server ends a connection that has been silent for leaseTime, and with it its leases.
const (
	leaseTime = 5 * time.Second
	heartbeat = time.Second
)

// leases are advisory locks on one connection. They write nothing, so they cost a
// round trip to take and one to give back.
type leases struct {
	mu    sync.Mutex
	conn  *pgConn
	held  map[string]*func() // what to call if it is lost
	pulse *time.Timer
}

func newLeases(c *pgConn) *leases {
	l := &leases{conn: c, held: map[string]*func(){}}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.pulse = time.AfterFunc(heartbeat, l.beat)
	return l
}

func (l *leases) lease(_ context.Context, name string, lost func()) (func(), error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.held[name] != nil { // the server would grant it to this connection again
		return nil, nil
	}
	if granted, err := l.ask(`SELECT pg_try_advisory_lock($1)`, lockKey("lease", name)); !granted {
		return nil, err
	}
	if len(l.held) == 0 {
		l.pulse.Reset(heartbeat)
	}
	l.held[name] = &lost
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.held[name] == &lost {
			delete(l.held, name)
			_, _ = l.ask(`SELECT pg_advisory_unlock($1)`, lockKey("lease", name)) // or else it ends with the connection
		}
	}, nil
}

func (l *leases) beat() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.held) > 0 {
		_, _ = l.ask(`SELECT TRUE`) // the holders are told
		l.pulse.Reset(heartbeat)
	}
}

// ask takes no context, since one holder's haste would cost all of them the connection.
func (l *leases) ask(text string, args ...any) (yes bool, err error) {
	before := l.conn.pg
	err = l.conn.query(context.Background(), text, args, func() []any { return []any{&yes} })
	if err != nil {
		l.conn.close()
	}
	if l.conn.pg != before {
		for name, lost := range l.held {
			delete(l.held, name)
			(*lost)()
		}
	}
	return yes && err == nil, err
}

func (l *leases) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.pulse.Stop()
	l.conn.close()
}
