package memory

import (
	"encoding/json"
	"time"
)

// A Claim gives a value to one property of one thing. Claims about the same
// property compete, and only one of them is live.
type Claim struct {
	Entity    string          `json:"entity,omitempty"`
	Predicate string          `json:"predicate,omitempty"`
	Value     json.RawMessage `json:"value,omitempty"`
}

// Keyed reports whether c is a claim at all.
func (c Claim) Keyed() bool { return c.Entity != "" }

// An Outcome is what became of a fact that was written.
type Outcome string

// The outcomes.
const (
	Created     Outcome = "created"
	Unchanged   Outcome = "unchanged" // the live fact says the same, and gained a source
	Superseded  Outcome = "superseded"
	Merged      Outcome = "merged"
	Disputed    Outcome = "pending" // it is the challenger of an open conflict
	Quarantined Outcome = "quarantined"
)

// A Winner is how a conflict ended.
type Winner string

// The winners.
const (
	Incumbent  Winner = "incumbent"
	Challenger Winner = "challenger"
	ThirdValue Winner = "value" // whoever resolved it gave another
)

// A Conflict is a claim that waits to replace a live fact, or once did.
type Conflict struct {
	ID, ProjectID, FactID string
	Entity, Predicate     string
	Strategy              Strategy
	Scopes                []string
	// Incumbent is the live fact while the conflict is open, and afterwards the one
	// that the challenger met.
	Incumbent, Challenger Side
	// Note says what an open conflict waits for, or why a resolved one ended as it did.
	Note      string
	CreatedAt time.Time

	Winner     Winner // empty while it is open
	ResolvedBy string
	ResolvedAt time.Time
}

// A Side is one of the two claims in a conflict.
type Side struct {
	Value   json.RawMessage
	Content string
	Agent   string
	EventID string
	Seq     int64
}
