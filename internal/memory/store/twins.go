package store

import (
	"context"

	"github.com/lore/lore/internal/memory"
)

// FactVectors returns, by id, the vector of the start of each of the facts that has one.
func (v View) FactVectors(ctx context.Context, project, model string, facts []memory.Fact) (map[string]memory.Vector, error) {
	type row struct {
		id   string
		code []byte
	}
	ids, vectors := make([]string, len(facts)), map[string]memory.Vector{}
	for i, f := range facts {
		ids[i] = f.ID
	}
	a := args{tenant(project), model}
	text := `SELECT f.id, x.code FROM facts f CROSS JOIN vectors x INDEXED BY vectors_by_ref ON x.ref = f.num
		WHERE ` + among(&a, "f.id", ids) + ` AND +f.project_id = $1 AND f.status = 'live' AND f.worktree = ''
		AND x.source = 'facts' AND +x.model = $2 AND x.start = 0`
	return vectors, each(ctx, v, func(r *row) []any { return []any{&r.id, &r.code} }, func(r row) { vectors[r.id] = vectorOf(r.code) }, text, a...)
}

// Sighted is a person's message in which the curator saw something, and the key of that.
type Sighted struct {
	Key, Text  string
	Similarity float64
}

// SightedNear returns those before a seq that are most like a probe, down to some similarity.
func (v View) SightedNear(ctx context.Context, project string, p *memory.Probe, similarity float64, before int64) (found []Sighted, err error) {
	const few = 5
	near, err := v.nearest(ctx, project, Events, p, similarity, few, gate{where: func(a *args) string {
		return `e.origin = 'person' AND e.seq < ` + a.add(before) + ` AND EXISTS (SELECT 1 FROM sightings s WHERE s.event_id = e.id AND +s.project_id = ` + a.add(tenant(project)) + `)`
	}})
	for i := 0; err == nil && i < len(near); i++ {
		err = each(ctx, v, func(s *Sighted) []any { return []any{&s.Key, &s.Text} }, func(s Sighted) { found = append(found, Sighted{s.Key, s.Text, p.Similarity(near[i].Cosine)}) },
			`SELECT s.key, e.text FROM events e CROSS JOIN sightings s ON s.event_id = e.id WHERE e.num = $2 AND +s.project_id = $1 ORDER BY s.key`, tenant(project), near[i].Ref)
	}
	return found, err
}
