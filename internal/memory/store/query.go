package store

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math"
	"strconv"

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

// and narrows a query to the rows whose column has a value, unless that is empty.
func (a *args) and(column, value string) string {
	if value == "" {
		return ""
	}
	return " AND " + column + " = " + a.add(value)
}

// among matches a column against any number of values, with one SQL text.
func among[T int64 | string](a *args, column string, values []T) string {
	list, _ := json.Marshal(append([]T{}, values...))
	element := "value"
	if _, numbers := any(values).([]int64); numbers {
		element = "CAST(value AS BIGINT)"
	}
	return column + " IN (SELECT " + element + " FROM json_each(" + a.add(string(list)) + "))"
}

// limit returns a LIMIT clause. Zero means no limit.
func (a *args) limit(n int) string {
	if n <= 0 {
		n = math.MaxInt32
	}
	return " LIMIT " + a.add(n)
}

// each runs a query, scans each row into the fields of a T, and passes that on.
func each[T any](ctx context.Context, v View, fields func(*T) []any, use func(T), text string, args ...any) error {
	var row, zero T
	scanned := false
	into := fields(&row)
	finish := func() {
		if scanned {
			restore(into)
			use(row)
		}
	}
	err := v.on.query(ctx, text, storable(args), func() []any {
		finish()
		row, scanned = zero, true
		return into
	})
	if err == nil {
		finish()
	}
	return err
}

// all returns the rows of a query.
func all[T any](ctx context.Context, v View, fields func(*T) []any, text string, args ...any) ([]T, error) {
	list := []T{}
	if err := each(ctx, v, fields, func(row T) { list = append(list, row) }, text, args...); err != nil {
		return nil, err
	}
	return list, nil
}

// one is all for a query that should match exactly one row. Watching ctx would cost
// more than such a lookup, so only a deadline is kept, and only by a server, which can hang.
func one[T any](ctx context.Context, v View, fields func(*T) []any, text string, args ...any) (row T, err error) {
	_, remote := v.dialect.(*postgres)
	if _, timed := ctx.Deadline(); !timed || !remote {
		ctx = context.WithoutCancel(ctx)
	}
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

// Paging asks for one page of a list.
type Paging struct {
	Cursor string // the Next of the page before, if there was one
	Limit  int
}

// A Page is part of a list. Next is empty if it is the last.
type Page[T any] struct {
	Items []T
	Next  string
}

// An order is a unique SQL expression of type K that a list is sorted by.
type order[K int64 | string] struct {
	by         string
	descending bool
}

// page runs SELECT columns rest, where rest ends in a WHERE clause, for one page.
func page[T any, K int64 | string](ctx context.Context, v View, fields func(*T) []any, columns, rest string, a args, o order[K], p Paging) (Page[T], error) {
	beyond, direction := " > ", ""
	if o.descending {
		beyond, direction = " < ", " DESC"
	}
	if p.Cursor != "" {
		last, err := ParseCursor[K](p.Cursor)
		if err != nil {
			return Page[T]{}, err
		}
		rest += " AND " + o.by + beyond + a.add(last)
	}
	type keyed struct {
		item T
		key  K
	}
	text := "SELECT " + columns + ", " + o.by + " " + rest + " ORDER BY " + o.by + direction + a.limit(p.Limit+1)
	rows, err := all(ctx, v, func(k *keyed) []any { return append(fields(&k.item), &k.key) }, text, a...)
	found := Page[T]{Items: []T{}}
	for _, row := range rows[:min(len(rows), p.Limit)] {
		found.Items = append(found.Items, row.item)
	}
	if len(rows) > p.Limit {
		found.Next = Cursor(rows[p.Limit-1].key)
	}
	return found, err
}

// Cursor returns the cursor for a place in a list.
func Cursor[K int64 | string](key K) string {
	text, _ := json.Marshal([1]K{key})
	return base64.RawURLEncoding.EncodeToString(text)
}

// ParseCursor returns the place that Cursor was given.
func ParseCursor[K int64 | string](cursor string) (key K, err error) {
	var keys []K
	if text, err := base64.RawURLEncoding.DecodeString(cursor); err != nil || json.Unmarshal(text, &keys) != nil || len(keys) != 1 {
		return key, memory.Refuse(memory.InvalidCursor, "the cursor is not one that this list gave as next_cursor")
	}
	return keys[0], nil
}
