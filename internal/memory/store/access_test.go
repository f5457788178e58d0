package store_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/store"
)

// Each of these is stored as an event, an observation and a fact, whose text is its name.
var written = []struct {
	name, agent string
	trust       memory.Trust
	scopes      []string
	private     bool
}{
	{name: "open", agent: "coder", trust: memory.Normal},
	{name: "team", agent: "coder", trust: memory.Normal, scopes: []string{"team:web"}},
	{name: "both", agent: "coder", trust: memory.Normal, scopes: []string{"team:web", "hr"}},
	{name: "private", agent: "coder", trust: memory.Normal, private: true},
	{name: "doubtful", agent: "newcomer", trust: memory.Quarantine},
}

func populate(ctx context.Context, tx *store.Tx) error {
	err := appendEvents(ctx, tx)
	for _, w := range written {
		run := memory.Run{ID: w.name, RootID: w.name, ProjectID: project, Agent: w.agent, Private: w.private}
		events := []memory.Event{{Text: w.name, RunID: run.ID, Agent: w.agent, Trust: w.trust, Scopes: w.scopes, Private: w.private}}
		err = errors.Join(err, tx.AddRun(ctx, run, w.trust), appendEvents(ctx, tx, events...))
		e := events[0]
		err = errors.Join(err,
			tx.IndexEvent(ctx, e, "word"),
			tx.AddObservation(ctx, memory.Observation{ID: w.name, ProjectID: project, RunID: run.ID, Text: w.name, FirstSeq: e.Seq, LastSeq: e.Seq}, 0, w.trust, w.scopes, "word"),
			// They all have one key, and none displaces another.
			tx.AddVersion(ctx, &memory.Fact{
				ID: w.name, Key: map[bool]string{false: "key", true: "another"}[w.private], Statement: memory.Statement{Content: w.name},
				ProjectID: project, Agent: w.agent, Trust: w.trust, Scopes: w.scopes, SourceID: e.ID,
			}, "word"))
	}
	return err
}

func names[T any](name func(T) string) func([]T, error) string {
	return func(rows []T, err error) string {
		var list []string
		for _, row := range rows {
			list = append(list, name(row))
		}
		if slices.Sort(list); err != nil {
			return err.Error()
		}
		return strings.Join(list, " ")
	}
}

func TestEveryReadGoesThroughTheGate(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *store.Store) {
		ctx := t.Context()
		must(t, s.Write(ctx, project, populate))
		events := names(func(e memory.Event) string { return e.Text })
		observations := names(func(o memory.Observation) string { return o.Text })
		facts := names(func(f memory.Fact) string { return f.Content })
		runs := names(func(r memory.RunSummary) string { return r.Title })

		for _, test := range []struct {
			reader      memory.Reader
			text, facts string
		}{
			{memory.Reader{Agent: "other"}, "open", "open private"},
			{memory.Reader{Agent: "coder"}, "open private", "open private"},
			{memory.Reader{Agent: "newcomer"}, "doubtful open", "doubtful open private"},
			{memory.Reader{Scopes: []string{"team:*"}}, "open team", "open private team"},
			{memory.Reader{Scopes: []string{"team:*", "hr"}}, "both open team", "both open private team"},
			{memory.Reader{Scopes: []string{"team:we?", "TEAM:web", "[h]r", "%"}}, "open", "open private"},
			{memory.Reader{Scopes: []string{"*"}, Only: []string{"h*"}}, "both open", "both open private"},
			{memory.Reader{Admin: true}, "both open private team", "both open private team"},
			{admin, "both doubtful open private team", "both doubtful open private team"},
			{memory.Reader{Project: "another", Admin: true, Reviewer: true}, "", ""},
		} {
			r, search := test.reader, store.Search{Terms: []string{"word"}}
			if r.Project == "" {
				r.Project = project
			}
			var byID []memory.Observation
			var factsByID []memory.Fact
			for _, w := range written {
				if o, err := s.Observation(ctx, r, "", w.name); err == nil {
					byID = append(byID, o)
				}
				if f, err := s.Fact(ctx, r, w.name); err == nil {
					factsByID = append(factsByID, f)
				}
			}
			for i, got := range []string{
				events(s.Events(ctx, r, store.EventFilter{})), events(s.SearchEvents(ctx, r, search)), runs(s.Runs(ctx, r, 0)),
				observations(s.Observations(ctx, r, 0)), observations(s.SearchObservations(ctx, r, search)), observations(byID, nil),
			} {
				if got != test.text {
					t.Errorf("%+v: read %d gave %q, want %q", r, i, got, test.text)
				}
			}
			for i, got := range []string{facts(s.Facts(ctx, r, store.FactFilter{}, 0)), facts(s.SearchFacts(ctx, r, search, store.FactFilter{})), facts(factsByID, nil)} {
				if got != test.facts {
					t.Errorf("%+v: read %d gave the facts %q, want %q", r, i, got, test.facts)
				}
			}
		}

		// The gate comes before the limit, which newer rows would use up.
		if got := events(s.SearchEvents(ctx, memory.Reader{Project: project}, store.Search{Terms: []string{"word"}, Limit: 1})); got != "open" {
			t.Errorf("the best hit is %q", got)
		}
	})
}

func TestAPlanThatQuotesWhatIsGoneIsStoredVoid(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *store.Store) {
		ctx := t.Context()
		must(t, s.Write(ctx, project, populate))
		r := memory.Reader{Project: project, Agent: "coder"}
		for quoted, want := range map[string]string{"k:open": "plan", "k:erased": "", "k:team": ""} {
			must(t, s.Write(ctx, project, func(ctx context.Context, tx *store.Tx) error {
				return tx.PutPlan(ctx, r, "open", []byte("plan"), []string{quoted})
			}))
			if got, err := s.Plan(ctx, r, "open"); err != nil || string(got) != want {
				t.Errorf("quoting %s it is %q, %v", quoted, got, err)
			}
		}
	})
}
