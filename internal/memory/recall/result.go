package recall

import (
	"strings"
	"time"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/entity"
)

// A Result is one thing found.
type Result struct {
	ID        string    `json:"id"`   // with its prefix
	Kind      string    `json:"kind"` // fact, observation, event, entity or section
	Text      string    `json:"text"`
	Score     float64   `json:"score"`
	SessionID string    `json:"session_id"`
	Seq       int64     `json:"seq"`
	Time      time.Time `json:"time"`
	Source    string    `json:"source"` // a fact's category or project, or who wrote an event

	Partial bool `json:"partial,omitempty"` // Text is a passage of something longer
	Offset  int  `json:"offset,omitempty"`  // where the passage starts, in bytes

	// Quotes are the prefixed ids of the stored things whose text it holds.
	Quotes []string `json:"-"`

	prior float64
	label string // starts Text, and is no part of what is searched
}

func stored(r Result) Result {
	r.Quotes = []string{r.ID}
	return r
}

// OfFact returns a fact as a result, whole.
func OfFact(f memory.Fact) Result {
	return stored(Result{ID: memory.FactPrefix + f.ID, Kind: "fact", Text: f.Text(), SessionID: f.RunID, Seq: f.Seq, Time: f.CreatedAt, Source: string(f.Category), prior: 0.2})
}

// OfObservation returns an observation as a result, whole.
func OfObservation(o memory.Observation) Result {
	return stored(Result{ID: memory.ObservationPrefix + o.ID, Kind: "observation", Text: o.Text, SessionID: o.RunID, Seq: o.LastSeq, Time: o.Time, Source: "notes", prior: -0.05})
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
	return stored(r)
}

// OfLoan returns another project's fact as a result, whole.
func OfLoan(l memory.Loan) Result {
	return Result{
		ID: memory.FactPrefix + l.ID, Kind: "fact", Text: l.Label() + l.Text(), Time: l.CreatedAt, Source: "project " + l.Lender,
		Quotes: []string{memory.LoanID(l.Fact)}, prior: 0.2, label: l.Label(),
	}
}

// OfSection returns a section of lat.md as a result.
func OfSection(id, text string, changed time.Time) Result {
	return Result{ID: memory.SectionPrefix + id, Kind: "section", Text: text, Time: changed, Source: "lat.md", prior: 0.1}
}

// OfEntity returns an entity as a result, whole. It has the place in the log of its first link.
func OfEntity(e entity.Entity) Result {
	first := e.Links[0].Source
	r := Result{ID: memory.EntityPrefix + e.ID, Kind: "entity", Text: e.Text(), SessionID: first.RunID, Seq: first.Seq, Time: first.Time, Source: "entity"}
	for _, link := range e.Links {
		r.Quotes = append(r.Quotes, link.Source.ID)
	}
	return r
}
