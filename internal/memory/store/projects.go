package store

import (
	"context"

	"github.com/lore/lore/internal/memory"
)

const selectProjects = `SELECT p.id, p.name, p.kind, p.remote, p.path, p.last_seq, p.extracted_seq, p.indexed_seq, p.revision + p.losses, p.created_at FROM projects p `

func projectFields(p *memory.Project) []any {
	return []any{&p.ID, &p.Name, &p.Kind, &p.Remote, &p.Path, &p.LastSeq, &p.ExtractedSeq, &p.IndexedSeq, &p.Changes, timeColumn(&p.CreatedAt)}
}

// Projects lists every project, by name.
func (v View) Projects(ctx context.Context) ([]memory.Project, error) {
	return all(ctx, v, projectFields, selectProjects+`ORDER BY p.name, p.id`)
}

// Project returns the project with the given id.
func (v View) Project(ctx context.Context, id string) (memory.Project, error) {
	return one(ctx, v, projectFields, selectProjects+`WHERE p.id = $1`, id)
}

// ProjectByAlias returns the project that the alias points at.
func (v View) ProjectByAlias(ctx context.Context, alias string) (memory.Project, error) {
	return one(ctx, v, projectFields, selectProjects+`JOIN project_aliases a ON a.project_id = p.id WHERE a.alias = $1`, alias)
}

// PutProject stores a project and points the aliases at it. Of one that exists,
// only a missing remote or path is filled in.
func (tx *Tx) PutProject(ctx context.Context, p memory.Project, aliases []string) error {
	err := tx.exec(ctx, `
		INSERT INTO projects (id, name, kind, remote, path, created_at) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (id) DO UPDATE SET
			remote = coalesce(nullif(projects.remote, ''), excluded.remote),
			path = coalesce(nullif(projects.path, ''), excluded.path)
		WHERE (projects.remote = '' AND excluded.remote <> '') OR (projects.path = '' AND excluded.path <> '')`,
		p.ID, p.Name, p.Kind, p.Remote, p.Path, timeColumn(&tx.now))
	if err != nil {
		return err
	}
	for _, alias := range aliases {
		err := tx.exec(ctx, `
			INSERT INTO project_aliases VALUES ($1, $2)
			ON CONFLICT (alias) DO UPDATE SET project_id = $2 WHERE project_aliases.project_id <> $2`, alias, p.ID)
		if err != nil {
			return err
		}
	}
	return nil
}

// Revision returns how far the reader's knowledge has moved. Every request asks, and
// watching ctx would cost more than the two lookups that it could interrupt.
func (v View) Revision(ctx context.Context, r memory.Reader) (memory.Revision, error) {
	return one(context.WithoutCancel(ctx), v, func(rev *memory.Revision) []any { return []any{&rev.Project, &rev.Personal, &rev.Losses} }, `
		SELECT coalesce(own.revision, 0), coalesce(personal.revision, 0), coalesce(own.losses, 0) + coalesce(personal.losses, 0)
		FROM (SELECT 1) LEFT JOIN projects own ON own.id = $1 LEFT JOIN projects personal ON personal.id = $2`, r.Project, r.Personal)
}

// Admit returns an agent's tier, and adds the agent at the given one if it is new.
func (tx *Tx) Admit(ctx context.Context, project, agent string, trust memory.Trust) (memory.Trust, error) {
	if err := tx.exec(ctx, `INSERT INTO agents VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`, project, agent, trust, timeColumn(&tx.now)); err != nil {
		return "", err
	}
	return one(ctx, tx.View, value[memory.Trust], `SELECT trust FROM agents WHERE project_id = $1 AND name = $2`, project, agent)
}

// Counts is how much a project holds.
type Counts struct {
	Facts        int `json:"knowledge"`
	Runs         int `json:"sessions"`
	Events       int `json:"messages"`
	Observations int `json:"distillations"`
}

// Count counts what the reader may see of its project.
func (v View) Count(ctx context.Context, r memory.Reader) (Counts, error) {
	var a args
	r.Personal = ""
	text := `SELECT (SELECT count(*) FROM facts f WHERE f.status = 'live' AND ` + a.seesFact(r) + `),
		(SELECT count(*) FROM observations o WHERE ` + a.seesText(r, "o") + `),
		count(DISTINCT e.run_id), count(*) FROM events e WHERE e.run_id <> '' AND ` + a.seesText(r, "e")
	return one(ctx, v, func(c *Counts) []any { return []any{&c.Facts, &c.Observations, &c.Runs, &c.Events} }, text, a...)
}
