package engine

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/entity"
	"github.com/lore/lore/internal/memory/recall"
	"github.com/lore/lore/internal/memory/store"
	"github.com/lore/lore/internal/source/latmd"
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
	e.AwaitIndex(ctx, a)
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
	if mayBeID(query) {
		if whole, err := e.Fetch(ctx, a, q.Root, query); err == nil {
			return []recall.Result{whole}, nil
		}
	}
	return e.Recall(ctx, a, q)
}

// mayBeID reports whether a query is more likely an id than a word.
func mayBeID(query string) bool {
	const shortest = 8
	prefix, id := memory.SplitID(query)
	return prefix != "" || strings.ContainsAny(id, "#/") || len(id) >= shortest && strings.Trim(id, "0123456789abcdef-") == ""
}

// A source is one index, as a reader sees it.
type source func(store.Search) ([]recall.Result, error)

// Recall searches all that the scope holds: for the query, and then for the other
// names and the relations of the entities that it names.
func (e *Engine) Recall(ctx context.Context, a Actor, q Question) ([]recall.Result, error) {
	if q.Scope == recall.Session && q.Root == "" {
		return nil, memory.Refuse(memory.InvalidRunID, "the session scope needs a run")
	}
	r := a.Reader()
	if q.Scope == recall.Project {
		r.Personal = ""
	}
	s := searcher{Question: q, sources: e.sources(ctx, a, r, q)}
	query := recall.Parse(q.Query)
	steps := []store.Need{store.Phrase, store.AllTerms, store.AnyTerm}
	err := s.ask(query, 1, steps...)
	if err == nil && e.knows(a) {
		var named []entity.Entity
		if named, err = e.named(ctx, a, r, q.Root, q.Query); err == nil {
			err = s.widen(named)
		}
	}
	if err == nil && q.wantsKnowledge() && q.Scope != recall.Project {
		var loans []recall.Result
		loans, err = results(recall.OfLoan)(e.borrow(ctx, a, query))
		s.ranking.Add(query, loans, 0.5, recall.LoanWeight)
	}
	if err != nil {
		return nil, fmt.Errorf("search: %w", err)
	}
	return s.ranking.Best(q.Limit), nil
}

func (q Question) wantsKnowledge() bool {
	return !q.NoFacts && q.Scope != recall.Session && q.Scope != recall.Messages
}

// knows reports whether knowledge is turned on where the actor works.
func (e *Engine) knows(a Actor) bool {
	settings, _ := e.Settings.For(a.Dir)
	return settings.Knowledge.Enabled
}

func (e *Engine) sources(ctx context.Context, a Actor, r memory.Reader, q Question) (sources []source) {
	if q.wantsKnowledge() {
		sections := e.Sections(a)
		sources = append(sources, func(s store.Search) ([]recall.Result, error) {
			return results(recall.OfFact)(e.Store.SearchFacts(ctx, r, s, store.FactFilter{}))
		}, func(s store.Search) ([]recall.Result, error) {
			of := func(s latmd.Section) recall.Result { return recall.OfSection(s.ID, s.Text, s.Time) }
			return results(of)(sections.Search(s.Terms, s.Need != store.AnyTerm, s.Limit), nil)
		})
	}
	if q.Scope != recall.Knowledge {
		sources = append(sources, func(s store.Search) ([]recall.Result, error) {
			return results(recall.OfEvent)(e.Store.SearchEvents(ctx, r, s))
		})
	}
	if q.Scope != recall.Knowledge && q.Scope != recall.Messages {
		sources = append(sources, func(s store.Search) ([]recall.Result, error) {
			return results(recall.OfObservation)(e.Store.SearchObservations(ctx, r, s))
		})
	}
	return sources
}

// Sections returns the lat.md folder of the actor's worktree as it is now. It is empty
// for a caller from elsewhere, who must not read this machine's files.
func (e *Engine) Sections(a Actor) *latmd.Index {
	if !a.Local || a.Dir == "" || !e.knows(a) {
		return new(latmd.Index)
	}
	return e.library.Index(a.Dir)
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
func (e *Engine) Fetch(ctx context.Context, a Actor, root, prefixed string) (recall.Result, error) {
	r := a.Reader()
	prefix, id := memory.SplitID(prefixed)
	for _, kind := range []struct {
		prefix string
		fetch  func() (recall.Result, error)
	}{
		{memory.SectionPrefix, func() (recall.Result, error) {
			s, err := e.Sections(a).Find(id)
			return recall.OfSection(s.ID, s.Whole, s.Time), err
		}},
		{memory.FactPrefix, func() (recall.Result, error) {
			f, err := e.Store.Fact(ctx, r, id)
			return recall.OfFact(f), err
		}},
		{memory.ObservationPrefix, func() (recall.Result, error) {
			o, err := e.Store.Observation(ctx, r, root, id)
			return recall.OfObservation(o), err
		}},
		{memory.EventPrefix, func() (recall.Result, error) {
			event, err := e.Store.Event(ctx, r, root, id)
			return recall.OfEvent(event), err
		}},
		{memory.FactPrefix, func() (recall.Result, error) { return e.fetchLoan(ctx, a, id) }},
		{memory.EntityPrefix, func() (recall.Result, error) { return e.fetchEntity(ctx, a, root, id) }},
	} {
		if id != "" && (prefix == "" || prefix == kind.prefix) {
			if found, err := kind.fetch(); !errors.Is(err, memory.ErrNotFound) {
				return found, err
			}
		}
	}
	return recall.Result{}, memory.ErrNotFound
}
