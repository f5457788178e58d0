package client

import (
	"context"
	"net/http"
	"time"
)

// A PackRequest asks for what an agent should know for a task.
type PackRequest struct {
	Query string `json:"query" maxLength:"65536" doc:"The task or question, in plain words. It may be empty."`
	RunID string `json:"run_id,omitzero" format:"id" doc:"Adds the run's state, and records the pack in its trace."`
	// MinSeq, if nil, is the client's Seq. Point it at 0 to ask for no write in particular.
	MinSeq      *int64   `json:"min_seq,omitzero" minimum:"0" doc:"The seq of a write that the pack must hold. It may not be past the end of the log."`
	Scopes      []string `json:"scopes,omitzero" format:"pattern" maxItems:"16" doc:"Leaves out what has scopes, but none of these."`
	Limit       int      `json:"limit,omitzero" minimum:"0" maximum:"200" doc:"The most memories; 0 for the default."`
	TokenBudget int      `json:"token_budget,omitzero" format:"budget" doc:"Bounds the whole text. 0 is 4,000; the least is 64."`
}

// A Pack is memory rendered for a prompt.
type Pack struct {
	Text           string   `json:"text"`
	Sources        []Source `json:"sources" doc:"[n] in the text is sources[n-1]."`
	CoveredSeq     int64    `json:"covered_seq" doc:"The end of the log when it was read; never below min_seq."`
	ExtractedSeq   int64    `json:"extracted_seq"`
	EmbeddedSeq    int64    `json:"embedded_seq"`
	FreshnessLagMS int64    `json:"freshness_lag_ms" doc:"The age of the oldest write that is not yet extracted."`
	PackHash       string   `json:"pack_hash" doc:"The SHA-256 of the text."`
	Tokens         int      `json:"tokens"`
	SavedTokens    int64    `json:"saved_tokens"`
	SavedUSD       float64  `json:"saved_usd"`
	Truncated      bool     `json:"truncated"`
	WorkingSource  string   `json:"working_source" enum:"live"`
	Degraded       []string `json:"degraded,omitzero" doc:"The parts that could not be used."`
}

// A Source is something that a pack cites.
type Source struct {
	ID      string  `json:"id"`
	Kind    string  `json:"kind" enum:"semantic,episodic,procedural,state,event"`
	Score   float64 `json:"score"`
	Section string  `json:"section" enum:"rules,records,state,recent"`
}

// A RecallQuery is a search.
type RecallQuery struct {
	Query string `query:"q" required:"true" minLength:"1" doc:"Plain words, or an id from a result to get that item whole."`
	Scope string `query:"scope" enum:"all,session,project,knowledge,messages" default:"all"`
	RunID string `query:"run_id" format:"id" doc:"Keeps messages to one run. Without it, the session scope is the latest run."`
	Limit int    `query:"limit" minimum:"1" maximum:"200" default:"10"`
	All   bool   `query:"all" doc:"Every result, whatever the limit."`
}

// Results are what a search found, best first.
type Results struct {
	Results []Result `json:"results"`
	Searching
	Degraded []string `json:"degraded,omitzero" doc:"The other parts that could not be used."`
}

// A Result is one thing found.
type Result struct {
	ID        string    `json:"id" doc:"Starts with k: for a fact, d: for an observation, t: for an event, e: for an entity, lat: for a section of lat.md."`
	Kind      string    `json:"kind"`
	Text      string    `json:"text"`
	Score     float64   `json:"score"`
	SessionID string    `json:"session_id"`
	Seq       int64     `json:"seq"`
	Time      time.Time `json:"time"`
	Source    string    `json:"source" doc:"A fact's category or project, or who wrote an event."`
	Partial   bool      `json:"partial,omitzero" doc:"The text is a passage of something longer."`
	Offset    int       `json:"offset,omitzero" doc:"Where the passage starts, in bytes."`
	Outdated  bool      `json:"outdated,omitzero" doc:"It states a fact that has changed since."`

	SourceCount int     `json:"source_count,omitzero" doc:"How many events an observation was made from."`
	Compression float64 `json:"compression,omitzero" doc:"How many times as long those are."`
}

// A Meter sums the packs that were asked for.
type Meter struct {
	Packs       int64   `json:"packs"`
	Tokens      int64   `json:"tokens"`
	RawTokens   int64   `json:"raw_tokens" doc:"The history that could have been sent in their place."`
	SavedTokens int64   `json:"saved_tokens"`
	SavedUSD    float64 `json:"saved_usd"`
}

// Pack returns a pack. Unless r.MinSeq says otherwise, it holds the client's last write.
func (c *Client) Pack(ctx context.Context, r PackRequest) (Pack, error) {
	if seq := c.Seq(); r.MinSeq == nil && seq > 0 {
		r.MinSeq = &seq
	}
	return do[Pack](ctx, c, request{method: http.MethodPost, path: "/v1/pack", body: r, repeatable: true})
}

// Recall searches facts, observations and events.
func (c *Client) Recall(ctx context.Context, q RecallQuery) ([]Result, error) {
	found, err := c.Search(ctx, q)
	return found.Results, err
}

// Search is Recall, and also tells how the search was made.
func (c *Client) Search(ctx context.Context, q RecallQuery) (Results, error) {
	return get[Results](ctx, c, "/v1/recall", q)
}

// Meter returns what packs have saved.
func (c *Client) Meter(ctx context.Context) (Meter, error) {
	return get[Meter](ctx, c, "/v1/meter", nil)
}
