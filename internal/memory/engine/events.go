package engine

import (
	"context"
	"sync"
	"time"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/store"
)

// An EventQuery asks for the log after a seq, or after a cursor if there is one.
type EventQuery struct {
	AfterSeq int64
	RunID    string
	Paging
}

// Events lists events in the order of the log. If the page is the last, the reader
// has seen all that it may up to head.
func (e *Engine) Events(ctx context.Context, a Actor, q EventQuery) (page Page[memory.Event], head int64, err error) {
	run, err := e.runOf(ctx, a, q.RunID)
	page, err = list(err, q.Paging, func(p Paging) (page Page[memory.Event], err error) {
		if p.Cursor != "" {
			if q.AfterSeq, err = store.ParseCursor[int64](p.Cursor); err != nil {
				return page, err
			}
		}
		position, err := e.position(ctx, a.Project.ID)
		if page.Items, head = []memory.Event{}, position.LastSeq; err != nil || head <= q.AfterSeq || head == 0 {
			return page, err
		}
		page, err = e.Store.EventPage(ctx, a.Browser(), store.EventFilter{RunID: run.ID, AfterSeq: q.AfterSeq, UpToSeq: head, Limit: p.Limit})
		withPayloads(page.Items)
		return page, err
	})
	return page, head, err
}

// Event returns one event.
func (e *Engine) Event(ctx context.Context, a Actor, id string) (memory.Event, error) {
	return find(memory.InvalidID, "event", id, func(id string) (memory.Event, error) {
		event, err := e.Store.Event(ctx, a.Browser(), "", id)
		event.Payload = payloadOf(event)
		return event, err
	})
}

func withPayloads(events []memory.Event) []memory.Event {
	for i := range events {
		events[i].Payload = payloadOf(events[i])
	}
	return events
}

// watchInterval is how soon a waiting reader hears of another process's write.
const watchInterval = 50 * time.Millisecond

// A watch follows one project's head for all who wait on it.
type watch struct {
	waiters int
	stop    context.CancelFunc
	head    int64
	moved   chan struct{} // closed when head changes
}

type watches struct {
	mu sync.Mutex
	of map[string]*watch
}

// Await returns once the project's log is past a seq, whichever process wrote it.
func (e *Engine) Await(ctx context.Context, a Actor, seq int64) error {
	ws, project := &e.watches, a.Project.ID
	ws.mu.Lock()
	defer ws.mu.Unlock()
	w := ws.of[project]
	if w == nil {
		following, stop := context.WithCancel(context.Background())
		w = &watch{stop: stop, moved: make(chan struct{})}
		ws.of[project] = w
		go e.follow(following, project, w)
	}
	w.waiters++
	defer func() {
		if w.waiters--; w.waiters == 0 {
			w.stop()
			delete(ws.of, project)
		}
	}()
	for w.head <= seq && ctx.Err() == nil {
		moved := w.moved
		ws.mu.Unlock()
		select {
		case <-moved:
		case <-ctx.Done():
		}
		ws.mu.Lock()
	}
	return ctx.Err()
}

func (e *Engine) follow(ctx context.Context, project string, w *watch) {
	poll := time.NewTicker(watchInterval)
	defer poll.Stop()
	for ctx.Err() == nil {
		committed := e.Store.Committed()
		p, _ := e.position(ctx, project) // after a failure the next one will do
		e.watches.mu.Lock()
		if p.LastSeq > w.head {
			close(w.moved)
			w.head, w.moved = p.LastSeq, make(chan struct{})
		}
		e.watches.mu.Unlock()
		select {
		case <-committed:
		case <-poll.C:
		case <-ctx.Done():
		}
	}
}
