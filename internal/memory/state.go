package memory

import (
	"encoding/json"
	"time"
)

// HotPrefix starts the keys of volatile state, which is not logged.
const HotPrefix = "hot/"

// State is one key of working memory.
type State struct {
	Key   string          `json:"key"`
	Value json.RawMessage `json:"value"`
	// Version never repeats for a key, also after the key was deleted or expired.
	Version   int64     `json:"version"`
	Seq       int64     `json:"seq"` // of the event that set it; 0 for a hot key
	EventID   string    `json:"-"`
	Agent     string    `json:"agent_id"`
	Scopes    []string  `json:"scope_keys"`
	ExpiresAt time.Time `json:"expires_at,omitzero"`
}

// Expired reports whether the state's time had run out by now.
func (s State) Expired(now time.Time) bool { return !s.ExpiresAt.IsZero() && !s.ExpiresAt.After(now) }
