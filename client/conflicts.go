package client

import (
	"context"
	"encoding/json"
	"iter"
	"net/http"
	"time"
)

// A Conflict is a value that waits to replace a keyed fact's, or once did.
type Conflict struct {
	ID         string    `json:"id" format:"uuid"`
	MemoryID   string    `json:"memory_id"`
	Entity     string    `json:"entity"`
	Predicate  string    `json:"predicate"`
	Policy     string    `json:"policy" enum:"lww,merge,llm,manual"`
	Status     string    `json:"status" enum:"open,resolved"`
	Incumbent  Side      `json:"incumbent"`
	Challenger Side      `json:"challenger"`
	Note       string    `json:"note" doc:"What it waits for, or why it ended as it did."`
	ScopeKeys  []string  `json:"scope_keys"`
	CreatedAt  time.Time `json:"created_at"`
	Winner     string    `json:"winner,omitzero" enum:"incumbent,challenger,value"`
	ResolvedBy string    `json:"resolved_by,omitzero"`
	ResolvedAt time.Time `json:"resolved_at,omitzero"`
}

// A Side is one of the two values in a conflict.
type Side struct {
	Value   json.RawMessage `json:"value"`
	Content string          `json:"content"`
	AgentID string          `json:"agent_id"`
	EventID string          `json:"event_id"`
	Seq     int64           `json:"seq"`
}

// A ConflictQuery chooses conflicts.
type ConflictQuery struct {
	Status string `query:"status" enum:"open,resolved,all" default:"open"`
	Paging
}

// A ConflictList is a page of conflicts.
type ConflictList struct {
	Conflicts []Conflict `json:"conflicts"`
	More
}

// A Resolution ends a conflict with a winner or with a third value, not both.
type Resolution struct {
	Winner string `json:"winner,omitzero" enum:"incumbent,challenger"`
	Value  any    `json:"value,omitzero"`
}

// Conflicts returns a page of conflicts.
func (c *Client) Conflicts(ctx context.Context, q ConflictQuery) (ConflictList, error) {
	return get[ConflictList](ctx, c, "/v1/conflicts", q)
}

// AllConflicts yields every conflict with a status: open (also if it is empty),
// resolved or all.
func (c *Client) AllConflicts(ctx context.Context, status string) iter.Seq2[Conflict, error] {
	return all(Paging{}, func(p Paging) ([]Conflict, More, error) {
		list, err := c.Conflicts(ctx, ConflictQuery{status, p})
		return list.Conflicts, list.More, err
	})
}

// Resolve ends an open conflict. It is for an admin.
func (c *Client) Resolve(ctx context.Context, id string, r Resolution) (Conflict, error) {
	return send[Conflict](ctx, c, http.MethodPost, "/v1/conflicts/"+segment(id)+"/resolve", r)
}
