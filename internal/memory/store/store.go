// Package store keeps Lore's memory in SQL.
//
// Writes go through Store.Write, which commits them in groups. Every read of
// stored text takes a memory.Reader and compiles it into the query.
package store

import (
	"cmp"
	"context"
	"errors"
)

// A Store is an open database. It is safe for concurrent use, also by several
// processes.
type Store struct {
	View

	// Path is the file in use. Foreign is the file that was asked for, when
	// another program made it and it was left alone.
	Path, Foreign string

	readers *pool
	writer  *writer
}

// Close waits for the writes in progress and closes the database.
func (s *Store) Close() error {
	return errors.Join(s.readers.close(), s.writer.close())
}

// A View reads: the committed state when it is a Store's, one moment of it in a
// Snapshot, and the transaction's own when it is a Tx's.
type View struct {
	on       querier
	lexicons *lexicons // nil in a Tx, whose facts may never be committed
}

// A querier runs a query. For each row it calls row, and scans into what that returns.
type querier interface {
	query(ctx context.Context, text string, args []any, row func() []any) error
}

// Snapshot calls read with a View in which no write is seen to happen. It holds a
// connection meanwhile, so read must use no other View.
func (v View) Snapshot(ctx context.Context, read func(context.Context, View) error) error {
	readers, ok := v.on.(*pool)
	if !ok {
		return read(ctx, v) // it is one already
	}
	return readers.with(ctx, func(c *conn) error {
		// Its reads are short, and watching ctx for each would cost more than it saves.
		ctx := context.WithoutCancel(ctx)
		if err := c.exec(ctx, "BEGIN", nil); err != nil {
			return err
		}
		err := read(ctx, View{c, v.lexicons})
		return cmp.Or(err, c.exec(ctx, "ROLLBACK", nil))
	})
}

// Ping reports whether the database can be read.
func (v View) Ping(ctx context.Context) error {
	_, err := v.exists(ctx, `SELECT 1 FROM projects`)
	return err
}
