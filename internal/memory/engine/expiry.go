package engine

import (
	"context"
	"time"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/store"
)

// position returns how far a project has come, once every expiry that is due has
// been logged. Whoever reads state or the log asks first, so no timer is needed.
func (e *Engine) position(ctx context.Context, project string) (store.Position, error) {
	p, err := e.Store.Position(ctx, project)
	if err != nil || !due(p) {
		return p, err
	}
	if err := e.expire(ctx, project); err != nil {
		return p, err
	}
	return e.Store.Position(ctx, project)
}

func due(p store.Position) bool { return memory.State{ExpiresAt: p.Expiry}.Expired(time.Now()) }

// expire logs the expiry of the keys whose time has run out.
func (e *Engine) expire(ctx context.Context, project string) error {
	defer e.nudge()
	for now, more := time.Now(), true; more; {
		err := e.Store.Write(ctx, project, func(ctx context.Context, tx *store.Tx) error {
			states, err := tx.Due(ctx, overseer(project), now, batchEvents)
			for i := 0; err == nil && i < len(states); i++ {
				_, err = logExpiry(ctx, tx, project, states[i])
			}
			more = len(states) == batchEvents
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func logExpiry(ctx context.Context, tx *store.Tx, project string, s memory.State) (memory.State, error) {
	gone := memory.State{Key: s.Key, Version: s.Version + 1, Agent: Lore, Scopes: s.Scopes}
	return logState(ctx, tx, project, gone, memory.Event{Origin: memory.FromLore}, "expired")
}
