package recall

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

// A Match is how well an index holds something to answer a query.
type Match struct {
	// Words is about the share of the query's words that it has, and Similarity how like
	// the query its meaning is. Both go from 0 to about 1.
	Words, Similarity float64
	// Score is the two together, with whatever else the index knows.
	Score float64
	// Start is the byte at which the piece with that meaning starts.
	Start int
}

// answers reports whether there is evidence enough for an answer: in words, in meaning, or in
// the two together. A large memory has a little of each for any question.
func (m Match) answers() bool {
	return m.Words >= 0.3 || m.Similarity >= 0.35 || m.Words+m.Similarity >= 0.5
}

// Blend is what similarity counts beside words.
const Blend = 0.8

// Degrees of similarity.
const (
	Faint   = 0.1  // below it, a text is as good as unrelated
	Slight  = 0.15 // it may be about the same things
	Related = 0.25 // it is about the same things
	Close   = 0.4  // it may be the answer, with no word in common
	Alike   = 0.6  // it asks for the same
	Same    = 0.8  // it says the same, or just the opposite
)

// The weights of what a search finds by another way than the query's own words.
const (
	AliasWeight    = 0.9
	RelationWeight = 0.4
	ExpandedWeight = 0.8
	FormerWeight   = 0.7
	LoanWeight     = 0.6
)

const (
	literalBonus   = 0.3
	outdatedWeight = 0.6
	// A result with less than this share of the best one's score is left out.
	tail = 0.2
)

// A Ranking merges what several searches found. The zero value is ready.
type Ranking struct {
	results []Result
	// ceiling, unless it is 0, is the lowest score of the project's own facts that clearly bear on a query.
	ceiling float64
}

// Add takes what one search for a query found. Loans come last, and stay below the
// project's own answers.
func (k *Ranking) Add(q Query, found []Result, weight float64) {
	lead := leader(found)
	for i, r := range found {
		piece := none
		if r.Match.Similarity >= Related {
			piece = r.Match.Start
		}
		p := q.passage(strings.TrimPrefix(r.Text, r.label), piece)
		r.Text, r.Offset, r.Partial = r.label+strings.Clone(p.Text), p.Offset, !p.Whole
		r.Score, r.good = r.Match.Score, (r.Match.answers() || i == lead) && !q.isNumber()
		if !p.Whole && piece == none && r.Match.Words > 0 {
			r.Score *= 0.7 + 0.3*min(1, p.Coverage/r.Match.Words) // its words may lie far apart
		}
		if p.Literal {
			r.Score, r.good = r.Score+literalBonus, true
		}
		if r.Score *= weight * (1 + r.prior); r.Outdated {
			r.Score *= outdatedWeight
		}
		if r.label != "" && k.ceiling > 0 {
			r.Score = min(r.Score, k.ceiling-0.001)
		} else if r.Kind == "fact" && weight == 1 && q.BearsOn(p.Text) {
			k.ceiling = min(cmp.Or(k.ceiling, r.Score), r.Score)
		}
		k.results = append(k.results, r)
	}
}

// leader returns the place of a fact whose meaning is much closer than that of any other, or
// none. Facts are few and unlike each other, so that is evidence where the degree alone is not.
func leader(found []Result) int {
	const margin = 0.08
	lead, first, second := none, Slight, Slight
	for i, r := range found {
		if s := r.Match.Similarity; r.Kind == "fact" && s > first {
			lead, first, second = i, s, first
		} else if r.Kind == "fact" {
			second = max(second, s)
		}
	}
	if first-second < margin {
		return none
	}
	return lead
}

// AddNamed takes an entity that the query names, and perhaps is nothing but a name of.
func (k *Ranking) AddNamed(r Result, exactly bool) {
	if r.Score, r.good = 0.9, true; exactly {
		r.Score = 4
	}
	if r.Partial = len(r.Text) > passageBytes; r.Partial {
		r.Text = r.Text[:strings.LastIndexByte(r.Text[:passageBytes], '\n')+1] + "…"
	}
	k.results = append(k.results, r)
}

// Best returns the best results, or all for a limit of 0, and nothing if none is a good
// answer. Of several of a kind with the same text it keeps one, and those that nearly
// repeat a better one come last.
func (k *Ranking) Best(limit int) []Result {
	best := []Result{}
	if !slices.ContainsFunc(k.results, func(r Result) bool { return r.good }) {
		return best
	}
	sortByScore(k.results)
	var repeats []Result
	var shown copies
	seen := map[[2]string]bool{}
	for _, r := range k.results {
		id, text := [2]string{"", r.ID}, [2]string{r.Kind, strings.TrimPrefix(r.Text, r.label)}
		if limit > 0 && (len(best) == limit || r.Score < tail*k.results[0].Score && !r.good) {
			break
		} else if seen[id] || seen[text] {
			continue
		}
		if seen[id], seen[text] = true, true; limit > 0 && shown.repeat(r.Kind, text[1]) {
			r.repeats = true
			repeats = append(repeats, r)
		} else {
			best = append(best, r)
		}
	}
	best = append(best, repeats...)
	for i := range best {
		if best[i].Score = math.Round(best[i].Score*1000) / 1000; i > 0 {
			best[i].Score = min(best[i].Score, best[i-1].Score)
		}
	}
	return best[:min(len(best), cmp.Or(limit, len(best)))]
}

func sortByScore(results []Result) {
	slices.SortStableFunc(results, func(a, b Result) int { return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(b.Seq, a.Seq)) })
}
