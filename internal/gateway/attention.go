package gateway

import (
	"context"
	"slices"
	"strings"

	"github.com/lore/lore/internal/gateway/window"
)

// moreTools is why a prompt's start changed, as the ledger names it.
const moreTools = "Lore gave the model more of the client's tools"

// attend keeps the plan's shortlist of tools, and reports whether it changed. One is
// begun only where the prompt starts anew. It then grows by what is required, and by
// what a new message calls for only while there is next to no cache to lose.
//
// The caller holds the run's lock.
func (x *exchange) attend(ctx context.Context, first bool) bool {
	h, list := x.history, x.plan.Shortlist
	if !x.settings.ToolAttention.Enabled && !x.upstream.local() || x.plan.Bare != "" {
		if x.plan.Shortlist = nil; list != nil {
			x.reset(ctx, moreTools)
		}
		return list != nil
	}
	catalog, anew := window.Catalog(h), x.change != "" || first && !x.plan.Bound(h, nil)
	if catalog == nil || list == nil && !anew {
		return false
	}
	var offered []string
	if list != nil {
		offered = list.Names
	}
	if anew {
		_, words := h.Ask(h.Start, len(h.Messages))
		x.plan.Shortlist, x.cold = shortlist(offered, catalog.Grow(nil, words, x.plan.Required(h, h.Start)...)), true
		return true
	}
	reply, end := h.LastReply()
	_, words := h.Ask(end, len(h.Messages))
	if words != "" && (x.plan.Bound(h, nil) || x.run.window.Apply(h, &x.plan).Tokens >= minJudged) {
		words = ""
	}
	grown := shortlist(offered, catalog.Grow(nil, words, x.plan.Required(h, reply)...))
	if len(grown.Names) == len(offered) {
		return false
	}
	x.widen(ctx, grown)
	return true
}

// shortlist adds to the names that are offered. It keeps those that this request does
// not declare, as the next may.
func shortlist(offered, more []string) *window.Shortlist {
	names := slices.Clone(offered)
	for _, name := range more {
		if !slices.Contains(names, name) {
			names = append(names, strings.Clone(name))
		}
	}
	return &window.Shortlist{Names: names}
}

// widen gives the plan a longer shortlist. Thinking that is bound to the old one has to
// go, and with it the reply's hidden rounds so far: the model then starts its reply again.
func (x *exchange) widen(ctx context.Context, list *window.Shortlist) {
	x.plan.Shortlist, x.change, x.cold = list, moreTools, true
	if r := &x.rounds; x.plan.Bound(x.history, r.messages) {
		x.reset(ctx, moreTools)
		r.messages, r.quotes, r.tokens = nil, nil, 0
	}
}

// load answers one call of the loader.
func (x *exchange) load(arguments string) string {
	r, offered := &x.rounds, x.plan.Shortlist.Names
	grown, result := window.Catalog(x.history).Load(slices.Concat(offered, r.loads), embedded(strings.TrimSpace(arguments)).Raw)
	r.loads = shortlist(offered, grown).Names[len(offered):]
	return result
}

// offerLoaded puts the tools that the model has just asked for in the prompt.
func (x *exchange) offerLoaded(ctx context.Context) {
	r := &x.rounds
	if len(r.loads) == 0 {
		return
	}
	x.run.mu.Lock()
	defer x.run.mu.Unlock()
	x.widen(ctx, shortlist(x.plan.Shortlist.Names, r.loads))
	x.fit(ctx)
	x.commit()
	x.prompt.Append(r.messages...)
	x.prompt.Tokens, r.loads = x.prompt.Tokens+r.tokens, nil
}
