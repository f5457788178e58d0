package store

import (
	"context"

	"github.com/lore/lore/internal/memory"
)

const factColumns = `f.id, f.version, f.key, f.category, f.title, f.content, f.project_id,
	(SELECT kind = 'personal' FROM projects WHERE id = f.project_id),
	f.agent, f.run_id, f.dir, f.source_id, f.seq, f.last_seq, f.reason, f.trust, f.scopes, f.created_at`

func factFields(f *memory.Fact) []any {
	return []any{&f.ID, &f.Version, &f.Key, &f.Category, &f.Title, &f.Content, &f.ProjectID, &f.Personal,
		&f.Agent, &f.RunID, &f.Dir, &f.SourceID, &f.Seq, &f.LastSeq, &f.Reason, &f.Trust, scopesColumn(&f.Scopes), timeColumn(&f.CreatedAt)}
}

// AddVersion makes f the live version of its id, under the given search terms,
// and fills in its version and time. The version before it is kept, superseded.
func (tx *Tx) AddVersion(ctx context.Context, f *memory.Fact, terms string) error {
	if err := tx.endVersion(ctx, f.ProjectID, f.ID, "superseded"); err != nil {
		return err
	}
	if err := tx.spellScopes(ctx, f.Scopes); err != nil {
		return err
	}
	revision, err := one(ctx, tx.View, value[int64], `UPDATE projects SET revision = revision + 1 WHERE id = $1 RETURNING revision`, f.ProjectID)
	if err != nil {
		return err
	}
	f.CreatedAt, f.LastSeq = tx.now, f.Seq
	num, err := one(ctx, tx.View, func(num *int64) []any { return []any{num, &f.Version} }, `
		INSERT INTO facts (project_id, id, version, status, key, category, title, content, agent, run_id, dir, source_id, seq, last_seq, reason, trust, scopes, revision, created_at)
		VALUES ($1, $2, (SELECT coalesce(max(version), 0) + 1 FROM facts WHERE id = $2 AND project_id = $1), 'live',
			$3, $4, $5, $6, $7, $8, $9, $10, $11, $11, $12, $13, $14, $15, $16)
		RETURNING num, version`,
		f.ProjectID, f.ID, f.Key, readable(string(f.Category)), readable(f.Title), readable(f.Content), f.Agent, f.RunID, f.Dir,
		f.SourceID, f.Seq, f.Reason, f.Trust, scopesColumn(&f.Scopes), revision, timeColumn(&f.CreatedAt))
	if err != nil {
		return err
	}
	if err := tx.exec(ctx, `INSERT INTO facts_search (rowid, terms) VALUES ($1, $2)`, num, terms); err != nil {
		return err
	}
	return tx.AddSource(ctx, *f, f.SourceID, f.Seq)
}

// AddSource notes one more event that states a fact.
func (tx *Tx) AddSource(ctx context.Context, f memory.Fact, eventID string, seq int64) error {
	err := tx.exec(ctx, `UPDATE facts SET last_seq = $3 WHERE project_id = $1 AND id = $2 AND status = 'live' AND last_seq < $3`, f.ProjectID, f.ID, seq)
	if err != nil {
		return err
	}
	return tx.exec(ctx, `INSERT INTO fact_sources VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`, f.ProjectID, f.ID, eventID)
}

// Retire takes a fact out of use and keeps its versions.
func (tx *Tx) Retire(ctx context.Context, f memory.Fact) error {
	if err := tx.endVersion(ctx, f.ProjectID, f.ID, "retired"); err != nil {
		return err
	}
	return tx.countLoss(ctx, f.ProjectID)
}

func (tx *Tx) endVersion(ctx context.Context, project, id, status string) error {
	ended, err := all(ctx, tx.View, value[int64], `UPDATE facts SET status = $3 WHERE project_id = $1 AND id = $2 AND status = 'live' RETURNING num`, project, id, status)
	if err != nil || len(ended) == 0 {
		return err
	}
	return tx.exec(ctx, `DELETE FROM facts_search WHERE rowid = $1`, ended[0])
}

// Incumbent returns the live fact that f would compete with: the one with its
// key, among its scopes and in its tier.
func (tx *Tx) Incumbent(ctx context.Context, f memory.Fact) (memory.Fact, error) {
	return one(ctx, tx.View, factFields, `SELECT `+factColumns+` FROM facts f
		WHERE f.project_id = $1 AND f.key = $2 AND f.scopes = $3 AND f.trust = $4 AND (f.trust = 'normal' OR f.agent = $5) AND f.status = 'live'`,
		f.ProjectID, f.Key, scopesColumn(&f.Scopes), f.Trust, f.Agent)
}

// A FactFilter narrows a list of live facts.
type FactFilter struct {
	After      memory.Revision // only what changed since
	RulesFirst bool
	Limit      int
}

// Facts lists live facts, the most recently stated first.
func (v View) Facts(ctx context.Context, r memory.Reader, f FactFilter) ([]memory.Fact, error) {
	var a args
	order := `f.last_seq DESC, f.num DESC`
	if f.RulesFirst {
		order = `f.category IN ('preference', 'decision') DESC, ` + order
	}
	text := `SELECT ` + factColumns + ` FROM facts f WHERE f.status = 'live' AND ` + a.seesFact(r) + ` AND (
		(f.project_id = ` + a.add(r.Project) + ` AND f.revision > ` + a.add(f.After.Project) + `) OR
		(f.project_id = ` + a.add(r.Personal) + ` AND f.revision > ` + a.add(f.After.Personal) + `))
		ORDER BY ` + order + a.limit(f.Limit)
	return all(ctx, v, factFields, text, a...)
}

// Fact returns the live fact whose id starts with prefix.
func (v View) Fact(ctx context.Context, r memory.Reader, prefix string) (memory.Fact, error) {
	var a args
	text := `SELECT ` + factColumns + ` FROM facts f WHERE f.status = 'live' AND ` + a.startsWith("f.id", prefix) + ` AND ` + a.seesFact(r) + ` LIMIT 2`
	return one(ctx, v, factFields, text, a...)
}

// Sources lists the events that state a fact, oldest first.
func (v View) Sources(ctx context.Context, r memory.Reader, f memory.Fact) ([]memory.Event, error) {
	var a args
	if f.ProjectID == r.Personal {
		r.Project = r.Personal
	}
	text := `SELECT ` + eventColumns + ` FROM fact_sources s CROSS JOIN events e ON e.id = s.event_id
		WHERE s.project_id = ` + a.add(f.ProjectID) + ` AND s.fact_id = ` + a.add(f.ID) + ` AND ` + a.seesText(r, "e") + ` ORDER BY e.seq`
	return all(ctx, v, eventFields, text, a...)
}
