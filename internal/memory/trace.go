package memory

import (
	"crypto/sha256"
	"encoding/hex"
	"time"
)

// A Trace records one pack that a reader was shown. It holds ids and no stored text.
type Trace struct {
	ID, ProjectID string
	RunID         string // may be empty
	Agent         string
	Query         string
	FactIDs       []string
	Hash          string // of the pack's text
	CoveredSeq    int64
	Lag, Latency  time.Duration
	CreatedAt     time.Time

	Tokens int
	// RawTokens is the history that the reader could have been sent in its place. It is
	// -1 for the gateway's packs, whose savings are in the ledger.
	RawTokens int64
	SavedUSD  float64
}

// PackHash returns the Hash of a pack's trace.
func PackHash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}

// PackMarkLength is how much of that hash is the pack's mark, which finds it within a run.
const PackMarkLength = 12

// SavedTokens is how much smaller than that history the pack is, if it is.
func (t Trace) SavedTokens() int64 { return max(0, t.RawTokens-int64(t.Tokens)) }

// A Meter sums the packs that were asked for.
type Meter struct {
	Packs                          int64
	Tokens, RawTokens, SavedTokens int64
	SavedUSD                       float64
}

// An Audit is the record of one action on a key, the policy, trust or what is stored.
type Audit struct {
	ID      string
	Time    time.Time
	Agent   string
	KeyID   string // the key that the agent came with, if any
	Action  string // such as "key.create"
	Subject string // the id or name of what it was done to
	Detail  string // never stored text
}

// An Agent is a writer and reader that a project knows.
type Agent struct {
	Name      string
	Trust     Trust
	CreatedAt time.Time
}
