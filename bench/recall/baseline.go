package main

import (
	"context"
	"database/sql"
	"errors"
	"regexp"
	"strings"

	_ "modernc.org/sqlite"
)

// plain is the baseline: FTS5 with its stemmer, asked for any of a question's words, by BM25.
type plain struct{ *sql.DB }

func newPlain(ctx context.Context, texts []string) (p plain, err error) {
	if p.DB, err = sql.Open("sqlite", ":memory:"); err != nil {
		return p, err
	}
	p.SetMaxOpenConns(1) // each has a database of its own
	_, err = p.ExecContext(ctx, `CREATE VIRTUAL TABLE turns USING fts5 (text, content = '', tokenize = 'porter'); BEGIN`)
	for i := 0; err == nil && i < len(texts); i++ {
		_, err = p.ExecContext(ctx, `INSERT INTO turns (rowid, text) VALUES ($1, $2)`, i, texts[i])
	}
	_, failure := p.ExecContext(ctx, `COMMIT`)
	return p, errors.Join(err, failure)
}

var word = regexp.MustCompile(`\w+`)

func (p plain) search(ctx context.Context, question string) (found []int, err error) {
	match := `"` + strings.Join(word.FindAllString(question, -1), `" OR "`) + `"`
	rows, err := p.QueryContext(ctx, `SELECT rowid FROM turns WHERE turns MATCH $1 ORDER BY rank LIMIT $2`, match, top)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var turn int
		if err := rows.Scan(&turn); err != nil {
			return nil, err
		}
		found = append(found, turn)
	}
	return found, rows.Err()
}
