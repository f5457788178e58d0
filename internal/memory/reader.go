package memory

// Trust is the tier of an agent and of everything derived from what it wrote.
type Trust string

// The tiers.
const (
	Normal     Trust = "normal"
	Quarantine Trust = "quarantine"
)

// A Reader is on whose behalf the store is read. The store compiles it into
// every query, so no caller filters afterwards.
type Reader struct {
	Project  string // the project's id
	Personal string // the id of the person's own project, whose facts follow them; may be empty
	Agent    string
	Trust    Trust
	// Dir is the worktree whose knowledge file applies. With none, no file does.
	Dir string

	// Scopes are the patterns, with * for any text, of the scopes it may read.
	Scopes []string
	// Only, unless it is empty, leaves out what has scopes but none that matches it.
	Only []string
	// Admin may read every scope and every private run.
	Admin bool
	// Reviewer also sees what others wrote in quarantine. A reader whose results
	// reach a prompt or a file never has it.
	Reviewer bool
}
