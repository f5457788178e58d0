package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/hot"
)

// A Lane is a hot.Lane in Postgres, for nodes that have no Valkey. Its changes are no
// events. It goes by the server's clock, on which all nodes agree.
type Lane struct{ Store *Store }

const microsNow = `CAST(extract(epoch FROM clock_timestamp()) * 1e6 AS BIGINT)`

// Get implements hot.Lane.
func (l Lane) Get(ctx context.Context, project, key string) (memory.State, error) {
	s, _, err := l.Store.hotState(ctx, project, key)
	if err == nil && s.Version == 0 {
		err = memory.ErrNotFound
	}
	return s, laneError(err)
}

// hotState returns a key, which is zero if it is absent or expired, and the time.
func (v View) hotState(ctx context.Context, project, key string) (memory.State, time.Time, error) {
	type row struct {
		memory.State
		scopes       json.RawMessage
		now, expires int64
	}
	r, err := one(ctx, v, func(r *row) []any {
		return []any{&r.now, &r.Key, &r.Version, &r.Agent, rawColumn(&r.scopes), &r.expires, rawColumn(&r.Value)}
	}, `SELECT now, coalesce(key, ''), coalesce(version, 0), coalesce(agent, ''), coalesce(scopes, 'null'), coalesce(expires_at, 0), coalesce(value, '')
		FROM (SELECT `+microsNow+` AS now) clock LEFT JOIN hot_states ON project_id = $1 AND key = $2 AND expires_at NOT BETWEEN 1 AND now`, tenant(project), key)
	if err == nil {
		err = json.Unmarshal(r.scopes, &r.Scopes)
	}
	if r.expires > 0 {
		r.ExpiresAt = time.UnixMicro(r.expires).UTC()
	}
	return r.State, time.UnixMicro(r.now), err
}

// Swap implements hot.Lane. It also drops some of the project's expired keys.
func (l Lane) Swap(ctx context.Context, project string, old int64, next memory.State, ttl time.Duration) (state memory.State, swapped bool, err error) {
	err = l.Store.Write(ctx, project, func(ctx context.Context, tx *Tx) (err error) {
		var now time.Time
		state, now, err = tx.hotState(ctx, project, next.Key)
		if swapped = state.Version == old; err != nil || !swapped {
			return err
		}
		state = next
		state.Version, state.ExpiresAt = hot.NextVersion(old, now), time.Time{}
		if state.Value == nil {
			return tx.exec(ctx, `DELETE FROM hot_states WHERE project_id = $1 AND key = $2`, project, state.Key)
		}
		var expires int64
		if ttl > 0 {
			expires = now.Add(ttl).UnixMicro()
			state.ExpiresAt = time.UnixMicro(expires).UTC()
		}
		scopes, _ := json.Marshal(state.Scopes)
		return errors.Join(tx.dropExpired(ctx, project, 16), tx.exec(ctx, `INSERT INTO hot_states VALUES ($1, $2, $3, $4, $5, $6, $7)
			ON CONFLICT (project_id, key) DO UPDATE SET version = $3, agent = $4, scopes = $5, expires_at = $6, value = $7`,
			project, state.Key, state.Version, state.Agent, string(scopes), expires, string(state.Value)))
	})
	if err != nil {
		return memory.State{}, false, laneError(err)
	}
	return state, swapped, nil
}

// Clear implements hot.Lane.
func (l Lane) Clear(ctx context.Context, project string) error {
	return laneError(l.Store.Write(ctx, project, func(ctx context.Context, tx *Tx) error {
		return tx.exec(ctx, `DELETE FROM hot_states WHERE project_id = $1`, project)
	}))
}

// Tidy drops all of a project's expired keys.
func (l Lane) Tidy(ctx context.Context, project string) error {
	return l.Store.Write(ctx, project, func(ctx context.Context, tx *Tx) error { return tx.dropExpired(ctx, project, 0) })
}

func (tx *Tx) dropExpired(ctx context.Context, project string, limit int) error {
	a := args{project}
	text := `DELETE FROM hot_states WHERE ctid = ANY (ARRAY(
		SELECT ctid FROM hot_states WHERE project_id = $1 AND expires_at > 0 AND expires_at <= (SELECT ` + microsNow + `) ORDER BY expires_at` + a.limit(limit) + `))`
	return tx.exec(ctx, text, a...)
}

func laneError(err error) error {
	if errors.Is(err, ErrUnavailable) {
		return fmt.Errorf("%w: %w", hot.ErrDown, err)
	}
	return err
}
