package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync/atomic"
	"time"
)

// ErrUnavailable wraps the failures that are the database's and not the write's:
// it is locked, full, unreadable or closed. The same write may succeed later.
var ErrUnavailable = errors.New("database unavailable")

// maxGroup bounds how many writes share one commit.
const maxGroup = 128

// Write runs fn in a transaction and returns once that is on disk. No other write
// to the project, by any process, runs meanwhile; what belongs to no project is
// written under "". If ctx ends while fn waits for its turn, fn is not run; once it
// has begun, Write waits for the outcome.
//
// Concurrent calls share a commit, but fail alone. When one fails after changing
// something, the transaction is dropped and the others run again. So fn must be
// safe to run twice, and should refuse before it changes anything.
func (s *Store) Write(ctx context.Context, project string, fn func(context.Context, *Tx) error) error {
	w := &write{project: project, fn: fn, done: make(chan struct{})}
	select {
	case s.writer.queue <- w:
		<-w.done
		return w.err
	case <-s.writer.quit:
		return fmt.Errorf("%w: closed", ErrUnavailable)
	case <-ctx.Done():
		return fmt.Errorf("%w: %w", ErrUnavailable, ctx.Err())
	}
}

// Committed returns a channel that closes when this process next commits.
func (s *Store) Committed() <-chan struct{} { return *s.writer.committed.Load() }

type write struct {
	project string
	fn      func(context.Context, *Tx) error
	err     error
	done    chan struct{}
}

// writer owns the one connection that writes.
type writer struct {
	db      *sql.DB
	tx      *Tx // nil until needed, and after a failure
	queue   chan *write
	quit    chan struct{}
	stopped chan struct{}

	committed atomic.Pointer[chan struct{}]
}

func startWriter(db *sql.DB) *writer {
	w := &writer{db: db, queue: make(chan *write), quit: make(chan struct{}), stopped: make(chan struct{})}
	w.committed.Store(new(make(chan struct{})))
	go w.loop()
	return w
}

func (w *writer) close() error {
	close(w.quit)
	<-w.stopped
	return w.db.Close()
}

func (w *writer) loop() {
	defer close(w.stopped)
	defer w.disconnect()
	for {
		select {
		case <-w.quit:
			return
		case first := <-w.queue:
			w.settle(context.Background(), w.gather(first))
			close(*w.committed.Swap(new(make(chan struct{}))))
		}
	}
}

// gather adds the writes that queued up during the last commit.
func (w *writer) gather(first *write) []*write {
	group := []*write{first}
	for len(group) < maxGroup {
		select {
		case next := <-w.queue:
			group = append(group, next)
		default:
			return group
		}
	}
	return group
}

// settle commits a group and answers its writes. A group that one of them spoils
// is halved until that one is alone.
func (w *writer) settle(ctx context.Context, group []*write) {
	err := w.commit(ctx, group)
	if err != nil {
		w.abandon(ctx, err)
	}
	if err != nil && len(group) > 1 && !errors.Is(err, ErrUnavailable) {
		w.settle(ctx, group[:len(group)/2])
		w.settle(ctx, group[len(group)/2:])
		return
	}
	for _, write := range group {
		if err != nil {
			write.err = err
		}
		close(write.done)
	}
}

func (w *writer) commit(ctx context.Context, group []*write) error {
	if w.tx == nil {
		c, err := dial(ctx, w.db)
		if err != nil {
			return err
		}
		w.tx = newTx(c)
	}
	tx := w.tx
	if err := tx.exec(ctx, "BEGIN IMMEDIATE"); err != nil {
		return err
	}
	tx.now = time.Now()
	for _, write := range group {
		tx.spoilt = false
		if write.err = attempt(ctx, tx, write.fn); write.err != nil && tx.spoilt {
			return write.err
		}
	}
	if err := tx.saveHeads(ctx); err != nil {
		return err
	}
	return tx.exec(ctx, "COMMIT")
}

func attempt(ctx context.Context, tx *Tx, fn func(context.Context, *Tx) error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err, tx.spoilt = fmt.Errorf("panic in a write: %v", p), true
		}
	}()
	return fn(ctx, tx)
}

// abandon drops the transaction, and all that was remembered in it.
func (w *writer) abandon(ctx context.Context, cause error) {
	if w.tx != nil && !errors.Is(cause, ErrUnavailable) && w.tx.exec(ctx, "ROLLBACK") == nil {
		w.tx = newTx(w.tx.conn)
	} else {
		w.disconnect()
	}
}

func (w *writer) disconnect() {
	if w.tx != nil {
		w.tx.conn.close()
		w.tx = nil
	}
}
