package store

import (
	"context"

	"github.com/lore/lore/internal/memory"
)

// A Search is a full-text query in the index's own terms. Results come best
// first, by BM25.
type Search struct {
	Terms []string
	Need  Need
	Root  string // only the session of this root run, if not empty
	Limit int
	// Also, if not empty, are terms of which a row must hold one too. It goes with AnyTerm.
	Also []string
}

// Need is how much of a search a row has to hold.
type Need int

// From the most to the least demanding.
const (
	Phrase Need = iota
	AllTerms
	AnyTerm
)

// search ranks row numbers first, so that only the winners' text is loaded.
func search[T any](ctx context.Context, v View, s Search, a args, project, table, t, columns, where string, fields func(*T) []any) ([]T, error) {
	if len(s.Terms) == 0 {
		return nil, nil
	}
	ranking, extra := v.dialect.ranking(&a, project, s, table, t, where)
	text := `SELECT ` + columns + ` FROM (` + ranking + ` ORDER BY 2, 1 DESC` + a.limit(s.Limit) + `) best
		CROSS JOIN ` + table + ` ` + t + ` ON ` + t + `.num = best.num ORDER BY best.score, best.num DESC`
	return all(ctx, v, fields, text, append(a, extra...)...)
}

// SearchEvents searches the events that have been indexed.
func (v View) SearchEvents(ctx context.Context, r memory.Reader, s Search) ([]memory.Event, error) {
	var a args
	where := a.seesText(r, "e") + a.inSession("e", s.Root)
	return search(ctx, v, s, a, r.Project, "events", "e", eventColumns, where, eventFields)
}

// SearchSaid searches the messages that trusted people wrote, less the very long ones.
func (v View) SearchSaid(ctx context.Context, r memory.Reader, s Search) ([]memory.Event, error) {
	var a args
	where := a.seesText(r, "e") + a.inSession("e", s.Root) + ` AND e.kind = 'message' AND e.origin = 'person' AND e.trust = 'normal' AND e.tokens < 8000`
	return search(ctx, v, s, a, r.Project, "events", "e", eventColumns, where, eventFields)
}

// SearchObservations searches observations of every generation.
func (v View) SearchObservations(ctx context.Context, r memory.Reader, s Search) ([]memory.Observation, error) {
	var a args
	where := a.seesText(r, "o") + a.inSession("o", s.Root)
	return search(ctx, v, s, a, r.Project, "observations", "o", observationColumns, where, observationFields)
}

// IndexEvent makes an event searchable by the given terms, separated by spaces.
func (tx *Tx) IndexEvent(ctx context.Context, e memory.Event, terms string) error {
	return tx.dialect.index(ctx, tx, "events", e.ID, terms)
}
