package client

import "context"

// A LedgerQuery chooses part of the ledger.
type LedgerQuery struct {
	Days        int    `query:"days" minimum:"0" maximum:"36500" doc:"How many days back; 0 for all."`
	Session     string `query:"session" format:"ref"`
	AllProjects bool   `query:"all_projects" doc:"For the owner of the server's machine."`
}

// A Ledger is what providers reported for the gateway's requests, summed in several ways.
type Ledger struct {
	Total    Total   `json:"total"`
	Days     []Total `json:"days"`
	Projects []Total `json:"projects"`
	Sessions []Total `json:"sessions"`
	Models   []Total `json:"models"`
	Misses   []Total `json:"cache_misses" doc:"By cause."`
}

// A Total is the sum of some of the ledger.
type Total struct {
	Key              string  `json:"key,omitzero"`
	Requests         int     `json:"requests"`
	Unpriced         int     `json:"unpriced_requests"`
	Cuts             int     `json:"cuts"`
	Misses           int     `json:"cache_misses"`
	InputTokens      int     `json:"input_tokens" doc:"Neither read from the cache nor written to it."`
	CacheReadTokens  int     `json:"cache_read_tokens"`
	CacheWriteTokens int     `json:"cache_write_tokens"`
	OutputTokens     int     `json:"output_tokens"`
	Billed           float64 `json:"billed_usd"`
	Own              float64 `json:"lore_usd" doc:"Lore's own calls."`
	DirectTokens     int     `json:"estimated_direct_tokens"`
	Direct           float64 `json:"estimated_direct_usd"`
	Saved            float64 `json:"estimated_saved_usd" doc:"Negative for a loss."`
}

// Ledger returns what was billed. It is for an admin.
func (c *Client) Ledger(ctx context.Context, q LedgerQuery) (Ledger, error) {
	return get[Ledger](ctx, c, "/v1/ledger", q)
}
