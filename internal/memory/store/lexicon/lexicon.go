// Package lexicon is an inverted index of one project's facts, in memory, ranked
// by BM25.
//
// A search is for one revision and some audiences, and its statistics are of those
// facts alone. So its result is the same whatever has been written since, in other
// projects or out of the reader's sight, which no database's own index promises.
package lexicon

import (
	"cmp"
	"hash/maphash"
	"math"
	"slices"
	"strings"
	"sync"
)

// A Version is one version of a fact.
type Version struct {
	Row      int64 // what a search returns for it
	ID       string
	Revision int64 // from which it is live, until the next of its id
	Audience string
	// Worktree, if not empty, is the only one where it is seen, whatever its audience.
	// It then ends only that worktree's earlier version.
	Worktree string
	Terms    string // separated by spaces
}

// An Index is empty at first. Searches may run together, but not with Add.
type Index struct {
	docs      []doc
	postings  map[string]*[]posting
	audiences map[string]int32
	latest    map[uint64]int32   // by the hash of an id
	filed     map[uint64][]int32 // likewise, the latest in each worktree
	current   int                // the versions that nothing has replaced
}

type doc struct {
	row, from, until int64
	audience, length int32
}

type posting struct{ doc, count int32 }

var seed = maphash.MakeSeed()

// Add takes in a version, which must be newer than all before it.
func (x *Index) Add(v Version) {
	if x.postings == nil {
		x.postings, x.audiences, x.latest = map[string]*[]posting{}, map[string]int32{}, map[uint64]int32{}
		x.filed = map[uint64][]int32{}
	}
	if v.Worktree != "" {
		v.Audience = inWorktree + v.Worktree
	}
	if _, ok := x.audiences[v.Audience]; !ok {
		x.audiences[v.Audience] = int32(len(x.audiences))
	}
	n := int32(len(x.docs))
	d := doc{row: v.Row, from: v.Revision, until: math.MaxInt64, audience: x.audiences[v.Audience]}
	x.succeed(v, n, d.audience)
	for term := range strings.FieldsSeq(v.Terms) {
		list := x.postings[term]
		if list == nil {
			list = new([]posting)
			x.postings[strings.Clone(term)] = list
		}
		if last := len(*list) - 1; last >= 0 && (*list)[last].doc == n {
			(*list)[last].count++
		} else {
			*list = append(*list, posting{n, 1})
		}
		d.length++
	}
	x.docs = append(x.docs, d)
}

// inWorktree starts the name of a worktree's audience, and of no other.
const inWorktree = "\x00"

// succeed ends the versions that the one at n replaces.
func (x *Index) succeed(v Version, n, audience int32) {
	id := maphash.String(seed, v.ID)
	others := slices.DeleteFunc(x.filed[id], func(i int32) bool {
		if v.Worktree != "" && x.docs[i].audience != audience {
			return false
		}
		x.docs[i].until = v.Revision
		x.current--
		return true
	})
	if x.current++; v.Worktree != "" {
		x.filed[id] = append(others, n)
		return
	}
	if before, ok := x.latest[id]; ok {
		x.docs[before].until = v.Revision
		x.current--
	}
	x.latest[id] = n
	delete(x.filed, id)
}

// Bloated reports whether most of the index is versions that have been replaced.
func (x *Index) Bloated() bool { return len(x.docs) > 2*x.current+1000 }

// A Query is for the versions that were live at a revision and have one of the
// audiences, and any of the terms.
type Query struct {
	Revision  int64
	Audiences []string
	Worktree  string
	Hidden    []int64 // the revisions of versions to leave out
	Terms     []string
	Also      []string // if there are any, a hit has one of them too
	Limit     int      // 0 for none
}

// A Hit is a version that matches.
type Hit struct {
	Row int64
	// Score is about the share of the query that it holds, where rare terms weigh more.
	Score float64
}

// A tally is what a search knows of one version. Its length is 0 if it is out of sight.
type tally struct {
	score  float32
	length int32
}

var tallies = sync.Pool{New: func() any { return new([]tally) }}

// Search returns the best hits. Of equal ones the newer comes first.
func (x *Index) Search(q Query) []Hit {
	const k1, b = 1.2, 0.75
	scratch := tallies.Get().(*[]tally)
	defer tallies.Put(scratch)
	*scratch = slices.Grow((*scratch)[:0], len(x.docs))[:len(x.docs)]
	seen := *scratch
	docs, length := x.look(q, seen)
	perTerm := float32(k1 * b * float64(docs) / float64(max(length, 1)))

	terms := slices.Compact(slices.Sorted(slices.Values(q.Terms)))
	var whole float64
	for _, term := range terms {
		list := cmp.Or(x.postings[term], new([]posting))
		holders := 0
		for _, p := range *list {
			if seen[p.doc].length > 0 {
				holders++
			}
		}
		rarity := math.Log(1 + (float64(docs-holders)+0.5)/(float64(holders)+0.5))
		weight := float32((k1 + 1) * rarity)
		whole += rarity
		for _, p := range *list {
			if t := &seen[p.doc]; t.length > 0 {
				// The conversion keeps processors that fuse operations from rounding otherwise.
				t.score += weight * float32(p.count) / (float32(p.count) + k1*(1-b) + float32(perTerm*float32(t.length)))
			}
		}
	}
	if len(q.Also) > 0 {
		x.narrow(seen, q.Also)
	}
	hits := x.best(seen, cmp.Or(q.Limit, len(x.docs)))
	for i := range hits {
		hits[i].Score /= whole
	}
	return hits
}

// look starts a tally for each version, and returns the number and total length of
// those in sight.
func (x *Index) look(q Query, seen []tally) (docs int, length int64) {
	allowed := make([]bool, len(x.audiences))
	for _, name := range append(slices.Clip(q.Audiences), inWorktree+q.Worktree) {
		if i, ok := x.audiences[name]; ok {
			allowed[i] = true
		}
	}
	for i := range x.docs {
		seen[i] = tally{}
		if d := &x.docs[i]; allowed[d.audience] && d.from <= q.Revision && q.Revision < d.until {
			seen[i].length, docs, length = d.length, docs+1, length+int64(d.length)
		}
	}
	for _, revision := range q.Hidden {
		if i, ok := slices.BinarySearchFunc(x.docs, revision, func(d doc, from int64) int { return cmp.Compare(d.from, from) }); ok && seen[i].length > 0 {
			seen[i].length, docs, length = 0, docs-1, length-int64(seen[i].length)
		}
	}
	return docs, length
}

// narrow drops the matches that have none of the terms.
func (x *Index) narrow(seen []tally, terms []string) {
	keep := make([]bool, len(seen))
	for _, term := range terms {
		if list := x.postings[term]; list != nil {
			for _, p := range *list {
				keep[p.doc] = true
			}
		}
	}
	for i := range seen {
		if !keep[i] {
			seen[i].score = 0
		}
	}
}

func (x *Index) best(seen []tally, limit int) (hits []Hit) {
	var floor float32
	trim := func() {
		slices.SortStableFunc(hits, func(a, b Hit) int { return cmp.Compare(b.Score, a.Score) })
		if len(hits) > limit {
			hits, floor = hits[:limit], float32(hits[limit-1].Score)
		}
	}
	for i, t := range slices.Backward(seen) {
		if t.score > floor {
			if hits = append(hits, Hit{x.docs[i].row, float64(t.score)}); len(hits) >= 4*limit {
				trim()
			}
		}
	}
	trim()
	return hits
}
