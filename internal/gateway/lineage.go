package gateway

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/lore/lore/internal/gateway/transcript"
	"github.com/lore/lore/internal/gateway/window"
	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/engine"
	"github.com/lore/lore/internal/memory/store"
)

// adopt returns a stored run's state in memory, loading it if need be.
func (rs *runs) adopt(ctx context.Context, a engine.Actor, stored memory.Run) *run {
	if r, ok := rs.byID.Get(stored.ID); ok {
		rs.follow(ctx, a, r, stored)
		return r
	}
	choices, err := rs.engine.Store.Choices(ctx, a.Reader(), stored.RootID)
	if err != nil && !errors.Is(err, memory.ErrNotFound) {
		choices.Amnesia = true
		rs.engine.Health.Report("conversation "+stored.ID[:8], fmt.Errorf("it may have had amnesia, so it is not stored until /lore:amnesia:off: %w", err))
	}
	r := &run{Run: stored, head: stored.Head, choices: rs.session(stored.RootID, choices)}
	if rs.load(ctx, a, r); rs.engine.Shared { // the session may be in memory, and behind
		rs.rechoose(ctx, a, r)
	}
	rs.byID.Add(r.ID, r)
	return r
}

// load reads a run's plan and last turn. The caller holds its lock, or is alone with it.
func (rs *runs) load(ctx context.Context, a engine.Actor, r *run) {
	reader, s := a.Reader(), rs.engine.Store
	if body, err := s.Plan(ctx, reader, r.ID); !errors.Is(err, memory.ErrNotFound) {
		r.plan, r.state, r.relevant = window.Plan{}, planned, window.Knowledge{}
		if err != nil || json.Unmarshal(body, &r.plan) != nil {
			r.plan, r.state = window.Plan{}, lost
		}
		r.seen = r.plan.Revision()
	}
	if bill, err := s.LastTurn(ctx, reader, r.ID); err == nil {
		if bill.Model != r.last.model {
			r.last = lastTurn{model: bill.Model}
		}
		r.last.at, r.last.prompt, r.last.cached = bill.Time, bill.Prompt(), bill.CacheRead+bill.CacheWrite > 0
	}
}

// begin returns a new run. With a parent, it is a fork or a sub-agent of that one,
// and shares the matched history with it.
func (rs *runs) begin(a engine.Actor, id identity, parent *run, shared store.Match, h *transcript.History) *run {
	r := &run{Run: memory.Run{
		ID: memory.NewID(), ProjectID: a.Project.ID, Agent: a.Agent, Session: id.session, Thread: id.thread, Dir: a.Dir, Private: !a.Local,
		Head: memory.Head{Asked: shared.Link, Answered: shared.Answered}, CreatedAt: time.Now(),
	}}
	r.RootID, r.head = r.ID, r.Head
	switch {
	case parent == nil:
		r.choices = rs.session(r.ID, memory.Choices{})
		return r
	case parent.Session == id.session:
		r.RootID, r.choices = parent.RootID, parent.choices
	default:
		r.choices = rs.session(r.ID, *parent.choices.Load())
	}
	r.ParentID = parent.ID
	r.inherit(parent, h, id.kind == turn && parent.Thread == r.Thread && parent.RootID == r.RootID)
	return r
}

// session returns the choices that a root's runs share, starting from the given ones.
func (rs *runs) session(root string, first memory.Choices) *atomic.Pointer[memory.Choices] {
	choices := new(atomic.Pointer[memory.Choices])
	choices.Store(&first)
	if shared, known, _ := rs.sessions.PeekOrAdd(root, choices); known {
		return shared
	}
	return choices
}

// inherit takes what still holds of the parent's plan, so that the prompt starts
// as the parent's did. If the run takes the parent's place, that is left to cool,
// and gives up what it had worked out.
func (r *run) inherit(parent *run, h *transcript.History, replaces bool) {
	parent.mu.Lock()
	defer parent.mu.Unlock()
	var worked window.Window
	if replaces {
		worked, parent.window = parent.window, window.Window{}
		parent.warming.halt()
		r.warming = warming{spent: parent.warming.spent, gained: parent.warming.gained}
	}
	edited := parent.state == lost || parent.plan.Edits()
	plan, ok := parent.plan.Fork(h)
	// The store may be behind, so the plan's own marks count as shared history too.
	shares := !r.Head.Asked.IsZero() || h.Has(parent.head.Asked) || len(plan.Deltas)+len(plan.Rounds) > 0
	switch {
	case parent.state == unplanned:
	case shares && ok && parent.state != lost:
		r.plan, r.state, r.seen, r.last = plan, inherited, plan.Revision(), parent.last
		r.window, r.last.forked = worked, !h.Has(parent.head.Asked)
	case parent.plan.Bare != "":
		r.plan.Bare, r.state = parent.plan.Bare, lost
	case edited && h.Signed(0):
		r.state = lost
	}
}
