package store

import (
	"context"
	"time"

	"github.com/lore/lore/internal/memory"
)

const stateColumns = `s.key, s.value, s.version, s.seq, s.event_id, s.agent, s.scopes, s.expires_at`

func stateFields(s *memory.State) []any {
	return []any{&s.Key, rawColumn(&s.Value), &s.Version, &s.Seq, &s.EventID, &s.Agent, scopesColumn(&s.Scopes), timeColumn(&s.ExpiresAt)}
}

// erasedKey is the name under which an erased key keeps its version. No caller's key
// starts with a space.
func erasedKey(key string) string { return " " + memory.HashOf(key).String() }

// Slot is State that also returns a key which was deleted or erased, or has expired.
// That has no value, and keeps its version.
func (v View) Slot(ctx context.Context, r memory.Reader, key string) (memory.State, error) {
	var a args
	text := `SELECT ` + stateColumns + ` FROM states s WHERE ` + a.seesShared(r, "s") + ` AND s.key IN (` + a.add(key) + `, ` + a.add(erasedKey(key)) + `)
		ORDER BY s.version DESC LIMIT 1`
	return one(ctx, v, stateFields, text, a...)
}

// PutState stores what an event made of a key. A nil value deletes it.
func (tx *Tx) PutState(ctx context.Context, project string, s memory.State) error {
	return tx.exec(ctx, `
		INSERT INTO states (project_id, key, value, version, seq, event_id, agent, scopes, expires_at) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
		ON CONFLICT (project_id, key) DO UPDATE SET value = $3, version = $4, seq = $5, event_id = $6, agent = $7, scopes = $8, expires_at = $9`,
		project, s.Key, string(s.Value), s.Version, s.Seq, s.EventID, s.Agent, scopesColumn(&s.Scopes), timeColumn(&s.ExpiresAt))
}

// State returns a key that has a value. Its time may have run out: that is logged
// before it takes effect.
func (v View) State(ctx context.Context, r memory.Reader, key string) (memory.State, error) {
	s, err := v.Slot(ctx, r, key)
	if err == nil && s.Value == nil {
		return memory.State{}, memory.ErrNotFound
	}
	return s, err
}

// States lists the keys with a prefix that have a value, in order.
func (v View) States(ctx context.Context, r memory.Reader, prefix string, p Paging) (Page[memory.State], error) {
	var a args
	rest := `FROM states s WHERE ` + a.seesShared(r, "s") + ` AND ` + a.startsWith("s.key", prefix) + ` AND s.value <> ''`
	return page(ctx, v, stateFields, stateColumns, rest, a, order[string]{by: "s.key"}, p)
}

// LatestStates lists such keys, the most recently set first.
func (v View) LatestStates(ctx context.Context, r memory.Reader, prefix string, limit int) ([]memory.State, error) {
	var a args
	text := `SELECT ` + stateColumns + ` FROM states s WHERE ` + a.seesShared(r, "s") + ` AND ` + a.startsWith("s.key", prefix) + ` AND s.value <> '' ORDER BY s.seq DESC` + a.limit(limit)
	return all(ctx, v, stateFields, text, a...)
}

// Due lists some of the keys whose time had run out by now.
func (v View) Due(ctx context.Context, r memory.Reader, now time.Time, limit int) ([]memory.State, error) {
	var a args
	text := `SELECT ` + stateColumns + ` FROM states s WHERE ` + a.seesShared(r, "s") + ` AND s.expires_at <> '' AND s.expires_at <= ` + a.add(timeColumn(&now)) +
		` ORDER BY s.expires_at, s.key` + a.limit(limit)
	return all(ctx, v, stateFields, text, a...)
}
