package store

import (
	"context"
	"strings"

	"github.com/lore/lore/internal/memory"
)

// A Search is a full-text query in the index's own terms. Results come best
// first, by BM25.
type Search struct {
	Terms []string
	Need  Need
	Root  string // only the session of this root run, if not empty
	Limit int
}

// Need is how much of a search a row has to hold.
type Need int

// From the most to the least demanding.
const (
	Phrase Need = iota
	AllTerms
	AnyTerm
)

// match quotes every term, so that none is ever read as query syntax.
func (s Search) match() string {
	quoted := make([]string, len(s.Terms))
	for i, term := range s.Terms {
		quoted[i] = `"` + strings.ReplaceAll(term, `"`, `""`) + `"`
	}
	return strings.Join(quoted, [...]string{Phrase: " + ", AllTerms: " AND ", AnyTerm: " OR "}[s.Need])
}

// search ranks row numbers first, so that only the winners' text is loaded.
func search[T any](ctx context.Context, v View, s Search, a args, table, t, columns, where string, fields func(*T) []any) ([]T, error) {
	if len(s.Terms) == 0 {
		return nil, nil
	}
	index := table + "_search"
	text := `SELECT ` + columns + ` FROM (
			SELECT ` + t + `.num, bm25(` + index + `) AS score FROM ` + index + ` CROSS JOIN ` + table + ` ` + t + ` ON ` + t + `.num = ` + index + `.rowid
			WHERE ` + index + ` MATCH ` + a.add(s.match()) + ` AND ` + where + ` ORDER BY score, ` + t + `.num DESC` + a.limit(s.Limit) + `
		) best CROSS JOIN ` + table + ` ` + t + ` ON ` + t + `.num = best.num ORDER BY best.score, best.num DESC`
	return all(ctx, v, fields, text, a...)
}

// SearchEvents searches the events that have been indexed.
func (v View) SearchEvents(ctx context.Context, r memory.Reader, s Search) ([]memory.Event, error) {
	var a args
	where := a.seesText(r, "e") + a.inSession("e", s.Root)
	return search(ctx, v, s, a, "events", "e", eventColumns, where, eventFields)
}

// SearchObservations searches observations of every generation.
func (v View) SearchObservations(ctx context.Context, r memory.Reader, s Search) ([]memory.Observation, error) {
	var a args
	where := a.seesText(r, "o") + a.inSession("o", s.Root)
	return search(ctx, v, s, a, "observations", "o", observationColumns, where, observationFields)
}

// IndexEvent makes an event searchable by the given terms, separated by spaces.
func (tx *Tx) IndexEvent(ctx context.Context, e memory.Event, terms string) error {
	return tx.exec(ctx, `INSERT INTO events_search (rowid, terms) VALUES ((SELECT num FROM events WHERE id = $1), $2)`, e.ID, terms)
}
