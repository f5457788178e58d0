package store

import (
	"context"

	"github.com/lore/lore/internal/memory"
)

// Work names a kind of background work. Each has a checkpoint per project: what
// is left to do is the log after it.
type Work string

// The kinds of background work.
const (
	Extracting Work = "extracted"
	Indexing   Work = "indexed"
	Distilling Work = "distilled"
	// Embedded has its checkpoints in an Embedding.
	Embedded Work = "embedded"
)

func (w Work) checkpoint() string { return string(w) + "_seq" }

// Behind lists the projects with work left to do.
func (v View) Behind(ctx context.Context, w Work) ([]memory.Project, error) {
	return all(ctx, v, projectFields, selectProjects+`WHERE p.`+w.checkpoint()+` < p.last_seq`)
}

// Reached reports whether some work has come as far as a seq in a project.
func (v View) Reached(ctx context.Context, w Work, project string, seq int64) (bool, error) {
	return v.exists(ctx, `SELECT 1 FROM projects WHERE id = $1 AND `+w.checkpoint()+` >= $2`, project, seq)
}

// A Batch is a stretch of a project's log, (From, To], without what was erased.
type Batch struct {
	Project  string
	From, To int64
	Events   []memory.Event
}

// NextBatch returns the log after the checkpoint, up to maxEvents events or about
// maxBytes of text. The reader must be one that sees the whole project.
func (v View) NextBatch(ctx context.Context, r memory.Reader, w Work, maxEvents, maxBytes int) (Batch, error) {
	b, err := one(ctx, v, func(b *Batch) []any { return []any{&b.Project, &b.From, &b.To} }, `
		SELECT p.id, p.`+w.checkpoint()+`, coalesce((
			SELECT min(seq) FROM (
				SELECT seq, sum(octet_length(text)) OVER (ORDER BY seq) AS bytes FROM events
				WHERE project_id = p.id AND seq > p.`+w.checkpoint()+` AND seq <= p.`+w.checkpoint()+` + $2
			) sizes WHERE bytes >= $3
		), CASE WHEN p.last_seq < p.`+w.checkpoint()+` + $2 THEN p.last_seq ELSE p.`+w.checkpoint()+` + $2 END)
		FROM projects p WHERE p.id = $1`, tenant(r.Project), maxEvents, maxBytes)
	if err != nil {
		return b, err
	}
	var a args
	text := `SELECT ` + eventColumns + ` FROM events e WHERE ` + a.seesText(r, "e") +
		` AND e.seq > ` + a.add(b.From) + ` AND e.seq <= ` + a.add(b.To) + ` ORDER BY e.seq`
	b.Events, err = all(ctx, v, eventFields, text, a...)
	return b, err
}

// Advance moves the checkpoint over a batch, in the transaction that stores the
// batch's results. It reports false, and the results must be dropped, if another
// process got there first or an event has been erased since.
func (tx *Tx) Advance(ctx context.Context, w Work, b Batch) (bool, error) {
	moved, err := all(ctx, tx.View, value[string], `
		UPDATE projects SET `+w.checkpoint()+` = $3 WHERE id = $1 AND `+w.checkpoint()+` = $2
		AND (SELECT count(*) FROM events WHERE project_id = $1 AND seq > $2 AND seq <= $3) = $4
		RETURNING id`, b.Project, b.From, b.To, len(b.Events))
	return len(moved) == 1, err
}

// SetAside notes that the work failed on an event and went on without it.
func (tx *Tx) SetAside(ctx context.Context, w Work, e memory.Event, cause error) error {
	return tx.exec(ctx, `INSERT INTO set_aside VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`, e.ID, string(w), cause.Error())
}

// An Aside is an event that background work stepped over.
type Aside struct {
	EventID string
	Work    Work
	Error   string
}

// Asides lists the events that were set aside.
func (v View) Asides(ctx context.Context, r memory.Reader) ([]Aside, error) {
	var a args
	text := `SELECT s.event_id, s.work, s.error FROM set_aside s CROSS JOIN events e ON e.id = s.event_id WHERE ` + a.seesText(r, "e") + ` ORDER BY e.seq`
	return all(ctx, v, func(s *Aside) []any { return []any{&s.EventID, &s.Work, &s.Error} }, text, a...)
}
