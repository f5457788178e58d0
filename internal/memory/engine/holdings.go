package engine

import (
	"context"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/store"
)

// A key is what an event is recognised by within a conversation. A result goes by its
// call, because clients add to and trim the output that they send.
type key uint64

func keyOfPrint(p store.Print) key {
	if p.Kind == memory.ToolResult && p.CallID != "" {
		p.Hash = memory.HashOf("result", p.CallID)
	}
	return key(binary.LittleEndian.Uint64(p.Hash[:]))
}

func printOf(e memory.Event) store.Print {
	return store.Print{Kind: e.Kind, CallID: e.CallID, Hash: e.Hash()}
}

// holdings count a conversation's events, so that a person's second "yes" is new
// to a log that has one.
type holdings struct {
	counts map[key]struct{ stored, read int32 }
	seq    int64 // up to which the log is counted

	// shared are those of another session that opens alike: the one that this was
	// forked from, or itself, recorded without an id. It is emptied where they part.
	shared map[key]int32
	// erased are the calls whose results must not come back either.
	erased map[string]bool
}

func newHoldings() holdings {
	return holdings{counts: map[key]struct{ stored, read int32 }{}, erased: map[string]bool{}}
}

func (h *holdings) hold(k key) { h.add(k, 1) }

func (h *holdings) add(k key, stored int32) {
	count := h.counts[k]
	count.stored += stored
	h.counts[k] = count
}

// commit counts what a transaction found and added.
func (h *holdings) commit(seq int64, found map[key]int32, added []memory.Event) {
	for k, n := range found {
		h.add(k, n)
	}
	for _, event := range added {
		h.hold(keyOfPrint(printOf(event)))
		seq = event.Seq
	}
	h.seq = seq
}

// A candidate is an event that the log lacked when it was last counted.
type candidate struct {
	memory.Event
	hash memory.Hash
	key  key
	// lacking is how many such events the log needs in order to have this one.
	lacking int32
}

func (imp *Import) candidates(ctx context.Context) (candidates []candidate, err error) {
	h := &imp.holdings
	if h.shared == nil {
		if err := imp.findKin(ctx); err != nil {
			return nil, err
		}
	}
	for _, event := range imp.batch {
		p := printOf(event)
		k := keyOfPrint(p)
		if h.shared[k] > 0 {
			h.shared[k]--
			continue
		}
		if event.Origin == memory.FromPerson || event.Kind == memory.ToolCall {
			clear(h.shared)
		}
		count := h.counts[k]
		count.read++
		if h.counts[k] = count; count.read > count.stored {
			candidates = append(candidates, candidate{event, p.Hash, k, count.read - count.stored})
		}
	}
	return candidates, nil
}

// unburied returns the candidates that were neither erased nor stored by others.
func (imp *Import) unburied(ctx context.Context, v store.View, candidates []candidate, others map[key]int32) (fresh []memory.Event, err error) {
	hashes := make([]memory.Hash, len(candidates))
	for i, c := range candidates {
		hashes[i] = c.hash
	}
	buried, err := v.BuriedAmong(ctx, imp.run.ProjectID, hashes)
	for _, c := range candidates {
		erased := buried[c.hash] || imp.holdings.erased[c.CallID]
		if erased && c.CallID != "" {
			imp.holdings.erased[c.CallID] = true
		}
		if !erased && c.lacking > others[c.key] {
			fresh = append(fresh, c.Event)
		}
	}
	return fresh, err
}

// findKin goes by the first batch.
func (imp *Import) findKin(ctx context.Context) error {
	shared, s, reader := map[key]int32{}, imp.engine.Store, imp.actor.Reader()
	imp.holdings.shared = shared
	q, ok := opening(imp.batch, imp.run)
	if !ok {
		return nil
	}
	kin, err := s.Kin(ctx, reader, q)
	if errors.Is(err, memory.ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	if imp.run.ParentID == "" {
		imp.run.ParentID = kin
	}
	return s.FamilyPrints(ctx, reader, kin, imp.run.RootID, func(p store.Print) { shared[keyOfPrint(p)]++ })
}

// opening returns the query for the first exchange among a run's events.
func opening(events []memory.Event, run memory.Run) (store.KinQuery, bool) {
	ask := slices.IndexFunc(events, func(e memory.Event) bool { return e.Origin == memory.FromPerson })
	events = events[max(ask, 0):]
	reply := slices.IndexFunc(events, func(e memory.Event) bool { return e.Origin == memory.FromModel })
	if ask < 0 || reply < 0 {
		return store.KinQuery{}, false
	}
	return store.KinQuery{Ask: events[0], Reply: events[reply], Root: run.RootID}, true
}

// sessionsOf returns the roots of the sessions that may hold a recording's history
// already: its own, and an imported one that its client goes on with under no id, or
// under a new one. That one becomes the run's parent.
func sessionsOf(ctx context.Context, tx *store.Tx, a Actor, run memory.Run, events []memory.Event) ([]string, error) {
	q, ok := opening(events, run)
	if !ok || !q.Reply.Replayed || run.ParentID != "" {
		return []string{run.RootID}, nil
	}
	q.Imported = true
	kin, err := tx.Kin(ctx, a.Reader(), q)
	if errors.Is(err, memory.ErrNotFound) {
		return []string{run.RootID}, nil
	}
	if err == nil && a.Trust == memory.Normal { // a writer in quarantine must not keep anything from being imported
		err = tx.SetParent(ctx, run.ID, kin)
	}
	return []string{run.RootID, kin}, err
}
