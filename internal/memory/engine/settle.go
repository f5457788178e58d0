package engine

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/curate"
	"github.com/lore/lore/internal/memory/store"
	"github.com/lore/lore/internal/memory/value"
)

// How sure a new fact is, by where it came from. Each later source halves the doubt.
const stated, inferred, proposed = 0.8, 0.5, 0.3

// peersOf returns the facts that a draft's wording is compared with: the latest of its
// own tier and scopes.
func peersOf(ctx context.Context, tx *store.Tx, d draft) ([]memory.Fact, error) {
	r := memory.Reader{Project: d.ProjectID, Agent: d.Agent, Dir: d.Dir, Scopes: d.Scopes}
	rules, err := tx.Latest(ctx, r, true, maxCandidates)
	if err != nil {
		return nil, err
	}
	records, err := tx.Latest(ctx, r, false, maxCandidates/4)
	return slices.DeleteFunc(append(rules, records...), func(f memory.Fact) bool { return f.Trust != d.Trust || !slices.Equal(f.Scopes, d.Scopes) }), err
}

// replaces reports whether the draft's words change a fact that has no key.
func (d draft) replaces(f memory.Fact) bool {
	return !f.Keyed() && curate.Replaces(d.Content, f.Content)
}

// settle is assert for what people say, which has no key to go by. A draft that restates
// a fact confirms it, and one that changes a rule takes its place. That costs
// milliseconds, which is why the statements of programs are only asserted.
func settle(ctx context.Context, tx *store.Tx, d draft) (memory.Fact, memory.Outcome, error) {
	switch live, err := tx.Incumbent(ctx, d.Fact); {
	case err == nil && d.Keyed() && !value.Equal(d.Value, live.Value):
		if late, err := loses(ctx, tx, d, live); late || err != nil {
			return live, memory.Unchanged, err
		}
		return assert(ctx, tx, d)
	case !errors.Is(err, memory.ErrNotFound):
		return assert(ctx, tx, d)
	}
	peers, err := peersOf(ctx, tx, d)
	if err != nil {
		return memory.Fact{}, "", err
	}
	var replaced []memory.Fact
	for _, peer := range peers {
		replaces := d.replaces(peer)
		if !replaces && curate.Restates(d.Content, peer.Content) {
			peer, err := restate(ctx, tx, peer, d)
			return peer, memory.Unchanged, err
		}
		if replaces || !peer.Keyed() && d.at.Before(peer.CreatedAt.Add(-time.Second)) && curate.Replaces(peer.Content, d.Content) {
			if late, err := loses(ctx, tx, d, peer); late || err != nil {
				return peer, memory.Unchanged, err
			}
		}
		// What the curator only inferred never overrules what was stated.
		if replaces && (d.Agent != Lore || peer.Agent == Lore) {
			replaced = append(replaced, peer)
		}
	}
	if len(replaced) == 0 {
		return assert(ctx, tx, d)
	}
	d.Reason += "; it changes an earlier rule"
	heir, err := replace(ctx, tx, replaced[0], d)
	for _, old := range replaced[1:] {
		err = errors.Join(err, tx.End(ctx, old, memory.Retired), tx.Adopt(ctx, heir, old))
	}
	return heir, memory.Superseded, err
}

// loses keeps a draft as an old version of a fact if that was stated after it, as happens
// when history is imported.
func loses(ctx context.Context, tx *store.Tx, d draft, live memory.Fact) (bool, error) {
	if at, err := tx.StatedAt(ctx, live); err != nil || !d.at.Before(at) {
		return false, err
	}
	d.ID, d.Reason = live.ID, d.Reason+", and changed since"
	return true, tx.AddLoser(ctx, d.Fact)
}
