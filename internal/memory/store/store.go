// Package store keeps Lore's memory in SQL.
//
// Writes go through Store.Write, which commits them in groups. Every read of
// stored text takes a memory.Reader and compiles it into the query.
package store

import (
	"context"
	"database/sql"
	"errors"
	"sync"
)

// A Store is an open database. It is safe for concurrent use, also by several
// processes.
type Store struct {
	View

	// Path is the file in use. Foreign is the file that was asked for, when
	// another program made it and it was left alone.
	Path, Foreign string

	readers *sql.DB
	writer  *writer
}

// Close waits for the writes in progress and closes the database.
func (s *Store) Close() error {
	return errors.Join(s.readers.Close(), s.writer.close())
}

// A View reads: the committed state when it is a Store's, and the transaction's
// own when it is a Tx's.
type View struct {
	statements *statements
}

// statements prepares each SQL text once.
type statements struct {
	on interface {
		PrepareContext(context.Context, string) (*sql.Stmt, error)
	}
	prepared sync.Map // SQL text to *sql.Stmt
}

func (s *statements) get(ctx context.Context, text string) (*sql.Stmt, error) {
	if stmt, ok := s.prepared.Load(text); ok {
		return stmt.(*sql.Stmt), nil
	}
	stmt, err := s.on.PrepareContext(ctx, text)
	if err != nil {
		return nil, err
	}
	if first, raced := s.prepared.LoadOrStore(text, stmt); raced {
		return first.(*sql.Stmt), stmt.Close()
	}
	return stmt, nil
}

func (s *statements) close() {
	s.prepared.Range(func(_, stmt any) bool {
		stmt.(*sql.Stmt).Close()
		return true
	})
	s.prepared.Clear()
}
