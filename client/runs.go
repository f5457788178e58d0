package client

import (
	"context"
	"iter"
	"net/http"
	"time"
)

// NewRun is the request that starts a run.
type NewRun struct {
	Name string `json:"name,omitzero" maxLength:"200"`
}

// A Run is one thread of events.
type Run struct {
	RunID     string    `json:"run_id" format:"uuid"`
	ID        string    `json:"id" format:"uuid" doc:"The same as run_id."`
	Name      string    `json:"name,omitzero"`
	AgentID   string    `json:"agent_id"`
	CreatedAt time.Time `json:"created_at"`
}

// A RunList is a page of runs, newest first.
type RunList struct {
	Runs []Run `json:"runs"`
	More
}

// A Trace records one pack that a run was shown.
type Trace struct {
	ID             string    `json:"id"`
	CreatedAt      time.Time `json:"created_at"`
	AgentID        string    `json:"agent_id"`
	Query          string    `json:"query"`
	CoveredSeq     int64     `json:"covered_seq"`
	FreshnessLagMS int64     `json:"freshness_lag_ms"`
	LatencyMS      int64     `json:"latency_ms"`
	MemoryIDs      []string  `json:"memory_ids"`
	PackHash       string    `json:"pack_hash"`
	Tokens         int       `json:"tokens"`
}

// A TraceList is a page of a run's packs, newest first.
type TraceList struct {
	Packs []Trace `json:"packs"`
	More
}

// CreateRun starts a run. The name may be empty.
func (c *Client) CreateRun(ctx context.Context, name string) (Run, error) {
	return send[Run](ctx, c, http.MethodPost, "/v1/runs", NewRun{name})
}

// Runs returns a page of runs.
func (c *Client) Runs(ctx context.Context, p Paging) (RunList, error) {
	return get[RunList](ctx, c, "/v1/runs", p)
}

// AllRuns yields every run.
func (c *Client) AllRuns(ctx context.Context) iter.Seq2[Run, error] {
	return all(Paging{}, func(p Paging) ([]Run, More, error) {
		list, err := c.Runs(ctx, p)
		return list.Runs, list.More, err
	})
}

// Traces returns a page of the packs that a run was shown.
func (c *Client) Traces(ctx context.Context, runID string, p Paging) (TraceList, error) {
	return get[TraceList](ctx, c, "/v1/runs/"+segment(runID)+"/trace", p)
}

// AllTraces yields every pack that a run was shown.
func (c *Client) AllTraces(ctx context.Context, runID string) iter.Seq2[Trace, error] {
	return all(Paging{}, func(p Paging) ([]Trace, More, error) {
		list, err := c.Traces(ctx, runID, p)
		return list.Packs, list.More, err
	})
}
