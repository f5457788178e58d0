package store

import (
	"context"
	"time"

	"github.com/lore/lore/internal/memory"
)

// The curator's two kinds of work. Each also has a checkpoint per run, since it waits
// for a run to pause or to have moved on.
const (
	Curating   Work = "curated"
	Consulting Work = "consulted" // with the worker model
)

// A Stretch is the turns of a run, (From, To], that some work has yet to see.
type Stretch struct {
	RunID, RootID, Dir string
	From, To           int64
	Turns              int       // a person's messages
	Logged, Happened   time.Time // of the last event
}

// Stretches lists the stretches of a project's runs, the oldest first.
func (v View) Stretches(ctx context.Context, project string, w Work) ([]Stretch, error) {
	return all(ctx, v, func(s *Stretch) []any {
		return []any{&s.RunID, &s.RootID, &s.Dir, &s.From, &s.To, &s.Turns, timeColumn(&s.Logged), timeColumn(&s.Happened)}
	}, `SELECT r.id, r.root_id, r.dir, r.`+string(w)+`, max(e.seq), count(CASE WHEN e.origin = 'person' THEN 1 END), max(e.logged_at), max(e.time)
		FROM events e CROSS JOIN runs r ON r.id = e.run_id
		WHERE e.project_id = $1 AND e.seq > (SELECT `+w.checkpoint()+` FROM projects WHERE id = $1) AND `+isTurn+` AND e.seq > r.`+string(w)+`
		GROUP BY r.id ORDER BY max(e.time), max(e.seq)`, tenant(project))
}

// Lookback returns the seq after which a run has at most n events up to another.
func (v View) Lookback(ctx context.Context, project, run string, upTo int64, n int) (int64, error) {
	return one(ctx, v, value[int64], `SELECT coalesce((SELECT seq FROM events INDEXED BY events_by_run
		WHERE run_id = $2 AND seq <= $3 AND +events.project_id = $1 ORDER BY seq DESC LIMIT 1 OFFSET $4), 0)`, tenant(project), run, upTo, n)
}

// Pass moves a run's checkpoint from one seq to another. It reports false, and what was
// found must be dropped, if another process got there first or the run has been erased.
func (tx *Tx) Pass(ctx context.Context, w Work, run string, from, to int64) (bool, error) {
	moved, err := all(ctx, tx.View, value[string], `UPDATE runs SET `+string(w)+` = $3 WHERE id = $1 AND `+string(w)+` = $2
		AND EXISTS (SELECT 1 FROM events WHERE run_id = $1 AND seq = $3) RETURNING id`, run, from, to)
	return len(moved) == 1, err
}

// Reach moves a project's checkpoint, once each of its runs has moved its own.
func (tx *Tx) Reach(ctx context.Context, w Work, project string, seq int64) error {
	return tx.exec(ctx, `UPDATE projects SET `+w.checkpoint()+` = $2 WHERE id = $1 AND `+w.checkpoint()+` < $2`, project, seq)
}

// Sightings are the times that the curator has seen one thing.
type Sightings struct {
	EventIDs []string
	Sessions int
	// Promoted is set once it has been made a fact or a proposal, whatever became of that.
	Promoted bool
}

// Sight notes that an event shows the thing with a key, and returns all its sightings.
func (tx *Tx) Sight(ctx context.Context, key, root string, e memory.Event) (s Sightings, err error) {
	if err := tx.exec(ctx, `INSERT INTO sightings VALUES ($1, $2, $3, $4, FALSE) ON CONFLICT DO NOTHING`, e.ProjectID, key, e.ID, root); err != nil {
		return s, err
	}
	type row struct {
		event, root string
		promoted    bool
	}
	roots := map[string]bool{}
	err = each(ctx, tx.View, func(r *row) []any { return []any{&r.event, &r.root, &r.promoted} }, func(r row) {
		roots[r.root] = true
		s = Sightings{append(s.EventIDs, r.event), len(roots), s.Promoted || r.promoted}
	}, `SELECT event_id, root_id, promoted FROM sightings WHERE project_id = $1 AND key = $2`, e.ProjectID, key)
	return s, err
}

// Promote marks the sightings of a thing, and makes events sources of its fact.
func (tx *Tx) Promote(ctx context.Context, key string, f memory.Fact, eventIDs []string) error {
	for _, id := range eventIDs {
		if err := tx.link(ctx, f.ProjectID, f.ID, f.Version, id); err != nil {
			return err
		}
	}
	return tx.exec(ctx, `UPDATE sightings SET promoted = TRUE WHERE project_id = $1 AND key = $2`, f.ProjectID, key)
}

// StatedAt returns when a fact was last stated.
func (tx *Tx) StatedAt(ctx context.Context, f memory.Fact) (time.Time, error) {
	return one(ctx, tx.View, func(t *time.Time) []any { return []any{timeColumn(t)} }, `
		SELECT coalesce(max(e.time), '') FROM fact_sources s CROSS JOIN events e ON e.id = s.event_id WHERE s.project_id = $1 AND s.fact_id = $2 AND s.version = $3`,
		f.ProjectID, f.ID, f.Version)
}

// WorktreeFacts lists the live facts that were learned in a worktree or are in its file.
func (v View) WorktreeFacts(ctx context.Context, project string) ([]memory.Fact, error) {
	return all(ctx, v, factFields, `SELECT `+factColumns+` FROM facts f WHERE f.num IN (
			SELECT num FROM facts WHERE project_id = $1 AND status = 'live' AND dir <> '' UNION
			SELECT g.num FROM file_entries fe CROSS JOIN facts g ON g.id = fe.fact_id AND g.project_id = fe.project_id WHERE fe.project_id = $1 AND g.status = 'live'
		) ORDER BY f.num`, tenant(project))
}

// SetAnchor stores whether a fact's files have been seen, and are gone.
func (tx *Tx) SetAnchor(ctx context.Context, f memory.Fact) error {
	return tx.exec(ctx, `UPDATE facts SET anchored = $4, faded = $5 WHERE id = $2 AND project_id = $1 AND version = $3`, f.ProjectID, f.ID, f.Version, f.Anchored, f.Faded)
}
