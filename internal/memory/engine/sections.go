package engine

import (
	"context"
	"slices"
	"sync"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/recall"
	"github.com/lore/lore/internal/memory/store"
	"github.com/lore/lore/internal/model/embed"
	"github.com/lore/lore/internal/source/latmd"
)

// Sections returns the lat.md folder of the actor's worktree as it is now. It is empty
// for a caller from elsewhere, who must not read this machine's files.
func (e *Engine) Sections(a Actor) *latmd.Index {
	if !a.Local || a.Dir == "" || !e.knows(a) {
		return new(latmd.Index)
	}
	index := e.library.Index(a.Dir)
	if _, sections := index.Count(); sections > 0 {
		e.shelved.note(a.Project.ID, index)
	}
	return index
}

// shelved holds the lat.md folder that each project read last, for its sections to be embedded.
type shelved struct {
	mu      sync.Mutex
	folders map[string]*folder
}

type folder struct {
	index *latmd.Index
	model string // that has embedded all of it
}

func (s *shelved) note(project string, index *latmd.Index) {
	const maxFolders = 64
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.folders == nil || len(s.folders) > maxFolders {
		s.folders = map[string]*folder{}
	}
	if f := s.folders[project]; f == nil || f.index != index {
		s.folders[project] = &folder{index: index}
	}
}

// unembedded returns nil if there is nothing to do. Only the holder of the work of
// embedding uses a folder's model.
func (s *shelved) unembedded(project, model string) *folder {
	s.mu.Lock()
	defer s.mu.Unlock()
	if f := s.folders[project]; f != nil && f.model != model {
		return f
	}
	return nil
}

// embedSections does one batch of a folder. The vectors of sections that it lacks are
// kept for other branches, until they are the greater part.
func (e *Engine) embedSections(ctx context.Context, spec embed.Spec, at store.Embedding, f *folder) error {
	const pieces, spare = 4, 1000
	stored, err := e.Store.EmbeddedSections(ctx, at.Project, at.Model)
	if err != nil {
		return err
	}
	slices.Sort(stored)
	var texts []store.Text
	for ref, s := range f.index.All() {
		if _, has := slices.BinarySearch(stored, ref); !has && len(texts) < batchTexts {
			texts = append(texts, store.Text{Ref: ref, Text: s.Text})
		}
	}
	passages, _, err := e.embedTexts(ctx, spec, texts, pieces)
	if err != nil {
		return err
	} else if len(passages) > 0 {
		return e.storeVectors(ctx, at, store.Sections, passages)
	}
	f.model = at.Model
	if _, sections := f.index.Count(); len(stored) < 2*sections+spare {
		return nil
	}
	stale := slices.DeleteFunc(stored, f.index.Has)
	return e.Store.Write(ctx, at.Project, func(ctx context.Context, tx *store.Tx) error { return tx.DropSections(ctx, at.Project, stale) })
}

// searchSections ranks a folder's sections as facts are ranked.
func (e *Engine) searchSections(ctx context.Context, project string, index *latmd.Index, q recall.Query, p *memory.Probe, limit int) (found []recall.Result, err error) {
	place := map[int64]int{}
	match := func(s latmd.Section) *recall.Match {
		if _, listed := place[s.Ref]; !listed {
			place[s.Ref], found = len(found), append(found, recall.OfSection(s.ID, s.Text, s.Time))
		}
		return &found[place[s.Ref]].Match
	}
	for _, hit := range index.Search(q.Any, limit) {
		*match(hit.Section) = recall.Match{Words: hit.Score, Score: hit.Score}
	}
	if _, sections := index.Count(); p == nil || sections == 0 {
		return found, nil
	}
	near, err := e.Store.NearSections(ctx, project, p, recall.Related, max(limit, DefaultLimit), index.Has)
	for _, n := range near {
		m := match(index.At(n.Ref))
		m.Similarity, m.Start = p.Similarity(n.Cosine), n.Start
		m.Score += recall.Blend * m.Similarity
	}
	return found, err
}
