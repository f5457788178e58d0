package engine

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/recall"
	"github.com/lore/lore/internal/memory/store"
)

// A Question is a search of the memory.
type Question struct {
	Query string
	Scope recall.Scope
	// Root, if not empty, keeps events and observations to the session of that
	// root run. The Session scope needs it.
	Root  string
	Limit int // 0 for all
	// NoFacts leaves knowledge out, whatever the scope.
	NoFacts bool
}

// Search is Recall for a person or a program. A query that is an id fetches that item
// whole. With a run, events and observations are those of its session; the Session
// scope takes the latest if none is given.
func (e *Engine) Search(ctx context.Context, a Actor, query string, scope recall.Scope, run string, limit int) ([]recall.Result, error) {
	if len(query) > MaxQuery {
		return nil, memory.Refuse(memory.TooLarge, "the query has %d bytes, and may have at most %d", len(query), MaxQuery)
	}
	e.Absorb(ctx, a)
	if p, err := e.Store.Project(ctx, a.Project.ID); err == nil && p.IndexedSeq < p.LastSeq {
		e.await(ctx, p.ID, store.Indexing)
	}
	q := Question{Query: query, Scope: scope, Limit: limit}
	if run != "" {
		found, err := e.Session(ctx, a, run)
		if q.Root = found.RootID; err != nil {
			return nil, err
		}
	} else if scope == recall.Session {
		latest, err := e.Store.Runs(ctx, a.Reader(), 1)
		if err != nil || len(latest) == 0 {
			return []recall.Result{}, err
		}
		q.Root = latest[0].RootID
	}
	const shortest = 8 // of a bare id, which a word could be mistaken for
	if prefix, id := memory.SplitID(query); prefix != "" || len(id) >= shortest && strings.Trim(id, "0123456789abcdef-") == "" {
		if whole, err := e.Fetch(ctx, a.Reader(), q.Root, query); err == nil {
			return []recall.Result{whole}, nil
		}
	}
	return e.Recall(ctx, a.Reader(), q)
}

// Recall searches facts, observations and events. It asks for the query as a
// phrase, then for all of its keywords, then for any, until it has enough.
func (e *Engine) Recall(ctx context.Context, r memory.Reader, q Question) ([]recall.Result, error) {
	type source func(store.Search) ([]recall.Result, error)
	facts := func(s store.Search) ([]recall.Result, error) {
		if q.NoFacts {
			return nil, nil
		}
		return results(recall.OfFact)(e.Store.SearchFacts(ctx, r, s, store.FactFilter{}))
	}
	events := func(s store.Search) ([]recall.Result, error) {
		return results(recall.OfEvent)(e.Store.SearchEvents(ctx, r, s))
	}
	notes := func(s store.Search) ([]recall.Result, error) {
		return results(recall.OfObservation)(e.Store.SearchObservations(ctx, r, s))
	}
	sources := []source{facts, events, notes}
	switch q.Scope {
	case recall.Session:
		if sources = sources[1:]; q.Root == "" {
			return nil, memory.Refuse(memory.InvalidRunID, "the session scope needs a run")
		}
	case recall.Project:
		r.Personal = ""
	case recall.Knowledge:
		sources = sources[:1]
	case recall.Messages:
		sources = sources[1:2]
	}

	ranking := recall.Ranking{Query: recall.Parse(q.Query)}
	steps := []store.Search{
		{Need: store.Phrase, Terms: ranking.Query.Phrase},
		{Need: store.AllTerms, Terms: ranking.Query.Keywords},
		{Need: store.AnyTerm, Terms: ranking.Query.Any},
	}
	if len(ranking.Query.Phrase) == 1 {
		steps = steps[:1]
	}
	for _, search := range sources {
		for i, step := range steps {
			step.Root, step.Limit = q.Root, 3*q.Limit // some will be copies of each other
			found, err := search(step)
			if err != nil {
				return nil, fmt.Errorf("search: %w", err)
			}
			if ranking.Add(found, 1-float64(i)/2); q.Limit > 0 && len(found) >= 2*q.Limit {
				break
			}
		}
	}
	return ranking.Best(q.Limit), nil
}

func results[T any](of func(T) recall.Result) func([]T, error) ([]recall.Result, error) {
	return func(found []T, err error) ([]recall.Result, error) {
		list := make([]recall.Result, len(found))
		for i, item := range found {
			list[i] = of(item)
		}
		return list, err
	}
}

// Fetch returns the whole of what an id, or the start of one, names. The prefix
// is optional. Root is as in a Question.
func (e *Engine) Fetch(ctx context.Context, r memory.Reader, root, prefixed string) (recall.Result, error) {
	prefix, id := memory.SplitID(prefixed)
	if id == "" {
		return recall.Result{}, memory.ErrNotFound
	}
	if prefix == "" || prefix == memory.FactPrefix {
		if f, err := e.Store.Fact(ctx, r, id); !errors.Is(err, memory.ErrNotFound) {
			return recall.OfFact(f), err
		}
	}
	if prefix == "" || prefix == memory.ObservationPrefix {
		if o, err := e.Store.Observation(ctx, r, root, id); !errors.Is(err, memory.ErrNotFound) {
			return recall.OfObservation(o), err
		}
	}
	if prefix == "" || prefix == memory.EventPrefix {
		event, err := e.Store.Event(ctx, r, root, id)
		return recall.OfEvent(event), err
	}
	return recall.Result{}, memory.ErrNotFound
}
