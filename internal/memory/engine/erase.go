package engine

import (
	"context"

	"github.com/lore/lore/internal/memory/store"
)

// Erase runs an erasure in a project and returns what went. The caller follows
// one or more of them with Store.Scrub, which takes the text out of the files.
func (e *Engine) Erase(ctx context.Context, project string, erase func(context.Context, *store.Erasure) error) (gone store.Counts, err error) {
	err = e.Store.Write(ctx, func(ctx context.Context, tx *store.Tx) error {
		erasure, err := tx.Erase(ctx, project)
		if err != nil {
			return err
		}
		err = erase(ctx, erasure)
		gone = erasure.Counts
		return err
	})
	return gone, err
}
