package store

import (
	"context"
	"errors"
	"strconv"
	"sync"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/store/lexicon"
)

// A followed index is brought up to date by whoever searches it. It can answer for
// the revisions from base on, for as long as the project counts no loss.
type followed struct {
	sync.RWMutex
	index                  *lexicon.Index // nil until it is built
	base, revision, losses int64
}

func (v View) rank(ctx context.Context, r memory.Reader, q lexicon.Query, former bool) ([]lexicon.Hit, error) {
	if v.indexes == nil {
		return nil, errors.New("facts cannot be searched inside a write")
	}
	now, err := v.Revision(ctx, r)
	if err != nil || now.Project == 0 {
		return nil, err
	}
	if q.Audiences, err = v.factAudiences(ctx, r); err != nil {
		return nil, err
	}
	if q.Hidden, err = v.hiddenRevisions(ctx, r); err != nil {
		return nil, err
	}
	q.Revision, q.Worktree = now.Project, r.Dir
	f := v.indexes.lexicons.of([3]string{r.Project, strconv.FormatBool(former)})
	f.RLock()
	if f.index != nil && f.losses == now.Losses && f.base <= now.Project && now.Project <= f.revision {
		defer f.RUnlock()
		return f.index.Search(q), nil
	}
	f.RUnlock()

	// The connection is always taken before the lock, so neither waits for the other.
	var hits []lexicon.Hit
	err = v.Snapshot(ctx, func(ctx context.Context, v View) error {
		if now, err = v.Revision(ctx, r); err != nil {
			return err
		}
		f.Lock()
		defer f.Unlock()
		index, err := f.at(ctx, v, r.Project, now, former)
		if q.Revision = now.Project; err == nil {
			hits = index.Search(q)
		}
		return err
	})
	return hits, err
}

// formerTerms are those of the version that f replaced, if it had the same readers.
const formerTerms = `coalesce((SELECT o.terms FROM facts o WHERE o.id = f.id AND o.project_id = f.project_id AND o.version < f.version AND o.status = 'superseded'
	AND o.trust = 'normal' AND o.scopes = f.scopes AND o.worktree IN ('', f.worktree) ORDER BY o.version DESC LIMIT 1), '')`

// at returns an index that can answer for a snapshot.
func (f *followed) at(ctx context.Context, v View, project string, now memory.Revision, former bool) (*lexicon.Index, error) {
	terms, first := `f.terms`, 1
	if former {
		terms, first = formerTerms, 2
	}
	load := func(index *lexicon.Index, statuses string, after int64) error {
		return each(ctx, v, func(d *lexicon.Version) []any {
			return []any{&d.Row, &d.ID, &d.Revision, &d.Audience, &d.Worktree, &d.Terms}
		}, index.Add, `
			SELECT f.num, f.id, f.revision, `+audienceOf("f")+`, f.worktree, `+terms+` FROM facts f
			WHERE f.project_id = $1 AND f.revision > $2 AND f.status IN (`+statuses+`) AND f.version >= $3 ORDER BY f.revision`, tenant(project), after, first)
	}
	overtaken := f.index != nil && (now.Losses < f.losses || now.Project < f.base)
	if f.index != nil && !overtaken && now.Losses == f.losses && !f.index.Bloated() {
		index := f.index
		if err := load(index, `'live', 'superseded'`, f.revision); err != nil {
			f.index = nil
			return nil, err
		}
		f.revision = max(f.revision, now.Project)
		return index, nil
	}
	index := new(lexicon.Index)
	err := load(index, `'live'`, 0)
	if err == nil && !overtaken {
		f.index, f.base, f.revision, f.losses = index, now.Project, now.Project, now.Losses
	}
	return index, err
}
