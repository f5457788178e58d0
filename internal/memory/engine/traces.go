package engine

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/pack"
	"github.com/lore/lore/internal/memory/redact"
	"github.com/lore/lore/internal/memory/store"
)

const (
	maxTracedQuery = 2 << 10
	// maxUnsaved bounds the traces that wait while the store cannot be written.
	maxUnsaved = 20_000
)

// A tracer stores traces behind their packs, which should not wait for the disk.
// They gather for a moment and share a commit, so a crash can lose the last few.
type tracer struct {
	saving sync.Mutex

	mu      sync.Mutex
	unsaved []traced
	timer   *time.Timer // nil while nothing is unsaved
}

type traced struct {
	memory.Trace
	place Place
}

// Shown traces a pack that the gateway put in a run's prompt.
func (e *Engine) Shown(a Actor, run string, p pack.Pack) {
	if p.Text != "" {
		e.trace(a, memory.Trace{RunID: run, RawTokens: -1}, p)
	}
}

func (e *Engine) trace(a Actor, t memory.Trace, p pack.Pack) {
	t.ID, t.ProjectID, t.Agent, t.CreatedAt = memory.NewID(), a.Project.ID, a.Agent, time.Now()
	t.Query, t.FactIDs, t.Hash = memory.Clip(redact.Text(t.Query), maxTracedQuery), p.FactIDs(), memory.PackHash(p.Text)
	e.keepTraces(traced{t, a.Place})
}

func (e *Engine) keepTraces(traces ...traced) {
	t := &e.tracer
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.unsaved = append(t.unsaved, traces[:max(0, min(len(traces), maxUnsaved-len(t.unsaved)))]...); t.timer == nil {
		t.timer = time.AfterFunc(gatherTime, func() { e.saveTraces(e.backlog.ctx) })
	}
}

// saveTraces returns once the traces so far are stored, or kept for another try.
func (e *Engine) saveTraces(ctx context.Context) {
	t := &e.tracer
	t.saving.Lock()
	defer t.saving.Unlock()
	t.mu.Lock()
	byProject := map[string][]traced{}
	for _, trace := range t.unsaved {
		byProject[trace.ProjectID] = append(byProject[trace.ProjectID], trace)
	}
	t.unsaved, t.timer = nil, nil
	t.mu.Unlock()
	for _, traces := range byProject {
		err := e.write(ctx, traces[0].place.As(Owner), func(ctx context.Context, tx *store.Tx, _ Actor) (err error) {
			for i := 0; err == nil && i < len(traces); i++ {
				err = tx.AddTrace(ctx, traces[i].Trace)
			}
			return err
		})
		if e.Health.Report("tracing", err); errors.Is(err, store.ErrUnavailable) && e.backlog.ctx.Err() == nil {
			e.keepTraces(traces...)
		}
	}
}

// Traces lists the packs that a run was shown: for an agent, those shown to itself.
// With no run it lists those that were asked for outside any.
func (e *Engine) Traces(ctx context.Context, a Actor, runID string, p Paging) (Page[memory.Trace], error) {
	run, err := e.runOf(ctx, a, runID)
	return list(err, p, func(p Paging) (Page[memory.Trace], error) {
		e.saveTraces(ctx)
		return e.Store.Traces(ctx, a.Browser(), run.ID, p)
	})
}

// Meter sums the packs that the actor asked for, or for an admin, that anyone did.
func (e *Engine) Meter(ctx context.Context, a Actor) (memory.Meter, error) {
	e.saveTraces(ctx)
	return e.Store.Meter(ctx, a.Browser())
}
