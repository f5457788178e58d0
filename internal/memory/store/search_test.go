package store_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/store"
)

// index stores events whose terms are the texts.
func index(t *testing.T, s *store.Store, texts ...string) {
	must(t, s.Write(t.Context(), project, func(ctx context.Context, tx *store.Tx) (err error) {
		for _, text := range texts {
			events := []memory.Event{{Text: memory.Clip(text, 100)}}
			err = errors.Join(err, appendEvents(ctx, tx, events...))
			err = errors.Join(err, tx.IndexEvent(ctx, events[0], text))
		}
		return err
	}))
}

func found(t *testing.T, s *store.Store, need store.Need, terms ...string) (seqs []int64) {
	t.Helper()
	events, err := s.SearchEvents(t.Context(), admin, store.Search{Terms: terms, Need: need})
	must(t, err)
	for _, e := range events {
		seqs = append(seqs, e.Seq)
	}
	return seqs
}

func TestSearchFindsWhatAScanFinds(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *store.Store) {
		random, vocabulary := rand.New(rand.NewPCG(1, 2)), strings.Fields("the and or not 用户 户身 é 42 a b")
		pick := func(n int) (words []string) {
			for range n {
				words = append(words, vocabulary[random.IntN(len(vocabulary))])
			}
			return words
		}
		var texts []string
		for range 40 {
			texts = append(texts, strings.Join(pick(1+random.IntN(12)), " "))
		}
		index(t, s, texts...)
		for range 90 {
			need, terms := store.Need(random.IntN(3)), pick(1+random.IntN(3))
			var want []int64
			for i, text := range texts {
				has := func(part string) bool { return strings.Contains(" "+text+" ", " "+part+" ") }
				lacks := func(term string) bool { return !has(term) }
				if [...]bool{store.Phrase: has(strings.Join(terms, " ")), store.AllTerms: !slices.ContainsFunc(terms, lacks), store.AnyTerm: slices.ContainsFunc(terms, has)}[need] {
					want = append(want, int64(i+1))
				}
			}
			if got := found(t, s, need, terms...); !slices.Equal(slices.Sorted(slices.Values(got)), want) {
				t.Errorf("need %d of %q finds %v, want %v", need, terms, got, want)
			}
		}
		for _, syntax := range []string{`'`, `\`, `zz:*`, `!zz`, `zz' | 'the`, `+`, `"`, strings.Repeat("z", 5000)} {
			if got := found(t, s, store.AllTerms, syntax); got != nil {
				t.Errorf("%.20q finds %v", syntax, got)
			}
		}
	})
}

func TestRareTermsAndShortTextsRankFirst(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *store.Store) {
		index(t, s, "rare", "rare x y z", "usual usual", "usual x", "usual x y", "usual x y z", "x", "x", "x", "x", "x", "x")
		if got := found(t, s, store.AnyTerm, "usual", "rare"); !slices.Equal(got[:1], []int64{1}) || !slices.Equal(got[3:], []int64{4, 5, 6}) {
			t.Errorf("the order is %v", got)
		}
	})
}

func TestALongTextIsSearchedWhole(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *store.Store) {
		var words []string
		for i := range 20_000 {
			words = append(words, fmt.Sprint("w", i))
		}
		index(t, s, strings.Join(words, " "), "first "+strings.Repeat("again ", 1000)+"last")
		for _, test := range []struct {
			need  store.Need
			terms []string
			want  []int64
		}{
			{store.Phrase, words[15_980:16_020], []int64{1}},
			{store.Phrase, words[19_998:], []int64{1}},
			{store.Phrase, []string{"w19999", "w19998"}, nil},
			{store.Phrase, []string{"again", "last"}, []int64{2}},
			{store.AllTerms, []string{"w0", "w19999"}, []int64{1}},
			{store.AllTerms, []string{"first", "last"}, []int64{2}},
			{store.AllTerms, []string{"w0", "last"}, nil},
			{store.AnyTerm, []string{"again"}, []int64{2}},
		} {
			if got := found(t, s, test.need, test.terms...); !slices.Equal(got, test.want) {
				t.Errorf("need %d of %q finds %v", test.need, test.terms, got)
			}
		}
	})
}

func TestARefinedObservationIsFoundByItsNewTerms(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *store.Store) {
		fill(t, s, project)
		must(t, s.Write(t.Context(), project, func(ctx context.Context, tx *store.Tx) error { return tx.Refine(ctx, project, "model", "new", "new") }))
		for term, want := range map[string]int{"word": 0, "new": 1} {
			if got, err := s.SearchObservations(t.Context(), admin, store.Search{Terms: []string{term}}); err != nil || len(got) != want {
				t.Errorf("%q finds %d: %v", term, len(got), err)
			}
		}
	})
}
