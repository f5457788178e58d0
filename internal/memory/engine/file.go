package engine

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/google/uuid"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/curate"
	"github.com/lore/lore/internal/memory/store"
)

// A FileEntry is one entry of a worktree's knowledge file.
type FileEntry struct {
	ID string
	memory.Statement
}

// Identity returns the entry's id. One without a marker is known by its wording.
func (f FileEntry) Identity() string {
	if f.ID != "" {
		return f.ID
	}
	return uuid.NewSHA1(uuid.NameSpaceURL, []byte("lore:entry:"+gistOf(redacted(f.Statement)))).String()
}

// wording hashes a statement as a file holds it, on one line.
func wording(s memory.Statement) memory.Hash {
	return memory.HashOf(string(s.Category), memory.OneLine(s.Title), memory.OneLine(s.Content))
}

// FileChanges are what a knowledge file needs to agree with the store.
type FileChanges struct {
	Put    []FileEntry
	Remove []string // identities
}

// MergeFile takes in what changed in the actor's knowledge file since it was last
// merged, and returns what the file lacks: the facts learned in this worktree,
// and the removal of erased ones. Call FileWritten once those are made.
//
// An entry that disappears retires its fact only if the file was all that Lore
// knew it from, and never when the whole file is missing or empty.
func (e *Engine) MergeFile(ctx context.Context, a Actor, entries []FileEntry) (changes FileChanges, err error) {
	err = e.write(ctx, a, func(ctx context.Context, tx *store.Tx, a Actor) error {
		m, err := beginMerge(ctx, tx, a, entries)
		if err != nil {
			return err
		}
		for _, entry := range entries {
			if err := m.take(ctx, entry); err != nil {
				return err
			}
		}
		if err := m.settleAbsent(ctx, len(entries) > 0); err != nil {
			return err
		}
		changes = m.changes
		return tx.PutFileEntries(ctx, a.Project.ID, a.Dir, m.base)
	})
	return changes, err
}

// FileWritten notes that changes from MergeFile are now in the file.
func (e *Engine) FileWritten(ctx context.Context, a Actor, changes FileChanges) error {
	return e.write(ctx, a, func(ctx context.Context, tx *store.Tx, a Actor) error {
		base, err := tx.FileEntries(ctx, a.Reader(), a.Dir)
		if err != nil {
			return err
		}
		for _, id := range changes.Remove {
			delete(base, id)
		}
		for _, entry := range changes.Put {
			base[entry.ID] = wording(entry.Statement)
		}
		return tx.PutFileEntries(ctx, a.Project.ID, a.Dir, base)
	})
}

type merge struct {
	tx      *store.Tx
	actor   Actor
	base    map[string]memory.Hash // the file as last merged
	live    map[string]memory.Fact // the facts that a file may hold
	present map[string]bool
	changes FileChanges
}

func beginMerge(ctx context.Context, tx *store.Tx, a Actor, entries []FileEntry) (*merge, error) {
	// A file is for everyone, so it is merged with what a reader with no rights sees.
	public := memory.Reader{Project: a.Project.ID}
	base, err := tx.FileEntries(ctx, public, a.Dir)
	if err != nil {
		return nil, err
	}
	ids := slices.Collect(maps.Keys(base))
	for _, entry := range entries {
		ids = append(ids, entry.Identity())
	}
	facts, err := tx.FileFacts(ctx, public, a.Dir, ids)
	m := &merge{tx: tx, actor: a, base: base, live: map[string]memory.Fact{}, present: map[string]bool{}}
	for _, f := range facts {
		m.live[f.ID] = f
	}
	return m, err
}

// take merges one entry that is in the file.
func (m *merge) take(ctx context.Context, entry FileEntry) error {
	id := entry.Identity()
	if m.present[id] {
		return nil
	}
	m.present[id] = true
	s := redacted(entry.Statement)
	before, synced := m.base[id]
	fact, known := m.live[id]
	if !known {
		return m.takeNew(ctx, id, s)
	}
	switch m.base[id] = wording(s); {
	case wording(over(s, fact.Statement)) == wording(fact.Statement):
	case synced && before == wording(s): // only the fact has changed
		if fact.Dir == m.actor.Dir {
			m.changes.Put = append(m.changes.Put, FileEntry{id, fact.Statement})
		}
	default:
		// A title that only repeated the old words would now contradict the new ones.
		if s.Title == fact.Title && fact.Text() == fact.Content && s.Text() != s.Content {
			s.Title = curate.Describe(s.Content).Title
			m.changes.Put = append(m.changes.Put, FileEntry{id, s})
		}
		return m.store(ctx, id, s)
	}
	return nil
}

// takeNew merges an entry whose id no live fact has.
func (m *merge) takeNew(ctx context.Context, id string, s memory.Statement) error {
	project := m.actor.Project.ID
	d := newDraft(s).from(memory.Event{ProjectID: project, Trust: memory.Normal}, "")
	if rival, err := m.tx.Incumbent(ctx, d.Fact); err == nil && string(rival.Value) == string(d.Value) {
		m.base[id] = wording(s) // another fact says the same
		return nil
	} else if err != nil && !errors.Is(err, memory.ErrNotFound) {
		return err
	}
	for _, tombstone := range []memory.Hash{memory.IDTombstone(id), memory.GistTombstone(d.Gist)} {
		if buried, err := m.tx.Buried(ctx, project, tombstone, 0); err != nil || buried {
			// It is removed once. If a person puts it back, it stays there unread.
			if _, synced := m.base[id]; synced {
				m.changes.Remove = append(m.changes.Remove, id)
			}
			return err
		}
	}
	m.base[id] = wording(s)
	return m.store(ctx, id, s)
}

func (m *merge) store(ctx context.Context, id string, s memory.Statement) error {
	d, err := newDraft(over(s, curate.Describe(s.Content))).stated(ctx, m.tx, m.actor, memory.Event{Kind: memory.Edit}, memory.FromFile)
	if err != nil {
		return err
	}
	d.ID, d.Dir = id, "" // it is in the file already, and goes to no other
	if rival, err := m.tx.Incumbent(ctx, d.Fact); err == nil && rival.ID != id {
		d.Key = id // another entry has its key, and a file may hold both
	}
	_, err = d.add(ctx, m.tx)
	return err
}

// settleAbsent deals with the facts that are not in the file.
func (m *merge) settleAbsent(ctx context.Context, mayRetire bool) error {
	for id := range m.base {
		if _, known := m.live[id]; !known && !m.present[id] {
			delete(m.base, id)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(m.live)) {
		fact := m.live[id]
		switch _, synced := m.base[id]; {
		case m.present[id]:
		case !synced && fact.Dir == m.actor.Dir:
			m.changes.Put = append(m.changes.Put, FileEntry{id, fact.Statement})
		case synced && fact.Reason == memory.FromFile:
			if delete(m.base, id); mayRetire {
				_, err := notice(ctx, m.tx, m.actor, fact, "memory "+id+" was taken out of its file")
				if err := errors.Join(err, m.tx.End(ctx, fact, memory.Retired)); err != nil {
					return err
				}
			}
		}
	}
	return nil
}
