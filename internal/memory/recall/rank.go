package recall

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/lore/lore/internal/memory"
)

// A Scope is where to search.
type Scope string

// The scopes.
const (
	All       Scope = "all"       // the project, and the person's own facts
	Session   Scope = "session"   // one conversation, with its forks and sub-agents
	Project   Scope = "project"   // the project alone
	Knowledge Scope = "knowledge" // facts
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

// A Result is one thing found.
type Result struct {
	ID        string    `json:"id"`   // with its prefix
	Kind      string    `json:"kind"` // fact, observation or event
	Text      string    `json:"text"`
	Score     float64   `json:"score"`
	SessionID string    `json:"session_id"`
	Seq       int64     `json:"seq"`
	Time      time.Time `json:"time"`
	Source    string    `json:"source"` // a fact's category, or who wrote an event

	Partial bool `json:"partial,omitempty"` // Text is a passage of something longer
	Offset  int  `json:"offset,omitempty"`  // where the passage starts, in bytes

	prior float64
}

// OfFact returns a fact as a result, whole.
func OfFact(f memory.Fact) Result {
	return Result{ID: memory.FactPrefix + f.ID, Kind: "fact", Text: f.Text(), SessionID: f.RunID, Seq: f.Seq, Time: f.CreatedAt, Source: string(f.Category), prior: 0.2}
}

// OfObservation returns an observation as a result, whole.
func OfObservation(o memory.Observation) Result {
	return Result{ID: memory.ObservationPrefix + o.ID, Kind: "observation", Text: o.Text, SessionID: o.RunID, Seq: o.LastSeq, Time: o.Time, Source: "notes", prior: -0.05}
}

// OfEvent returns an event as a result, whole.
func OfEvent(e memory.Event) Result {
	r := Result{ID: memory.EventPrefix + e.ID, Kind: "event", Text: e.Plain(), SessionID: e.RunID, Seq: e.Seq, Time: e.Time, Source: string(e.Origin)}
	switch {
	case e.Kind == memory.ToolCall:
		r.Source = strings.TrimSpace(e.Tool + " call")
	case e.Kind == memory.ToolResult:
		r.Source = strings.TrimSpace(e.Tool + " output")
	case e.Origin == memory.FromPerson:
		r.prior = 0.05
	}
	return r
}

// A Ranking merges what several searches for one query found.
type Ranking struct {
	Query   Query
	results []Result
}

// Add takes what one search found, best first. Strictness, from 0 to 1, is how
// much that search demanded. The indexes' own scores do not compare, so only
// their order is used.
func (k *Ranking) Add(found []Result, strictness float64) {
	for rank, r := range found {
		if slices.ContainsFunc(k.results, func(have Result) bool { return have.ID == r.ID }) {
			continue
		}
		p := k.Query.Passage(r.Text)
		r.Text, r.Offset, r.Partial = strings.Clone(p.Text), p.Offset, !p.Whole
		r.Score = 0.3*strictness + 0.3*p.Coverage + 0.2*5/float64(5+rank) + r.prior
		if p.Literal {
			r.Score += 0.2
		}
		r.Score = math.Round(r.Score*1000) / 1000
		k.results = append(k.results, r)
	}
}

// Best returns the best results, or all for a limit of 0. Of several events with
// the same text it keeps one.
func (k *Ranking) Best(limit int) []Result {
	slices.SortStableFunc(k.results, func(a, b Result) int { return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(b.Seq, a.Seq)) })
	best, seen := []Result{}, map[[2]string]bool{}
	for _, r := range k.results {
		if key := [2]string{r.Kind, r.Text}; !seen[key] && (limit == 0 || len(best) < limit) {
			best, seen[key] = append(best, r), true
		}
	}
	return best
}
