package store

import (
	"context"

	"github.com/lore/lore/internal/memory"
)

const eventColumns = `e.id, e.project_id, e.seq, e.run_id, e.agent, e.kind, e.origin, e.tool, e.call_id, e.failed, e.replayed, e.trust, e.scopes, e.time, e.text`

func eventFields(e *memory.Event) []any {
	return []any{&e.ID, &e.ProjectID, &e.Seq, &e.RunID, &e.Agent, &e.Kind, &e.Origin, &e.Tool, &e.CallID,
		&e.Failed, &e.Replayed, &e.Trust, scopesColumn(&e.Scopes), timeColumn(&e.Time), &e.Text}
}

// Append adds events to a project's log, in order, and fills in their ids and
// seqs. The counter moves in the same transaction, so seq has no gaps and its
// order is the order of commits.
func (tx *Tx) Append(ctx context.Context, project string, events []memory.Event) error {
	if len(events) == 0 {
		return nil
	}
	last, err := one(ctx, tx.View, value[int64], `UPDATE projects SET last_seq = last_seq + $2 WHERE id = $1 RETURNING last_seq`, project, len(events))
	if err != nil {
		return err
	}
	for i := range events {
		e := &events[i]
		hash := e.Hash()
		e.ID, e.ProjectID, e.Seq = memory.NewEventID(hash), project, last-int64(len(events)-1-i)
		if e.Time.IsZero() {
			e.Time = tx.now
		}
		if err := tx.spellScopes(ctx, e.Scopes); err != nil {
			return err
		}
		err := tx.exec(ctx, `
			INSERT INTO events (id, project_id, seq, run_id, agent, kind, origin, tool, call_id, failed, replayed, trust, scopes, time, text, hash, private)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, EXISTS (SELECT 1 FROM runs WHERE id = $4 AND private))`,
			e.ID, project, e.Seq, e.RunID, e.Agent, e.Kind, e.Origin, readable(e.Tool), readable(e.CallID), e.Failed, e.Replayed,
			e.Trust, scopesColumn(&e.Scopes), timeColumn(&e.Time), readable(e.Text), hash.String())
		if err != nil {
			return err
		}
	}
	return nil
}

// An EventFilter narrows a list of events.
type EventFilter struct {
	RunID    string
	AfterSeq int64
	UpToSeq  int64 // 0 for no end
	Limit    int
}

// Events lists events in the order of the log.
func (v View) Events(ctx context.Context, r memory.Reader, f EventFilter) ([]memory.Event, error) {
	var a args
	text := `SELECT ` + eventColumns + ` FROM events e WHERE ` + a.seesText(r, "e") + ` AND e.seq > ` + a.add(f.AfterSeq)
	if f.UpToSeq > 0 {
		text += ` AND e.seq <= ` + a.add(f.UpToSeq)
	}
	if f.RunID != "" {
		text += ` AND e.run_id = ` + a.add(f.RunID)
	}
	text += ` ORDER BY e.seq` + a.limit(f.Limit)
	return all(ctx, v, eventFields, text, a...)
}

// Event returns the event whose id starts with prefix, from the session of the
// given root run if that is not empty. Events with equal content start alike;
// of those it returns the latest.
func (v View) Event(ctx context.Context, r memory.Reader, root, prefix string) (memory.Event, error) {
	var a args
	text := `SELECT ` + eventColumns + ` FROM events e WHERE e.num IN (
		SELECT max(e.num) FROM events e INDEXED BY sqlite_autoindex_events_1
		WHERE ` + a.startsWith("e.id", prefix) + ` AND ` + a.seesText(r, "e") + a.inSession("e", root) + ` GROUP BY e.hash LIMIT 2)`
	return one(ctx, v, eventFields, text, a...)
}

// inSession narrows rows to the runs that share a root, if one is given.
func (a *args) inSession(t, root string) string {
	if root == "" {
		return ""
	}
	return ` AND +` + t + `.run_id IN (SELECT id FROM runs WHERE root_id = ` + a.add(root) + `)`
}

// Recorded reports whether a session already holds an event with this content.
func (tx *Tx) Recorded(ctx context.Context, root string, h memory.Hash) (bool, error) {
	var a args
	text := `SELECT 1 FROM events e WHERE ` + a.startsWith("e.id", h.Handle()) + ` AND e.hash = ` + a.add(h.String()) + a.inSession("e", root)
	return tx.exists(ctx, text, a...)
}
