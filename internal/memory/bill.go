package memory

import "time"

// Purpose is why a model was called.
type Purpose string

// The purposes. The first three are a client's requests, the rest Lore's own calls.
const (
	ForTurn   Purpose = "turn"
	ForRecall Purpose = "recall" // the model went on after Lore answered its recall
	ForSide   Purpose = "side"   // a title, a compaction or the like
	ForWorker Purpose = "worker"
	ForWarmth Purpose = "warming"
)

// Usage is tokens as a provider reported them.
type Usage struct {
	Input      int `json:"input_tokens"` // neither read from the cache nor written to it
	CacheRead  int `json:"cache_read_tokens"`
	CacheWrite int `json:"cache_write_tokens"`
	Output     int `json:"output_tokens"`
}

// Prompt is the size of the whole prompt.
func (u Usage) Prompt() int { return u.Input + u.CacheRead + u.CacheWrite }

// A Bill is one line of the ledger: one call to a model.
type Bill struct {
	ID        string
	ProjectID string
	RunID     string
	Time      time.Time
	Model     string
	Purpose   Purpose
	Usage

	// Costs are in dollars, and zero unless Priced.
	Priced bool
	Cost   float64
	// The direct figures estimate the same request without Lore.
	DirectTokens int
	DirectCost   float64

	Cut  string // why the prompt was cut, if it was
	Miss string // why the cache missed, if it did
}
