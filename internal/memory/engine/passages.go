package engine

import (
	"context"
	"strings"
	"time"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/pack"
	"github.com/lore/lore/internal/memory/recall"
	"github.com/lore/lore/internal/memory/store"
)

// AwaitIndex waits briefly until what is in a project's log can be found.
func (e *Engine) AwaitIndex(ctx context.Context, a Actor) {
	if p, err := e.Store.Project(ctx, a.Project.ID); err == nil && p.IndexedSeq < p.LastSeq && !e.Stalled() {
		e.await(ctx, p.ID, store.Indexing)
	}
}

// Passages renders the few passages of conversations that bear on what a person has
// just written, for a model that cannot search by itself. known is asked about the
// prefixed id of each.
func (e *Engine) Passages(ctx context.Context, a Actor, q Question, budget int, known func(id string) bool) (pack.Pack, error) {
	const (
		considered, shown = 12, 3
		minCoverage       = 0.3
	)
	query := recall.Parse(q.Query)
	if len(query.Keywords) < 2 && !isQuestion(q.Query) { // "thanks" is not a subject
		return pack.Pack{}, nil
	}
	q.Scope, q.Limit, q.Quick = recall.Messages, considered, true
	found, err := e.Recall(ctx, a, q)
	var items []pack.Item
	for _, r := range found.Results {
		// A long message is about many things, so four of its words are enough.
		bears := query.Passage(r.Text).Coverage >= min(minCoverage, 4/float64(len(query.Keywords)))
		if bears && len(items) < shown && strings.HasPrefix(r.ID, memory.EventPrefix) && r.Source != string(memory.FromClient) && !isQuestion(r.Text) && !known(r.ID) {
			items = append(items, pack.OfPassage(r.ID, r.Source+", "+r.Time.UTC().Format(time.DateOnly), r.Text, r.Seq))
		}
	}
	p := pack.Render(pack.Earlier, items, budget)
	p.Truncated = false // which would say that knowledge was left out
	return p, err
}

// isQuestion reports whether a text only asks, and so tells nothing.
func isQuestion(text string) bool {
	text = strings.TrimSpace(text)
	return (strings.HasSuffix(text, "?") || strings.HasSuffix(text, "？")) && !strings.Contains(text, ". ") && !strings.ContainsAny(text, "\n。")
}
