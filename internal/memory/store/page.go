package store

import (
	"context"
	"encoding/base64"
	"encoding/json"

	"github.com/lore/lore/internal/memory"
)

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
	// Stopping a query costs its connection, so within a transaction it runs to its end.
	_, stoppable := v.on.(*pool)
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var last K
	found, bytes := Page[T]{Items: []T{}}, 0
	text := "SELECT " + columns + ", " + o.by + " " + rest + " ORDER BY " + o.by + direction + a.limit(p.Limit+1)
	err := each(ctx, v, func(k *keyed) []any { return append(fields(&k.item), &k.key) }, func(row keyed) {
		switch {
		case len(found.Items) == p.Limit:
			found.Next = Cursor(last)
		case stoppable && bytes >= maxPageBytes:
			found.Next = Cursor(last)
			stop()
		default:
			found.Items, last, bytes = append(found.Items, row.item), row.key, bytes+bulk(&row.item)
		}
	}, text, a...)
	if err != nil && found.Next == "" {
		return Page[T]{Items: []T{}}, err
	}
	return found, nil
}

// maxPageBytes ends a page early, since one item may have a megabyte.
const maxPageBytes = 8 << 20

// bulk is the size of the parts of an item that can be large.
func bulk(item any) int {
	switch it := item.(type) {
	case *memory.Event:
		return len(it.Text) + len(it.Payload)
	case *memory.Fact:
		return len(it.Content) + len(it.Value)
	case *memory.State:
		return len(it.Value)
	case *memory.Conflict:
		return len(it.Incumbent.Content) + len(it.Incumbent.Value) + len(it.Challenger.Content) + len(it.Challenger.Value)
	}
	return 0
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
