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

// embedAll gives every text the same vector, and returns a probe that finds them all.
func embedAll(t *testing.T, s *store.Store) *memory.Probe {
	probe := &memory.Probe{Model: "model", Vector: memory.Vector{1, 2, 3}}
	must(t, s.Write(t.Context(), project, func(ctx context.Context, tx *store.Tx) (err error) {
		for _, source := range []store.Source{"", store.Events, store.Observations, store.Facts} {
			var passages []store.Passage
			for i := 0; source != "" && i < len(written); i++ {
				passages = append(passages, store.Passage{Ref: int64(i + 1), Vector: probe.Vector})
			}
			at, failure := tx.Embedding(ctx, project, probe.Model)
			at.Facts, at.Shown = at.Ends.Revision, at.Ends.Revision
			_, lapse := tx.Embed(ctx, at, source, passages)
			err = errors.Join(err, failure, lapse)
		}
		return err
	}))
	return probe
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
		foundEvents := names(func(f store.Found[memory.Event]) string { return f.Item.Text })
		foundNotes := names(func(f store.Found[memory.Observation]) string { return f.Item.Text })
		must(t, s.Write(ctx, project, markIndexed))
		probe := embedAll(t, s)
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
				events(s.Events(ctx, r, store.EventFilter{})), foundEvents(s.SearchEvents(ctx, r, seeking("word"))), runs(s.Runs(ctx, r, 0)),
				observations(s.Observations(ctx, r, 0)), foundNotes(s.SearchObservations(ctx, r, seeking("word"))), observations(byID, nil),
				foundEvents(s.SearchEvents(ctx, r, store.Seek{Probe: probe})), foundNotes(s.SearchObservations(ctx, r, store.Seek{Probe: probe})),
			} {
				if got != test.text {
					t.Errorf("%+v: read %d gave %q, want %q", r, i, got, test.text)
				}
			}
			for i, got := range []string{
				facts(s.Facts(ctx, r, store.FactFilter{}, 0)), facts(s.SearchFacts(ctx, r, search, store.FactFilter{})), facts(factsByID, nil),
				facts(s.SearchFacts(ctx, r, store.Search{Probe: probe}, store.FactFilter{})),
			} {
				if got != test.facts {
					t.Errorf("%+v: read %d gave the facts %q, want %q", r, i, got, test.facts)
				}
			}
		}

		// The gate comes before the limit, which newer rows would use up.
		for _, q := range []store.Seek{seeking("word"), {Probe: probe}} {
			q.Limit = 1
			if got := foundEvents(s.SearchEvents(ctx, memory.Reader{Project: project}, q)); got != "open" {
				t.Errorf("the best hit is %q", got)
			}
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
