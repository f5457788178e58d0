package store

import (
	"context"
	"time"
)

// prunable holds for the turns and the changes of state that nothing rests on: no fact
// cites them, no key has its value from them, and extraction has passed them.
const prunable = `e.project_id = $1 AND e.seq <= (SELECT extracted_seq FROM projects WHERE id = $1) AND (` + isTurn + ` OR e.kind = 'state')
	AND NOT EXISTS (SELECT 1 FROM fact_sources s WHERE s.event_id = e.id)
	AND e.id NOT IN (SELECT event_id FROM states WHERE project_id = $1 AND value <> '')`

// Prunable lists the events that pruning would take, oldest first: those logged before
// a time, and as many more as bring the project's text within maxBytes, unless that is 0.
func (v View) Prunable(ctx context.Context, project string, before time.Time, maxBytes int64) (ids []string, err error) {
	const size = `octet_length(e.text) + octet_length(e.payload)`
	var excess int64
	if maxBytes > 0 {
		if excess, err = one(ctx, v, value[int64], `SELECT CAST(coalesce(sum(`+size+`), 0) AS BIGINT) FROM events e WHERE e.project_id = $1`, tenant(project)); err != nil {
			return nil, err
		}
		excess -= maxBytes
	}
	type candidate struct {
		id     string
		bytes  int64
		logged time.Time
	}
	err = each(ctx, v, func(c *candidate) []any { return []any{&c.id, &c.bytes, timeColumn(&c.logged)} }, func(c candidate) {
		if excess > 0 || c.logged.Before(before) {
			ids, excess = append(ids, c.id), excess-c.bytes
		}
	}, `SELECT e.id, `+size+`, e.logged_at FROM events e WHERE `+prunable+` AND ($2 OR e.logged_at < $3) ORDER BY e.seq`, tenant(project), excess > 0, timeColumn(&before))
	return ids, err
}

// Prune erases those of the events that are still prunable.
func (e *Erasure) Prune(ctx context.Context, ids []string) error {
	a := args{e.project}
	text := `SELECT e.id FROM events e WHERE ` + among(&a, "e.id", ids) + ` AND +` + prunable
	return e.each(ctx, func(ctx context.Context, id string) error {
		e.Events++
		return e.event(ctx, id)
	}, text, a[1:]...)
}

// DropTraces forgets the packs that were shown before a time.
func (tx *Tx) DropTraces(ctx context.Context, project string, before time.Time) error {
	return tx.exec(ctx, `DELETE FROM traces WHERE project_id = $1 AND created_at < $2`, project, timeColumn(&before))
}
