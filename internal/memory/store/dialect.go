package store

import (
	"context"
	"errors"
)

// ErrUnavailable wraps the failures that are the database's and not the write's: it
// is locked, full, unreadable, out of reach or closed. The same write may succeed
// later. If the connection broke during the commit, it may have succeeded already.
var ErrUnavailable = errors.New("database unavailable")

// A dialect is all that differs between the databases. Every other SQL text is
// spelt for SQLite; see respell for what that may hold.
type dialect interface {
	// line names the queue in which a project's writes wait for each other.
	line(project string) string
	// ranking returns a query for the num and score of the rows of a table t that
	// match a search and a condition, and the arguments with which to run it once
	// it has been completed. The lowest score is the best.
	ranking(a *args, project string, s Search, table, t, where string) (text string, extra args)
	// index makes a row of a table searchable, and unindex undoes that. The row is
	// the one with the id.
	index(ctx context.Context, tx *Tx, table, id, terms string) error
	unindex(ctx context.Context, tx *Tx, table, id string) error
	// columns returns a query for the name and type of each column of the table $1, as a Layout has them.
	columns() string
	scrub(ctx context.Context, s *Store) error
	checkpoint(ctx context.Context, s *Store) error
	// lease returns a nil release if someone else has it. It calls lost if it ends early.
	lease(ctx context.Context, name string, lost func()) (release func(), err error)
	close() error
}

// A querier runs a query. For each row it calls row, and scans into what that returns.
type querier interface {
	query(ctx context.Context, text string, args []any, row func() []any) error
}

// A conn is one connection, which prepares each SQL text once.
type conn interface {
	querier
	// exec may put the statement off until the next query or the commit. Its error
	// then comes from there, and from every call until the rollback.
	exec(ctx context.Context, text string, args []any) error

	beginRead(ctx context.Context) error
	// beginWrite waits until no other write to the project is under way.
	beginWrite(ctx context.Context, project string) error
	// steady keeps writes to another project away until the transaction ends.
	steady(ctx context.Context, project string) error
	commit(ctx context.Context) error
	rollback(ctx context.Context) error

	// sound reports whether the connection can be lent again.
	sound() bool
	// close rolls back whatever is left.
	close()
}

// maxPrepared bounds a connection's statements, whose texts vary with their filters.
const maxPrepared = 512

// A tenant is a project's id as the argument of a statement. On Postgres a statement
// reaches the rows of its tenants, and in a write those of the write's project, whatever
// its text asks for. A read of stored text that names no tenant fails there.
type tenant string
