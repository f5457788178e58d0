package store

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/store/lexicon"
)

// SearchFacts searches live facts, whatever session they came from, and fills in
// their scores. A phrase is taken as all of its terms.
//
// The predicate chooses the audiences that the index ranks, and is applied again
// when the winners are loaded.
func (v View) SearchFacts(ctx context.Context, r memory.Reader, s Search, f FactFilter) ([]memory.Fact, error) {
	if len(s.Terms) == 0 {
		return nil, nil
	}
	q := lexicon.Query{Terms: s.Terms, All: s.Need != AnyTerm, Also: s.Also}
	switch f {
	case FactFilter{}:
		q.Limit = s.Limit
	case FactFilter{Fresh: true}:
		q.Limit = 4 * s.Limit // few have faded
	}
	var hits []lexicon.Hit
	for _, own := range eachProject(r) {
		found, err := v.rank(ctx, own, q)
		if err != nil {
			return nil, err
		}
		hits = append(hits, found...)
	}
	slices.SortStableFunc(hits, func(a, b lexicon.Hit) int { return cmp.Compare(b.Score, a.Score) })

	var facts []memory.Fact
	limit := cmp.Or(s.Limit, len(hits))
	for size := limit; len(hits) > 0; size = max(size, 256) {
		chunk := hits[:min(size, len(hits))]
		hits = hits[len(chunk):]
		found, err := v.factsAt(ctx, r, f, chunk)
		if facts = append(facts, found...); err != nil || len(facts) >= limit {
			return facts[:min(len(facts), limit)], err
		}
	}
	return facts, nil
}

// eachProject returns a reader for the project, and one for the person's own.
func eachProject(r memory.Reader) []memory.Reader {
	own, personal := r, r
	own.Personal, personal.Project, personal.Personal, personal.Dir = "", r.Personal, "", ""
	if r.Personal == "" || r.Personal == r.Project {
		return []memory.Reader{own}
	}
	return []memory.Reader{own, personal}
}

func (v View) factsAt(ctx context.Context, r memory.Reader, f FactFilter, hits []lexicon.Hit) (facts []memory.Fact, err error) {
	type numbered struct {
		memory.Fact
		num int64
	}
	nums, found := make([]int64, len(hits)), make(map[int64]memory.Fact, len(hits))
	for i, hit := range hits {
		nums[i] = hit.Row
	}
	var a args
	text := `SELECT ` + factColumns + `, f.num FROM facts f NOT INDEXED WHERE ` + among(&a, "f.num", nums) + ` AND +` + a.seesFact(r) + f.where(&a)
	err = each(ctx, v, func(n *numbered) []any { return append(factFields(&n.Fact), &n.num) }, func(n numbered) { found[n.num] = n.Fact }, text, a...)
	for _, hit := range hits {
		if fact, ok := found[hit.Row]; ok {
			fact.Score = hit.Score
			facts = append(facts, fact)
		}
	}
	return facts, err
}

// lexicons holds the indexes of the projects that were searched last.
type lexicons struct {
	*lru.Cache[string, *followed]
}

func newLexicons() *lexicons {
	cache, _ := lru.New[string, *followed](64) // the size is valid
	return &lexicons{cache}
}

// A followed index is brought up to date by whoever searches it. It can answer for
// the revisions from base on, for as long as the project counts no loss.
type followed struct {
	sync.RWMutex
	index                  *lexicon.Index // nil until it is built
	base, revision, losses int64
}

func (v View) rank(ctx context.Context, r memory.Reader, q lexicon.Query) ([]lexicon.Hit, error) {
	if v.lexicons == nil {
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
	v.lexicons.ContainsOrAdd(r.Project, new(followed))
	f, ok := v.lexicons.Get(r.Project)
	if !ok {
		f = new(followed)
	}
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
		index, err := f.at(ctx, v, r.Project, now)
		if q.Revision = now.Project; err == nil {
			hits = index.Search(q)
		}
		return err
	})
	return hits, err
}

// at returns an index that can answer for a snapshot.
func (f *followed) at(ctx context.Context, v View, project string, now memory.Revision) (*lexicon.Index, error) {
	load := func(index *lexicon.Index, statuses string, after int64) error {
		return each(ctx, v, func(d *lexicon.Version) []any {
			return []any{&d.Row, &d.ID, &d.Revision, &d.Audience, &d.Worktree, &d.Terms}
		}, index.Add, `
			SELECT f.num, f.id, f.revision, `+audienceOf("f")+`, f.worktree, f.terms FROM facts f
			WHERE f.project_id = $1 AND f.revision > $2 AND f.status IN (`+statuses+`) ORDER BY f.revision`, tenant(project), after)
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
