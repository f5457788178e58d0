package engine

import (
	"context"
	"maps"
	"slices"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/store"
)

// A merge brings one file, its base and the memory together, in one transaction.
type merge struct {
	FileReading
	tx    *store.Tx
	actor Actor

	stored   store.FileBase // Base, before the offers were accepted
	dossiers map[string]*dossier
	twins    map[string]*dossier // the project-wide ones by sense; nil until needed
	next     map[string]store.BaseEntry
	present  map[string]bool
	heirs    map[string]string // of the facts that this merge has absorbed
	event    memory.Event      // logged with the first change
	changes  FileChanges
}

func (m *merge) run(ctx context.Context, entries []listing) error {
	if err := m.acceptOffers(ctx, entries); err != nil {
		return err
	}
	m.next = maps.Clone(m.Base.Entries)
	m.dossiers, m.present, m.heirs = map[string]*dossier{}, map[string]bool{}, map[string]string{}
	for _, e := range entries {
		m.present[e.id] = true
		for _, c := range e.copies {
			m.present[c.id] = true
		}
	}
	ids := slices.Collect(maps.Keys(m.present))
	for _, before := range m.Base.Entries {
		ids = append(ids, before.Fact)
	}
	if err := m.load(ctx, ids...); err != nil {
		return err
	}
	// No entry may stand in for a fact that has one of its own.
	for _, e := range entries {
		m.dossiers[e.id].claimed = m.dossiers[e.id].live != nil
	}
	for _, e := range entries {
		r, err := m.identify(ctx, e)
		if err != nil {
			return err
		}
		if r, err = m.fold(ctx, e, r); err != nil {
			return err
		}
		if err := m.take(ctx, e, r); err != nil {
			return err
		}
	}
	if err := m.settleAbsent(ctx); err != nil {
		return err
	}
	return m.finish(ctx)
}

// load reads the dossiers with the ids, afresh, and any missing ones of the facts
// that were learned in this worktree.
func (m *merge) load(ctx context.Context, ids ...string) error {
	versions, err := m.tx.FileFacts(ctx, m.actor.Reader(), ids)
	byID := map[string][]store.Revised{}
	for _, v := range versions {
		byID[v.ID] = append(byID[v.ID], v)
	}
	for _, id := range ids {
		m.dossiers[id] = dossierOf(id, m.actor.Dir, byID[id])
	}
	for id, versions := range byID {
		if m.dossiers[id] == nil {
			m.dossiers[id] = dossierOf(id, m.actor.Dir, versions)
		}
	}
	return err
}

func (m *merge) sorted() []*dossier {
	var dossiers []*dossier
	for _, id := range slices.Sorted(maps.Keys(m.dossiers)) {
		dossiers = append(dossiers, m.dossiers[id])
	}
	return dossiers
}

// log moves the log, as any change to a pack must. The event holds nothing of the
// file, whose words are not for every reader of the log.
func (m *merge) log(ctx context.Context) (err error) {
	if m.event.ID == "" {
		m.event, err = notice(ctx, m.tx, m.actor, memory.Fact{}, "a worktree's .lore.md was read")
	}
	return err
}

// finish withdraws what the file no longer holds, and stores the next base.
func (m *merge) finish(ctx context.Context) error {
	for _, r := range m.sorted() {
		if r.filed == nil || r.applies {
			continue
		}
		if err := m.withdraw(ctx, r); err != nil {
			return err
		}
		if r.live == nil {
			m.changes.Dropped++
		}
	}
	for id, e := range m.next {
		if e.Hides != m.Base.Entries[id].Hides {
			if err := m.log(ctx); err != nil {
				return err
			}
		}
	}
	m.changes.Base = store.FileBase{Mark: m.Mark, Entries: m.next}
	return m.tx.PutFileBase(ctx, m.actor.Reader(), m.stored, m.changes.Base)
}

func (m *merge) withdraw(ctx context.Context, r *dossier) error {
	if err := m.log(ctx); err != nil {
		return err
	}
	f := r.filed.Fact
	r.filed = nil
	return m.tx.Withdraw(ctx, f)
}

// put has the file hold a statement in an entry's place.
func (m *merge) put(e listing, r *dossier, s memory.Statement) {
	id := e.id
	if !e.marked {
		id, m.changes.Remove = r.id, append(m.changes.Remove, e.id)
	}
	m.changes.Put = append(m.changes.Put, FileEntry{id, s})
}
