package client

import "iter"

// Paging chooses one page of a list. The zero Paging is the first 50 items.
type Paging struct {
	Limit  int    `query:"limit" minimum:"1" maximum:"200" default:"50"`
	Cursor string `query:"cursor" pattern:"^[A-Za-z0-9_-]+$" doc:"The next_cursor of the page before."`
}

// More says whether a list goes on after a page.
type More struct {
	HasMore    bool   `json:"has_more"`
	NextCursor string `json:"next_cursor" doc:"Empty on the last page."`
}

// all yields the items of every page from p on. An error is the last thing yielded.
func all[T any](p Paging, page func(Paging) ([]T, More, error)) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for p := p; ; {
			items, more, err := page(p)
			if err != nil {
				yield(*new(T), err)
				return
			}
			for _, item := range items {
				if !yield(item, nil) {
					return
				}
			}
			if p.Cursor = more.NextCursor; !more.HasMore {
				return
			}
		}
	}
}

// Collect gathers what one of the All methods yields, up to limit items, or all
// of them if limit is 0. The slice is never nil.
func Collect[T any](items iter.Seq2[T, error], limit int) ([]T, error) {
	list := []T{}
	for item, err := range items {
		if err != nil {
			return list, err
		}
		if list = append(list, item); len(list) == limit {
			break
		}
	}
	return list, nil
}
