package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"sync"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// A conn is one connection, which prepares each SQL text once.
type conn struct {
	*sql.Conn
	prepared map[string]*sql.Stmt
	broken   bool // a statement failed, which may have left a transaction open
}

// maxPrepared bounds a connection's statements, whose texts vary with their filters.
const maxPrepared = 512

func dial(ctx context.Context, db *sql.DB) (*conn, error) {
	c, err := db.Conn(ctx)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	return &conn{Conn: c, prepared: map[string]*sql.Stmt{}}, nil
}

func (c *conn) prepare(ctx context.Context, text string) (*sql.Stmt, error) {
	if stmt, ok := c.prepared[text]; ok {
		return stmt, nil
	}
	if len(c.prepared) >= maxPrepared {
		c.forget()
	}
	stmt, err := c.PrepareContext(ctx, text)
	if err == nil {
		c.prepared[text] = stmt
	}
	return stmt, err
}

func (c *conn) forget() {
	for text, stmt := range c.prepared {
		stmt.Close()
		delete(c.prepared, text)
	}
}

func (c *conn) exec(ctx context.Context, text string, args []any) error {
	stmt, err := c.prepare(ctx, text)
	if err == nil {
		_, err = stmt.ExecContext(ctx, args...)
	}
	return c.failed(err)
}

func (c *conn) query(ctx context.Context, text string, args []any, row func() []any) error {
	stmt, err := c.prepare(ctx, text)
	if err != nil {
		return c.failed(err)
	}
	rows, err := stmt.QueryContext(ctx, args...)
	if err != nil {
		return c.failed(err)
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(row()...); err != nil {
			return c.failed(err)
		}
	}
	return c.failed(rows.Err())
}

// failed tells the database's failures from the statement's.
func (c *conn) failed(err error) error {
	c.broken = c.broken || err != nil
	if e, ok := errors.AsType[*sqlite.Error](err); ok {
		switch e.Code() & 0xff {
		case sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR,
			sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOMEM:
			return fmt.Errorf("%w: %w", ErrUnavailable, err)
		}
	}
	return err
}

// close rolls back whatever is left.
func (c *conn) close() {
	c.forget()
	_ = c.Raw(func(any) error { return driver.ErrBadConn }) // closes it instead of pooling it
}

// A pool lends connections to readers, the most recently used first. That of
// database/sql would prepare a snapshot's statements on a second connection, and
// deadlock when every one is in a snapshot.
type pool struct {
	db    *sql.DB
	turns chan struct{}

	mu     sync.Mutex
	idle   []*conn
	closed bool
}

func newPool(db *sql.DB, size int) *pool { return &pool{db: db, turns: make(chan struct{}, size)} }

func (p *pool) with(ctx context.Context, use func(*conn) error) (err error) {
	select {
	case p.turns <- struct{}{}:
		defer func() { <-p.turns }()
	case <-ctx.Done():
		return ctx.Err()
	}
	c := p.take()
	if c == nil {
		if c, err = dial(ctx, p.db); err != nil {
			return err
		}
	}
	finished := false
	defer func() { p.put(c, finished) }()
	err, finished = use(c), true
	return err
}

func (p *pool) take() (c *conn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if n := len(p.idle); n > 0 {
		c, p.idle = p.idle[n-1], p.idle[:n-1]
	}
	return c
}

func (p *pool) put(c *conn, sound bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !sound || c.broken || p.closed {
		c.close()
	} else {
		p.idle = append(p.idle, c)
	}
}

func (p *pool) query(ctx context.Context, text string, args []any, row func() []any) error {
	return p.with(ctx, func(c *conn) error { return c.query(ctx, text, args, row) })
}

func (p *pool) close() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, c := range p.idle {
		c.close()
	}
	p.idle, p.closed = nil, true
	return p.db.Close()
}
