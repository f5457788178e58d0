package recall

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A Scope is where to search.
type Scope string

// The scopes.
const (
	All       Scope = "all"       // the project, the person's own facts, and what other projects lend
	Session   Scope = "session"   // one conversation, with its forks and sub-agents
	Project   Scope = "project"   // the project alone
	Knowledge Scope = "knowledge" // facts, entities and lat.md
	Messages  Scope = "messages"  // events
)

// Scopes lists the scopes.
var Scopes = []Scope{All, Session, Project, Knowledge, Messages}

// ParseScope reads a scope's name. The empty name is All.
func ParseScope(name string) (Scope, error) {
	scope := Scope(cmp.Or(strings.ToLower(strings.TrimSpace(name)), string(All)))
	if !slices.Contains(Scopes, scope) {
		return "", fmt.Errorf("unknown scope %q: use all, session, project, knowledge or messages", name)
	}
	return scope, nil
}
