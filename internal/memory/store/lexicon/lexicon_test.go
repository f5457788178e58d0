package lexicon_test

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/lore/lore/internal/memory/store/lexicon"
)

// history returns versions of some facts, and queries at any of their revisions.
func history() (versions []lexicon.Version, queries []lexicon.Query) {
	random := rand.New(rand.NewPCG(3, 4))
	words := func(most int) (list []string) {
		for range 1 + random.IntN(most) {
			list = append(list, fmt.Sprint("w", random.IntN(1+random.IntN(20))))
		}
		return list
	}
	audiences := []string{"open", "team", "hr"}
	for n := range int64(300) {
		id := random.IntN(120)
		versions = append(versions, lexicon.Version{Row: n + 1, ID: fmt.Sprint(id), Revision: n + 1, Audience: audiences[id%3], Terms: strings.Join(words(10), " ")})
		queries = append(queries, lexicon.Query{Revision: random.Int64N(301), Audiences: audiences[:random.IntN(4)], Terms: words(4)})
	}
	return versions, queries
}

func indexOf(versions []lexicon.Version) *lexicon.Index {
	index := new(lexicon.Index)
	for _, v := range versions {
		index.Add(v)
	}
	return index
}

// inSight returns the versions that a query is for, the oldest first.
func inSight(versions []lexicon.Version, q lexicon.Query) []lexicon.Version {
	live := map[string]lexicon.Version{}
	for _, v := range versions {
		if v.Revision <= q.Revision && slices.Contains(q.Audiences, v.Audience) {
			live[v.ID] = v
		}
	}
	return slices.SortedFunc(maps.Values(live), func(a, b lexicon.Version) int { return cmp.Compare(a.Revision, b.Revision) })
}

// scan is BM25 without an index, as a share of the query's weight.
func scan(versions []lexicon.Version, q lexicon.Query) map[int64]float64 {
	length, counts := 0.0, map[string]map[int64]float64{}
	for _, term := range q.Terms {
		counts[term] = map[int64]float64{}
	}
	for _, v := range versions {
		for term := range strings.FieldsSeq(v.Terms) {
			if length++; counts[term] != nil {
				counts[term][v.Row]++
			}
		}
	}
	scores, n := map[int64]float64{}, float64(len(versions))
	for _, v := range versions {
		var score, whole float64
		for _, holders := range counts {
			count, df := holders[v.Row], float64(len(holders))
			rarity := math.Log(1 + (n-df+0.5)/(df+0.5))
			if whole += rarity; count > 0 {
				score += rarity * count * 2.2 / (count + 1.2*(0.25+0.75*float64(len(strings.Fields(v.Terms)))*n/length))
			}
		}
		if score > 0 {
			scores[v.Row] = score / whole
		}
	}
	return scores
}

func TestASearchAtAnyRevisionScoresAsAScanDoes(t *testing.T) {
	versions, queries := history()
	index, total := indexOf(versions), 0
	for _, q := range queries {
		hits, want := index.Search(q), scan(inSight(versions, q), q)
		bestFirst := slices.IsSortedFunc(hits, func(a, b lexicon.Hit) int { return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(b.Row, a.Row)) })
		if total += len(hits); len(hits) != len(want) || !bestFirst || slices.ContainsFunc(hits, func(h lexicon.Hit) bool { return math.Abs(h.Score-want[h.Row]) > 1e-4 }) {
			t.Fatalf("%+v finds %v, want %v", q, hits, want)
		}
		if q.Limit = 3; !slices.Equal(index.Search(q), hits[:min(3, len(hits))]) {
			t.Fatalf("%+v finds %v, which is not the start of %v", q, index.Search(q), hits)
		}
	}
	if total == 0 {
		t.Error("no query found anything")
	}
}

func TestWhatIsOutOfSightChangesNoScore(t *testing.T) {
	versions, queries := history()
	index := indexOf(versions)
	for _, q := range queries {
		if got, want := index.Search(q), indexOf(inSight(versions, q)).Search(q); !slices.Equal(got, want) {
			t.Fatalf("%+v finds %v, and without the rest %v", q, got, want)
		}
	}
}
