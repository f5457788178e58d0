package memory

import "time"

// A Run is one thread of events: a conversation, a sub-agent's, or a fork of
// either.
type Run struct {
	ID        string `json:"id"`
	ProjectID string `json:"project_id"`
	Agent     string `json:"agent_id"`
	Name      string `json:"name,omitempty"`           // given to a run of the API
	Session   string `json:"client_session,omitempty"` // the client's id for the conversation
	Thread    string `json:"client_thread,omitempty"`  // the client's id for a sub-agent
	RootID    string `json:"root_id"`                  // the first run of the client's session
	ParentID  string `json:"parent_id,omitempty"`      // the run that it forked from, or that started it
	Dir       string `json:"dir,omitempty"`
	Private   bool   `json:"private,omitempty"` // only its writer reads its text

	Head      Head      `json:"-"`
	CreatedAt time.Time `json:"created_at"`
}

// A Head is where a conversation stands, as links of its hash chain. Within a
// run each request extends the one before; any other history is a fork.
type Head struct {
	Asked   Hash // the last request; for a new fork, the history that it shares
	Replied Hash // that request and its reply; zero until there is one
	Stored  Hash // the provider's id for that reply, for clients that send no history
	// Answered is set once the history holds a reply that Lore recorded.
	Answered bool
	// Withheld is set if the last request was not to be stored, and so not its reply.
	Withheld bool
}

// Choices are what a person has chosen for a session.
type Choices struct {
	Amnesia bool // nothing is stored
	// HadAmnesia stays set, since a client's summary may repeat what was said then.
	HadAmnesia bool
	Warm       *bool // nil leaves cache warming to the settings
}

// A RunSummary is a run as lists show it.
type RunSummary struct {
	Run
	Title     string    `json:"title"`
	Events    int       `json:"events"`
	UpdatedAt time.Time `json:"updated_at"`
}

// An Observation is a dated, dense note on a range of a run's events.
type Observation struct {
	ID        string `json:"id"`
	ProjectID string `json:"project_id"`
	RunID     string `json:"session_id"`
	// Generation is 0 for a note on events, and above for one that condenses notes.
	Generation int    `json:"generation"`
	Text       string `json:"text"`
	Tags       string `json:"tags"`             // its actions, separated by spaces
	Author     string `json:"author,omitempty"` // the worker model that wrote it, if one did
	Digest     Hash   `json:"-"`                // of the content of the events that it covers

	FirstSeq int64     `json:"first_seq"`
	LastSeq  int64     `json:"last_seq"`
	Time     time.Time `json:"time"`
}
