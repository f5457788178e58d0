package hot

import (
	"container/heap"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/lore/lore/internal/memory"
)

const (
	projectBytes  = 64 << 20 // what one project may keep in a Memory
	entryOverhead = 256      // roughly what a key costs beside its text
	stringHeader  = 16
)

// Memory is a [Lane] and a [Limiter] for one process. A project may keep 64 MiB in
// it. It runs no goroutine: each Get and Swap frees what has expired in any project.
type Memory struct {
	buckets *buckets

	mu       sync.Mutex
	entries  map[address]*entry
	used     map[string]int // bytes, by project
	expiring expiries
	highest  int64 // of the versions given out
}

type address struct{ project, key string }

type entry struct {
	project string
	state   memory.State
	index   int // in Memory.expiring, if the state expires
}

// NewMemory returns an empty Memory.
func NewMemory() *Memory {
	return &Memory{buckets: newBuckets(), entries: map[address]*entry{}, used: map[string]int{}}
}

// Wait implements [Limiter].
func (m *Memory) Wait(_ context.Context, who string, perSecond float64) time.Duration {
	return m.buckets.take(who, perSecond)
}

// Get implements [Lane].
func (m *Memory) Get(_ context.Context, project, key string) (memory.State, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.expire(time.Now())
	e := m.entries[address{project, key}]
	if e == nil {
		return memory.State{}, memory.ErrNotFound
	}
	return clone(e.state), nil
}

// Swap implements [Lane].
func (m *Memory) Swap(_ context.Context, project string, old int64, next memory.State, ttl time.Duration) (memory.State, bool, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	now := time.Now()
	m.expire(now)

	var current memory.State
	e := m.entries[address{project, next.Key}]
	if e != nil {
		current = e.state
	}
	if current.Version != old {
		return clone(current), false, nil
	}
	if m.used[project]-size(current)+size(next) > projectBytes {
		return memory.State{}, false, fmt.Errorf("%w: a project may keep %d MiB in it", ErrFull, projectBytes>>20)
	}

	next.Version, next.ExpiresAt = NextVersion(old, now), time.Time{}
	if e == nil {
		next.Version = max(next.Version, m.highest+1)
	} else {
		m.remove(e)
	}
	m.highest = max(m.highest, next.Version)
	if next.Value != nil {
		if ttl > 0 {
			next.ExpiresAt = now.Add(ttl).UTC()
		}
		m.add(&entry{project: project, state: clone(next)})
	}
	return next, true, nil
}

// Clear implements [Lane].
func (m *Memory) Clear(_ context.Context, project string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, e := range m.entries {
		if e.project == project {
			m.remove(e)
		}
	}
	return nil
}

func (m *Memory) add(e *entry) {
	m.entries[address{e.project, e.state.Key}] = e
	m.used[e.project] += size(e.state)
	if !e.state.ExpiresAt.IsZero() {
		heap.Push(&m.expiring, e)
	}
}

func (m *Memory) remove(e *entry) {
	delete(m.entries, address{e.project, e.state.Key})
	if m.used[e.project] -= size(e.state); m.used[e.project] == 0 {
		delete(m.used, e.project)
	}
	if !e.state.ExpiresAt.IsZero() {
		heap.Remove(&m.expiring, e.index)
	}
}

func (m *Memory) expire(now time.Time) {
	for len(m.expiring) > 0 && m.expiring[0].state.Expired(now) {
		m.remove(m.expiring[0])
	}
}

// size is what a state counts against its project's room.
func size(s memory.State) int {
	if s.Value == nil {
		return 0
	}
	n := entryOverhead + len(s.Key) + len(s.Value) + len(s.Agent)
	for _, scope := range s.Scopes {
		n += stringHeader + len(scope)
	}
	return n
}

func clone(s memory.State) memory.State {
	s.Value, s.Scopes = slices.Clone(s.Value), slices.Clone(s.Scopes)
	return s
}

// expiries is a heap whose first entry is the next to expire.
type expiries []*entry

func (h expiries) Len() int           { return len(h) }
func (h expiries) Less(i, j int) bool { return h[i].state.ExpiresAt.Before(h[j].state.ExpiresAt) }

func (h expiries) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].index, h[j].index = i, j
}

func (h *expiries) Push(x any) {
	e := x.(*entry)
	e.index = len(*h)
	*h = append(*h, e)
}

func (h *expiries) Pop() any {
	last := len(*h) - 1
	e := (*h)[last]
	*h = slices.Delete(*h, last, last+1)
	return e
}
