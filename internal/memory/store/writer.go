package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// ErrUnavailable wraps the failures that are the database's and not the write's:
// it is locked, full, unreadable or closed. The same write may succeed later.
var ErrUnavailable = errors.New("database unavailable")

// maxGroup bounds how many writes share one commit.
const maxGroup = 128

// A Tx is one write's share of a transaction. Its reads see its own writes.
type Tx struct {
	View
	now time.Time
}

// Write runs fn in a transaction and returns once that is on disk. Concurrent
// calls share a commit, but fail alone. If ctx ends while fn waits for its turn,
// fn is not run; once it has begun, Write waits for the outcome.
func (s *Store) Write(ctx context.Context, fn func(context.Context, *Tx) error) error {
	w := write{fn: fn, done: make(chan error, 1)}
	select {
	case s.writer.queue <- w:
		return <-w.done
	case <-s.writer.quit:
		return fmt.Errorf("%w: closed", ErrUnavailable)
	case <-ctx.Done():
		return fmt.Errorf("%w: %w", ErrUnavailable, ctx.Err())
	}
}

type write struct {
	fn   func(context.Context, *Tx) error
	done chan error
}

// writer owns the one connection that writes.
type writer struct {
	db      *sql.DB
	conn    *sql.Conn // nil until needed, and after a failure
	tx      Tx
	queue   chan write
	quit    chan struct{}
	stopped chan struct{}
}

func startWriter(db *sql.DB) *writer {
	w := &writer{db: db, queue: make(chan write), quit: make(chan struct{}), stopped: make(chan struct{})}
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
			group := w.gather(first)
			results := make([]error, len(group))
			if err := w.commit(context.Background(), group, results); err != nil {
				w.disconnect() // which rolls back whatever is left
				if !errors.Is(err, ErrUnavailable) {
					err = fmt.Errorf("%w: %w", ErrUnavailable, err)
				}
				for i := range results {
					results[i] = err
				}
			}
			for i, err := range results {
				group[i].done <- err
			}
		}
	}
}

// gather adds the writes that queued up during the last commit.
func (w *writer) gather(first write) []write {
	group := []write{first}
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

// commit runs the group in one transaction, each write under a savepoint.
func (w *writer) commit(ctx context.Context, group []write, results []error) (err error) {
	if w.conn == nil {
		if w.conn, err = w.db.Conn(ctx); err != nil {
			return err
		}
		w.tx.statements = &statements{on: w.conn}
	}
	tx := &w.tx
	if err := tx.exec(ctx, "BEGIN IMMEDIATE"); err != nil {
		return err
	}
	tx.now = time.Now()
	for i, write := range group {
		if err := tx.exec(ctx, "SAVEPOINT write"); err != nil {
			return err
		}
		if results[i] = attempt(ctx, tx, write.fn); results[i] != nil {
			if isOutage(results[i]) {
				return results[i]
			}
			if err := tx.exec(ctx, "ROLLBACK TO write"); err != nil {
				return err
			}
		}
		if err := tx.exec(ctx, "RELEASE write"); err != nil {
			return err
		}
	}
	return tx.exec(ctx, "COMMIT")
}

func attempt(ctx context.Context, tx *Tx, fn func(context.Context, *Tx) error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("panic in a write: %v", p)
		}
	}()
	return fn(ctx, tx)
}

func isOutage(err error) bool {
	e, ok := errors.AsType[*sqlite.Error](err)
	if !ok {
		return false
	}
	switch e.Code() & 0xff {
	case sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR,
		sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOMEM:
		return true
	}
	return false
}

func (w *writer) disconnect() {
	if w.conn == nil {
		return
	}
	w.tx.statements.close()
	_ = w.conn.Raw(func(any) error { return driver.ErrBadConn }) // closes it instead of pooling it
	w.conn = nil
}
