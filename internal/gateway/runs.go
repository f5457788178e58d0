package gateway

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/lore/lore/internal/gateway/transcript"
	"github.com/lore/lore/internal/gateway/window"
	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/engine"
	"github.com/lore/lore/internal/memory/store"
)

// A run is a conversation's state in memory. The store has the same, a moment later.
type run struct {
	memory.Run              // as it began, or was loaded
	amnesia    *atomic.Bool // shared by the runs of a session

	mu     sync.Mutex
	head   memory.Head
	failed bool // the last request got no reply
	plan   window.Plan
	state  planState
	window window.Window
	// seen is the revision up to which changes have been considered.
	seen memory.Revision
	// relevant is knowledge that waits for the next request.
	relevant window.Knowledge
	last     lastTurn
	warming  warming
}

type planState int

const (
	unplanned planState = iota
	inherited           // a fork's, not yet stored under its own id
	planned
	lost // earlier prompts had edits that cannot be repeated
)

// runs tells which run a request belongs to.
type runs struct {
	engine *engine.Engine
	// finding makes concurrent first requests of one session agree on its root.
	finding sync.Mutex
	byID    *lru.Cache[string, *run]
	latest  *lru.Cache[runKey, *run]
	amnesia *lru.Cache[string, *atomic.Bool] // by root
	said    atomic.Pointer[saying]           // the latest
}

// A runKey is a client's thread, or for a client with no ids, a link of its chain.
type runKey struct {
	project, agent, session, thread string
	link                            memory.Hash
}

// maxRuns are kept in memory. Others are loaded again when they go on.
const maxRuns = 1024

func newRuns(e *engine.Engine) *runs {
	rs := &runs{engine: e}
	rs.byID, _ = lru.New[string, *run](maxRuns) // the sizes are valid
	rs.latest, _ = lru.New[runKey, *run](maxRuns)
	rs.amnesia, _ = lru.New[string, *atomic.Bool](8 * maxRuns)
	return rs
}

// move sets where a run stands. The caller holds its lock.
func (rs *runs) move(r *run, head memory.Head) {
	key := runKey{project: r.ProjectID, agent: r.Agent, session: r.Session, thread: r.Thread}
	tip := func(h memory.Head) runKey {
		for _, link := range []memory.Hash{h.Asked, h.Replied, h.Stored} {
			if r.Session == "" && !link.IsZero() {
				key.link = link
			}
		}
		return key
	}
	if before := tip(r.head); r.Session == "" {
		if holder, _ := rs.latest.Peek(before); holder == r {
			rs.latest.Remove(before)
		}
	}
	r.head = head
	rs.latest.Add(tip(head), r)
	if r.Session == "" && !head.Stored.IsZero() { // the client may go on either way
		rs.latest.Add(tip(memory.Head{Replied: head.Replied}), r)
	}
	rs.byID.Add(r.ID, r)
}

// follows reports whether a history goes on from the run's last request and
// reply. Leniently, the reply may be missing from it or changed: it was cut short,
// or the client keeps it in a form of its own.
func (r *run) follows(h *transcript.History, leniently bool) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if h.Has(r.head.Replied) || h.Has(r.head.Stored) || h.Partial() && h.Seed.IsZero() {
		return true
	}
	n, ok := h.Find(transcript.Mark{Link: r.head.Asked})
	unanswered := r.head.Replied.IsZero() && (r.Session != "" || r.head.Answered || r.failed && n == len(h.Messages))
	return ok && (unanswered || leniently && n < len(h.Messages))
}

// find returns the run that a request continues, or else a new one that is not
// yet known to anyone. settle waits for the store to catch up with memory.
func (rs *runs) find(ctx context.Context, a engine.Actor, id identity, h *transcript.History, settle func()) (r *run, isNew bool) {
	key := runKey{project: a.Project.ID, agent: a.Agent, session: id.session, thread: id.thread}
	latest := rs.recent(key, h)
	if latest != nil && latest.follows(h, false) {
		return latest, false
	}
	if id.session == "" {
		if latest = nil; h.Opening() == len(h.Messages) && !h.Partial() {
			return rs.begin(a, id, nil, store.Match{}, h), true
		}
	}

	settle()
	rs.finding.Lock()
	defer rs.finding.Unlock()
	if id.session != "" && latest == nil {
		latest = rs.latestOf(ctx, a, key)
	}
	ownThread := latest != nil && latest.Thread == id.thread
	match, err := rs.engine.Store.Deepest(ctx, a.Reader(), store.ChainQuery{Chain: h.Links(), Session: id.session, Thread: id.thread, ThreadOnly: ownThread})
	rs.report(err)
	parent := latest
	if err == nil {
		parent = rs.adopt(ctx, a, match.Run)
	}
	if parent != nil && parent.Session == id.session && parent.Thread == id.thread && parent.follows(h, true) {
		return parent, false
	}
	return rs.begin(a, id, parent, match, h), true
}

func (rs *runs) report(err error) {
	if !errors.Is(err, memory.ErrNotFound) {
		rs.engine.Health.Report("reading runs", err)
	}
}

// recent returns the run in memory that a request most likely belongs to.
func (rs *runs) recent(key runKey, h *transcript.History) *run {
	if key.session != "" {
		r, _ := rs.latest.Get(key)
		return r
	}
	_, end := h.LastReply()
	for _, key.link = range []memory.Hash{h.Head(), h.Mark(end).Link} {
		if r, ok := rs.latest.Get(key); ok {
			return r
		}
	}
	return nil
}

// latestOf returns the latest run of a session: of the thread, or else any.
func (rs *runs) latestOf(ctx context.Context, a engine.Actor, key runKey) *run {
	stored, err := rs.engine.Store.LatestRun(ctx, a.Reader(), key.session, key.thread)
	if rs.report(err); err == nil {
		return rs.adopt(ctx, a, stored)
	}
	key.thread = ""
	r, _ := rs.latest.Get(key)
	return r
}

// adopt returns a stored run's state in memory, loading it if need be.
func (rs *runs) adopt(ctx context.Context, a engine.Actor, stored memory.Run) *run {
	if r, ok := rs.byID.Get(stored.ID); ok {
		return r
	}
	reader, s := a.Reader(), rs.engine.Store
	r := &run{Run: stored, head: stored.Head, amnesia: new(atomic.Bool)}
	on, err := s.Amnesia(ctx, reader, stored.RootID)
	r.amnesia.Store(on || err != nil)
	if shared, known, _ := rs.amnesia.PeekOrAdd(stored.RootID, r.amnesia); known {
		r.amnesia = shared
	}
	if body, err := s.Plan(ctx, reader, stored.ID); !errors.Is(err, memory.ErrNotFound) {
		if r.state = planned; err != nil || json.Unmarshal(body, &r.plan) != nil {
			r.plan, r.state = window.Plan{}, lost
		}
		r.seen = r.plan.Revision()
	}
	if bill, err := s.LastTurn(ctx, reader, stored.ID); err == nil {
		r.last = lastTurn{at: bill.Time, model: bill.Model, prompt: bill.Prompt(), cached: bill.CacheRead+bill.CacheWrite > 0}
	}
	rs.byID.Add(r.ID, r)
	return r
}

// begin returns a new run. With a parent, it is a fork or a sub-agent of that one,
// and shares the matched history with it.
func (rs *runs) begin(a engine.Actor, id identity, parent *run, shared store.Match, h *transcript.History) *run {
	r := &run{amnesia: new(atomic.Bool), Run: memory.Run{
		ID: memory.NewID(), ProjectID: a.Project.ID, Agent: a.Agent, Session: id.session, Thread: id.thread, Dir: a.Dir,
		Head: memory.Head{Asked: shared.Link, Answered: shared.Answered}, CreatedAt: time.Now(),
	}}
	r.RootID, r.head = r.ID, r.Head
	if parent != nil {
		r.ParentID = parent.ID
		if r.amnesia.Store(parent.amnesia.Load()); parent.Session == id.session {
			r.RootID, r.amnesia = parent.RootID, parent.amnesia
		}
		r.inherit(parent, h)
	}
	rs.amnesia.Add(r.RootID, r.amnesia)
	return r
}

// inherit takes what still holds of the parent's plan, so that the prompt starts
// as the parent's did.
func (r *run) inherit(parent *run, h *transcript.History) {
	parent.mu.Lock()
	defer parent.mu.Unlock()
	edited := parent.state == lost || parent.plan.Edits()
	plan, ok := parent.plan.Fork(h)
	// The store may be behind, so the plan's own marks count as shared history too.
	shares := !r.Head.Asked.IsZero() || h.Has(parent.head.Asked) || len(plan.Deltas)+len(plan.Rounds) > 0
	switch {
	case parent.state == unplanned:
	case shares && ok && parent.state != lost:
		r.plan, r.state, r.seen, r.last = plan, inherited, plan.Revision(), parent.last
		r.last.forked = !h.Has(parent.head.Asked)
	case parent.plan.Bare != "":
		r.plan.Bare, r.state = parent.plan.Bare, lost
	case edited && h.Signed(0):
		r.state = lost
	}
}
