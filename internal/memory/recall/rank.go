package recall

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
)

// A Scope is where to search.
type Scope string

// The scopes.
const (
	All       Scope = "all"       // the project, the person's own facts, and what other projects lend
	Session   Scope = "session"   // one conversation, with its forks and sub-agents
	Project   Scope = "project"   // the project alone
	Knowledge Scope = "knowledge" // facts, entities and lat.md
	Messages  Scope = "messages"  // events
)

// Scopes lists the scopes.
var Scopes = []Scope{All, Session, Project, Knowledge, Messages}

// ParseScope reads a scope's name. The empty name is All.
func ParseScope(name string) (Scope, error) {
	scope := Scope(cmp.Or(strings.ToLower(strings.TrimSpace(name)), string(All)))
	if !slices.Contains(Scopes, scope) {
		return "", fmt.Errorf("unknown scope %q: use all, session, project, knowledge or messages", name)
	}
	return scope, nil
}

// The weights of what a search finds by another way than the query's own words.
const (
	AliasWeight    = 0.9
	RelationWeight = 0.4
	LoanWeight     = 0.6
)

// A Ranking merges what several searches found. The zero value is ready.
type Ranking struct {
	results []Result
	seen    map[[2]string]bool // by the query and the id
	// ceiling is the lowest score of the project's own facts that clearly bear on a query.
	ceiling float64
}

// Add takes what one search for a query found, best first. Strictness, from 0 to 1,
// is how much that search demanded. The indexes' own scores do not compare, so only
// their order is used. Loans come last, and stay below the project's own answers.
func (k *Ranking) Add(q Query, found []Result, strictness, weight float64) {
	if k.seen == nil {
		k.seen, k.ceiling = map[[2]string]bool{}, math.Inf(1)
	}
	for rank, r := range found {
		key := [2]string{q.literal, r.ID}
		if k.seen[key] {
			continue
		}
		k.seen[key] = true
		p := q.Passage(strings.TrimPrefix(r.Text, r.label))
		r.Text, r.Offset, r.Partial = r.label+strings.Clone(p.Text), p.Offset, !p.Whole
		r.Score = 0.3*strictness + 0.3*p.Coverage + 0.2*5/float64(5+rank) + r.prior
		if p.Literal {
			r.Score += 0.2
		}
		if r.Score *= weight; r.label != "" {
			r.Score = min(r.Score, k.ceiling-0.001)
		} else if r.Kind == "fact" && weight == 1 && q.BearsOn(p.Text) {
			k.ceiling = min(k.ceiling, r.Score)
		}
		r.Score = math.Round(r.Score*1000) / 1000
		k.results = append(k.results, r)
	}
}

// AddNamed takes an entity that the query names, and perhaps is nothing but a name of.
func (k *Ranking) AddNamed(r Result, exactly bool) {
	if r.Score = 0.75; exactly {
		r.Score = 1.1
	}
	if r.Partial = len(r.Text) > passageBytes; r.Partial {
		r.Text = r.Text[:strings.LastIndexByte(r.Text[:passageBytes], '\n')+1] + "…"
	}
	k.results = append(k.results, r)
}

// Best returns the best results, or all for a limit of 0. Of several of a kind with
// the same text it keeps one.
func (k *Ranking) Best(limit int) []Result {
	slices.SortStableFunc(k.results, func(a, b Result) int { return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(b.Seq, a.Seq)) })
	best, seen := []Result{}, map[[2]string]bool{}
	for _, r := range k.results {
		id, text := [2]string{"", r.ID}, [2]string{r.Kind, strings.TrimPrefix(r.Text, r.label)}
		if !seen[id] && !seen[text] && (limit == 0 || len(best) < limit) {
			best, seen[id], seen[text] = append(best, r), true, true
		}
	}
	return best
}
