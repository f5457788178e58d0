package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lore/lore/internal/memory"
)

// args collects a query's arguments while its text is put together.
type args []any

// add returns the placeholder for v.
func (a *args) add(v any) string {
	*a = append(*a, v)
	return "$" + strconv.Itoa(len(*a))
}

// startsWith matches a column by prefix, in a way that can use its index.
func (a *args) startsWith(column, prefix string) string {
	return fmt.Sprintf("(%[1]s >= %[2]s AND %[1]s < %[3]s)", column, a.add(prefix), a.add(prefix+"\U0010FFFF"))
}

// limit returns a LIMIT clause. Zero means no limit.
func (a *args) limit(n int) string {
	if n <= 0 {
		n = math.MaxInt32
	}
	return " LIMIT " + a.add(n)
}

func (tx *Tx) exec(ctx context.Context, text string, args ...any) error {
	stmt, err := tx.statements.get(ctx, text)
	if err != nil {
		return err
	}
	_, err = stmt.ExecContext(ctx, args...)
	return err
}

// all runs a query and scans each row into the fields of a new T.
func all[T any](ctx context.Context, v View, fields func(*T) []any, text string, args ...any) (_ []T, err error) {
	defer func() {
		if isOutage(err) {
			err = fmt.Errorf("%w: %w", ErrUnavailable, err)
		}
	}()
	stmt, err := v.statements.get(ctx, text)
	if err != nil {
		return nil, err
	}
	rows, err := stmt.QueryContext(ctx, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	list := []T{}
	for rows.Next() {
		var row T
		if err := rows.Scan(fields(&row)...); err != nil {
			return nil, err
		}
		list = append(list, row)
	}
	return list, rows.Err()
}

// one is all for a query that should match exactly one row.
func one[T any](ctx context.Context, v View, fields func(*T) []any, text string, args ...any) (row T, err error) {
	list, err := all(ctx, v, fields, text, args...)
	switch {
	case err != nil:
		return row, err
	case len(list) == 0:
		return row, memory.ErrNotFound
	case len(list) > 1:
		return row, memory.ErrAmbiguous
	}
	return list[0], nil
}

// value is the fields of a row with one column.
func value[T any](v *T) []any { return []any{v} }

func (v View) exists(ctx context.Context, text string, args ...any) (bool, error) {
	return one(ctx, v, value[bool], "SELECT EXISTS ("+text+")", args...)
}

// column adapts a Go value to a text column, in both directions.
type column struct {
	encode func() string
	decode func(string) error
}

var _ interface {
	sql.Scanner
	driver.Valuer
} = column{}

func (c column) Value() (driver.Value, error) { return c.encode(), nil }

func (c column) Scan(src any) error {
	text, ok := src.(string)
	if !ok {
		return fmt.Errorf("want text, have %T", src)
	}
	return c.decode(text)
}

func timeColumn(t *time.Time) column {
	return column{
		encode: func() string { return t.UTC().Format("2006-01-02T15:04:05.000Z") },
		decode: func(s string) (err error) { *t, err = time.Parse(time.RFC3339, s); return err },
	}
}

func hashColumn(h *memory.Hash) column {
	return column{
		encode: func() string {
			if h.IsZero() {
				return ""
			}
			return h.String()
		},
		decode: func(s string) error {
			if s == "" {
				return nil
			}
			return h.UnmarshalText([]byte(s))
		},
	}
}

// scopesColumn spells equal sets alike, so that they compare equal in SQL.
func scopesColumn(scopes *[]string) column {
	return column{
		encode: func() string {
			if len(*scopes) == 0 {
				return ""
			}
			text, _ := json.Marshal(slices.Compact(slices.Sorted(slices.Values(*scopes))))
			return string(text)
		},
		decode: func(s string) error {
			if *scopes = []string{}; s == "" {
				return nil
			}
			return json.Unmarshal([]byte(s), scopes)
		},
	}
}

// readable makes text that every SQL tool shows whole: valid UTF-8, with NUL as
// its visible symbol.
func readable(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\u2400")
}
