package store

import (
	"context"
	"errors"
	"fmt"

	"github.com/lore/lore/internal/memory"
)

// Bury leaves a tombstone for something that has no event of its own.
func (tx *Tx) Bury(ctx context.Context, project string, h memory.Hash) error {
	return tx.exec(ctx, `INSERT INTO tombstones SELECT id, $2, last_seq FROM projects WHERE id = $1 ON CONFLICT DO NOTHING`, project, h.String())
}

// Buried reports whether the project has a tombstone for h from seq or later.
func (v View) Buried(ctx context.Context, project string, h memory.Hash, seq int64) (bool, error) {
	return v.exists(ctx, `SELECT 1 FROM tombstones WHERE project_id = $1 AND hash = $2 AND seq >= $3`, project, h.String(), seq)
}

// An Erasure removes things from one project, with whatever derives from them
// alone, and counts what went. The text is gone from the files after Scrub.
type Erasure struct {
	Counts
	tx      *Tx
	project string
}

// Erase begins an erasure in a project.
func (tx *Tx) Erase(ctx context.Context, project string) (*Erasure, error) {
	return &Erasure{tx: tx, project: project}, tx.countLoss(ctx, project)
}

func (tx *Tx) countLoss(ctx context.Context, project string) error {
	return tx.exec(ctx, `UPDATE projects SET losses = losses + 1 WHERE id = $1`, project)
}

// each applies erase to every id that a query over the project ($1) returns.
func (e *Erasure) each(ctx context.Context, erase func(context.Context, string) error, text string, args ...any) error {
	ids, err := all(ctx, e.tx.View, value[string], text, append([]any{e.project}, args...)...)
	if err != nil {
		return err
	}
	for _, id := range ids {
		if err := erase(ctx, id); err != nil {
			return err
		}
	}
	return nil
}

// steps runs statements over the project ($1) and an id ($2).
func (e *Erasure) steps(ctx context.Context, id string, texts ...string) error {
	for _, text := range texts {
		if err := e.tx.exec(ctx, text, e.project, id); err != nil {
			return err
		}
	}
	return nil
}

// Fact erases every version of a fact, and the statements that only gave it.
// Conversations that state it stay.
func (e *Erasure) Fact(ctx context.Context, id string) error {
	versions, err := all(ctx, e.tx.View, factFields, `SELECT `+factColumns+` FROM facts f WHERE f.project_id = $1 AND f.id = $2`, e.project, id)
	if err != nil || len(versions) == 0 {
		return err
	}
	e.Facts++
	for _, f := range versions {
		if err := errors.Join(e.tx.Bury(ctx, e.project, memory.KeyTombstone(f.Key)), e.tx.Bury(ctx, e.project, memory.IDTombstone(id))); err != nil {
			return err
		}
	}
	statements, err := all(ctx, e.tx.View, value[string], `
		SELECT ev.id FROM fact_sources s CROSS JOIN events ev ON ev.id = s.event_id
		WHERE s.project_id = $1 AND s.fact_id = $2 AND ev.kind IN ('statement', 'edit')`, e.project, id)
	if err != nil {
		return err
	}
	err = e.steps(ctx, id,
		`DELETE FROM facts_search WHERE rowid IN (SELECT num FROM facts WHERE project_id = $1 AND id = $2 AND status = 'live')`,
		`DELETE FROM facts WHERE project_id = $1 AND id = $2`,
		`DELETE FROM fact_sources WHERE project_id = $1 AND fact_id = $2`)
	if err != nil {
		return err
	}
	for _, event := range statements {
		if err := e.event(ctx, event); err != nil {
			return err
		}
	}
	return e.tx.voidPlansQuoting(ctx, memory.FactPrefix+id)
}

func (e *Erasure) event(ctx context.Context, id string) error {
	err := e.each(ctx, e.Fact, `
		SELECT s.fact_id FROM fact_sources s INDEXED BY fact_sources_by_event WHERE s.project_id = $1 AND s.event_id = $2 AND NOT EXISTS (
			SELECT 1 FROM fact_sources o WHERE o.project_id = $1 AND o.fact_id = s.fact_id AND o.event_id <> $2)`, id)
	if err != nil {
		return err
	}
	err = e.steps(ctx, id,
		`INSERT INTO tombstones SELECT project_id, hash, seq FROM events WHERE project_id = $1 AND id = $2 ON CONFLICT DO NOTHING`,
		`DELETE FROM events_search WHERE rowid IN (SELECT num FROM events WHERE project_id = $1 AND id = $2)`,
		`DELETE FROM events WHERE project_id = $1 AND id = $2`)
	if err != nil {
		return err
	}
	handle := id[:len(memory.Hash{}.Handle())]
	return errors.Join(e.tx.voidPlansQuoting(ctx, memory.EventPrefix+id), e.tx.voidPlansQuoting(ctx, memory.EventPrefix+handle))
}

// Observation erases an observation.
func (e *Erasure) Observation(ctx context.Context, id string) error {
	e.Observations++
	err := e.steps(ctx, id,
		`DELETE FROM observations_search WHERE rowid IN (SELECT num FROM observations WHERE project_id = $1 AND id = $2)`,
		`DELETE FROM observations WHERE project_id = $1 AND id = $2`)
	if err != nil {
		return err
	}
	return e.tx.voidPlansQuoting(ctx, memory.ObservationPrefix+id)
}

// Run erases the text of a run, and of the forks and sub-agents that came of it
// in its session. The runs and their hash chains stay, so a client that goes on
// with the conversation does not get it recorded again.
func (e *Erasure) Run(ctx context.Context, id string) error {
	return e.each(ctx, e.runText, `
		WITH RECURSIVE family (id, root_id) AS (
			SELECT id, root_id FROM runs WHERE project_id = $1 AND id = $2
			UNION SELECT r.id, r.root_id FROM runs r JOIN family ON r.parent_id = family.id AND r.root_id = family.root_id
		) SELECT id FROM family`, id)
}

func (e *Erasure) runText(ctx context.Context, id string) error {
	before := e.Events
	err := e.each(ctx, func(ctx context.Context, id string) error {
		e.Events++
		return e.event(ctx, id)
	}, `SELECT id FROM events INDEXED BY events_by_run WHERE project_id = $1 AND run_id = $2`, id)
	if err != nil {
		return err
	}
	if e.Events > before {
		e.Runs++
	}
	if err := e.each(ctx, e.Observation, `SELECT id FROM observations WHERE project_id = $1 AND run_id = $2`, id); err != nil {
		return err
	}
	return e.tx.voidPlan(ctx, id)
}

// AllFacts erases the project's knowledge.
func (e *Erasure) AllFacts(ctx context.Context) error {
	return e.each(ctx, e.Fact, `SELECT DISTINCT id FROM facts WHERE project_id = $1`)
}

// AllRuns erases the project's conversations.
func (e *Erasure) AllRuns(ctx context.Context) error {
	return e.each(ctx, e.runText, `SELECT id FROM runs WHERE project_id = $1`)
}

// AllObservations erases the project's observations.
func (e *Erasure) AllObservations(ctx context.Context) error {
	return e.each(ctx, e.Observation, `SELECT id FROM observations WHERE project_id = $1`)
}

// Scrub removes the traces that erased rows leave behind: their terms in the
// search indexes, and old pages in the write-ahead log.
func (s *Store) Scrub(ctx context.Context) error {
	err := s.Write(ctx, func(ctx context.Context, tx *Tx) error {
		for _, index := range []string{"events_search", "facts_search", "observations_search"} {
			if err := tx.exec(ctx, fmt.Sprintf(`INSERT INTO %[1]s (%[1]s) VALUES ('optimize')`, index)); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("rebuild search indexes: %w", err)
	}
	var busy, pages, moved int
	if err := s.writer.db.QueryRowContext(ctx, `PRAGMA wal_checkpoint(TRUNCATE)`).Scan(&busy, &pages, &moved); err != nil {
		return fmt.Errorf("empty write-ahead log: %w", err)
	}
	if busy != 0 {
		return fmt.Errorf("another program is using %s, so the erased text stays in its write-ahead log until that program closes it", s.Path)
	}
	return nil
}
