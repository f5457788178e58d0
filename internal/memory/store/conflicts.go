package store

import (
	"context"

	"github.com/lore/lore/internal/memory"
)

const (
	conflictColumns = `c.id, c.project_id, c.fact_id, f.entity, f.predicate, c.strategy, c.scopes, c.note, c.created_at, c.winner, c.resolved_by, c.resolved_at,
		f.value, f.content, f.agent, f.source_id, f.seq, c.value, c.content, c.agent, c.event_id, c.seq`
	// While a conflict is open, its incumbent is whichever version is live.
	fromConflicts = `FROM conflicts c CROSS JOIN facts f ON f.id = c.fact_id AND f.project_id = c.project_id
		AND CASE WHEN c.winner = '' THEN f.status = 'live' AND (f.worktree = '' OR f.version = c.met) ELSE f.version = c.met END WHERE `
)

func conflictFields(c *memory.Conflict) []any {
	fields := []any{&c.ID, &c.ProjectID, &c.FactID, &c.Entity, &c.Predicate, (*string)(&c.Strategy), scopesColumn(&c.Scopes), &c.Note, timeColumn(&c.CreatedAt),
		(*string)(&c.Winner), &c.ResolvedBy, timeColumn(&c.ResolvedAt)}
	for _, s := range []*memory.Side{&c.Incumbent, &c.Challenger} {
		fields = append(fields, rawColumn(&s.Value), &s.Content, &s.Agent, &s.EventID, &s.Seq)
	}
	return fields
}

// Dispute holds a claim against a live fact. If an open conflict already holds the
// same value, the claim's event only joins it.
func (tx *Tx) Dispute(ctx context.Context, live, challenger memory.Fact, strategy memory.Strategy) error {
	if err := tx.link(ctx, live.ProjectID, live.ID, 0, challenger.SourceID); err != nil {
		return err
	}
	return tx.exec(ctx, `
		INSERT INTO conflicts (id, project_id, fact_id, met, strategy, scopes, value, value_hash, content, agent, event_id, seq, created_at, note, winner, resolved_by, resolved_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, '', '', '', '') ON CONFLICT DO NOTHING`,
		memory.NewID(), live.ProjectID, live.ID, live.Version, string(strategy), scopesColumn(&live.Scopes), string(challenger.Value), memory.HashOf(string(challenger.Value)).String(),
		challenger.Content, challenger.Agent, challenger.SourceID, challenger.Seq, timeColumn(&tx.now))
}

// CloseConflict stores how a conflict ended, against the version that was live then.
func (tx *Tx) CloseConflict(ctx context.Context, c memory.Conflict, met int) error {
	return tx.exec(ctx, `UPDATE conflicts SET met = $3, winner = $4, resolved_by = $5, note = $6, resolved_at = $7 WHERE project_id = $1 AND id = $2`,
		c.ProjectID, c.ID, met, string(c.Winner), c.ResolvedBy, c.Note, timeColumn(&tx.now))
}

// NoteConflict says why an open conflict is left to a person.
func (tx *Tx) NoteConflict(ctx context.Context, c memory.Conflict, note string) error {
	return tx.exec(ctx, `UPDATE conflicts SET note = $3 WHERE project_id = $1 AND id = $2 AND winner = ''`, c.ProjectID, c.ID, note)
}

// A ConflictFilter narrows a list of conflicts.
type ConflictFilter struct {
	Open, Resolved bool // neither or both are all
	FactID         string
	// Unjudged keeps to the open ones that the worker model has yet to be asked about.
	Unjudged bool
}

// Conflicts lists conflicts, the oldest first.
func (v View) Conflicts(ctx context.Context, r memory.Reader, f ConflictFilter, p Paging) (Page[memory.Conflict], error) {
	var a args
	rest := fromConflicts + a.seesShared(r, "c") + a.and("c.fact_id", f.FactID)
	switch {
	case f.Unjudged:
		rest += ` AND c.winner = '' AND c.strategy = 'llm' AND c.note = ''`
	case f.Open && !f.Resolved:
		rest += ` AND c.winner = ''`
	case f.Resolved && !f.Open:
		rest += ` AND c.winner <> ''`
	}
	return page(ctx, v, conflictFields, conflictColumns, rest, a, order[int64]{by: "c.seq"}, p)
}

// Conflict returns the conflict whose id starts with prefix.
func (v View) Conflict(ctx context.Context, r memory.Reader, prefix string) (memory.Conflict, error) {
	var a args
	text := `SELECT ` + conflictColumns + ` ` + fromConflicts + a.startsWith("c.id", prefix) + ` AND ` + a.seesShared(r, "c") + ` LIMIT 2`
	return one(ctx, v, conflictFields, text, a...)
}
