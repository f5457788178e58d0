package engine

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/lore/lore/internal/memory/store"
)

// OfferFile notes entries that are about to be written to the actor's knowledge file.
// Their facts may change before the file is merged again, and Lore's own words would
// then pass for a person's edit, which wins.
func (e *Engine) OfferFile(ctx context.Context, a Actor, entries []FileEntry) error {
	if len(entries) == 0 {
		return nil
	}
	return e.write(ctx, a, func(ctx context.Context, tx *store.Tx, a Actor) error {
		offers, err := tx.FileOffers(ctx, a.Reader())
		if err != nil {
			return err
		}
		for _, entry := range entries {
			if id, hash := entry.Identity(), wording(redacted(entry.Statement)); !slices.Contains(offers[id], hash) {
				offers[id] = append(offers[id], hash)
			}
		}
		return tx.PutFileOffers(ctx, a.Reader(), offers)
	})
}

// acceptOffers makes the offered entries that have reached the file part of its base.
func (m *merge) acceptOffers(ctx context.Context, entries []listing) error {
	offers, err := m.tx.FileOffers(ctx, m.actor.Reader())
	if err != nil || len(offers) == 0 {
		return err
	}
	m.Base.Entries = maps.Clone(m.Base.Entries)
	for _, first := range entries {
		for _, e := range append([]listing{first}, first.copies...) {
			if slices.Contains(offers[e.id], e.hash) {
				base := m.Base.Entries[e.id]
				base.Fact, base.Hash, base.State = cmp.Or(base.Fact, e.id), e.hash, store.Held
				m.Base.Entries[e.id] = base
				delete(offers, e.id)
			}
		}
	}
	return m.tx.PutFileOffers(ctx, m.actor.Reader(), offers)
}
