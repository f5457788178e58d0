package client

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
)

// Health is the state of a server's parts.
type Health struct {
	Status     string `json:"status" enum:"ok,degraded"`
	Version    string `json:"version"`
	DB         string `json:"db" enum:"ok,degraded,disabled"`
	Queue      string `json:"queue" enum:"ok,degraded,disabled"`
	Workmem    string `json:"workmem" enum:"ok,degraded,disabled"`
	Search     string `json:"search" enum:"lexical,hybrid" doc:"Whether text is searched by its words, or by its meaning too."`
	Embedder   string `json:"embedder" enum:"ok,degraded,disabled"`
	Extraction string `json:"extraction" enum:"ok,degraded,disabled"`
}

// Searching says how text is searched.
type Searching struct {
	Search     string `json:"search" enum:"lexical,hybrid" doc:"By its words, or by its meaning too."`
	WhyLexical string `json:"why_lexical,omitzero"`
}

// Status says who the caller is, and how far the project's log has been worked through.
type Status struct {
	Project   string `json:"project"`
	AgentID   string `json:"agent_id" doc:"The caller."`
	Admin     bool   `json:"admin" doc:"The caller is the owner or has an admin key."`
	TrustTier string `json:"trust_tier" enum:"normal,quarantine"`

	LastSeq      int64 `json:"last_seq"`
	ExtractedSeq int64 `json:"extracted_seq"`
	EmbeddedSeq  int64 `json:"embedded_seq" doc:"Facts and messages up to here are also found by their meaning."`
	Searching
	FreshnessLagMS    int64    `json:"freshness_lag_ms"`
	FreshnessTargetMS int64    `json:"freshness_target_ms"`
	PendingReviews    int      `json:"pending_reviews"`
	OpenConflicts     int      `json:"open_conflicts"`
	Problems          []string `json:"problems" doc:"What is failing."`
}

// Health needs no key. A degraded server's answer comes with ErrUnavailable.
func (c *Client) Health(ctx context.Context) (Health, error) {
	health, err := send[Health](ctx, c, http.MethodGet, "/healthz", nil)
	if e, ok := errors.AsType[*Error](err); ok {
		_ = json.Unmarshal(e.body, &health) // a proxy's answer leaves it empty
	}
	return health, err
}

// Status returns the project's status.
func (c *Client) Status(ctx context.Context) (Status, error) {
	return get[Status](ctx, c, "/v1/status", nil)
}
