package store

import (
	"cmp"
	"context"
	"slices"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/recall"
	"github.com/lore/lore/internal/memory/store/lexicon"
	"github.com/lore/lore/internal/memory/store/matrix"
)

// A Search is a search of facts.
type Search struct {
	Terms []string
	// Also, if not empty, are terms of which a fact must hold one too.
	Also []string
	// Probe, unless it is nil, also finds facts by their meaning.
	Probe *memory.Probe
	// Former searches the words of the version that each fact has replaced.
	Former bool
	Limit  int // 0 for none
}

// A factHit is a row of facts that was found.
type factHit struct {
	row               int64
	score, similarity float64
	start             int
}

// SearchFacts searches live facts, whatever session they came from, and returns the best
// first, with their scores.
//
// The predicate chooses the audiences that the index ranks, and is applied again
// when the winners are loaded.
func (v View) SearchFacts(ctx context.Context, r memory.Reader, s Search, f FactFilter) ([]memory.Fact, error) {
	q := lexicon.Query{Terms: s.Terms, Also: s.Also}
	switch f {
	case FactFilter{}:
		q.Limit = s.Limit
	case FactFilter{Fresh: true}:
		q.Limit = 4 * s.Limit // few have faded
	}
	var hits []factHit
	for _, own := range eachProject(r) {
		found, err := v.rankFacts(ctx, own, s, q)
		if err != nil {
			return nil, err
		}
		hits = append(hits, found...)
	}
	slices.SortStableFunc(hits, func(a, b factHit) int { return cmp.Compare(b.score, a.score) })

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

// rankFacts adds what each fact has of the words to what it has of the meaning.
func (v View) rankFacts(ctx context.Context, r memory.Reader, s Search, q lexicon.Query) (hits []factHit, err error) {
	var near []matrix.Near
	if s.Probe != nil {
		near, err = v.nearest(ctx, r.Project, Facts, s.Probe, recall.Slight, cmp.Or(s.Limit, nearTexts), gate{where: func(a *args) string {
			return a.seesFact(r) + ` AND f.status = 'live' AND f.revision <= (SELECT shown FROM embeddings WHERE project_id = ` + a.add(r.Project) + ` AND model = ` + a.add(s.Probe.Model) + `)`
		}})
	}
	place := map[int64]int{}
	for i, n := range near {
		similarity := s.Probe.Similarity(n.Cosine)
		hits, place[n.Ref] = append(hits, factHit{n.Ref, recall.Blend * similarity, similarity, n.Start}), i
	}
	if err != nil || len(q.Terms) == 0 {
		return hits, err
	}
	worded, err := v.rank(ctx, r, q, s.Former)
	for _, hit := range worded {
		if i, ok := place[hit.Row]; ok {
			hits[i].score += hit.Score
		} else {
			hits = append(hits, factHit{row: hit.Row, score: hit.Score})
		}
	}
	return hits, err
}

func (v View) factsAt(ctx context.Context, r memory.Reader, f FactFilter, hits []factHit) (facts []memory.Fact, err error) {
	nums := make([]int64, len(hits))
	for i, hit := range hits {
		nums[i] = hit.row
	}
	var a args
	found, err := byNum(ctx, v, factFields, `SELECT `+factColumns+`, f.num FROM facts f NOT INDEXED WHERE `+among(&a, "f.num", nums)+` AND +`+a.seesFact(r)+f.where(&a), &a)
	for _, hit := range hits {
		if fact, ok := found[hit.row]; ok {
			fact.Score, fact.Similarity, fact.Start = hit.score, hit.similarity, hit.start
			facts = append(facts, fact)
		}
	}
	return facts, err
}
