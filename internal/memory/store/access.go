package store

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/lore/lore/internal/memory"
)

// These predicates are the only gate for reads. Each goes in the WHERE clause,
// ahead of any ranking or limit; t is the alias of a table.

// seesFact holds for the facts f of r's project and person that r may read.
func (a *args) seesFact(r memory.Reader) string {
	where := a.seesVersion(r)
	if r.Dir != "" {
		where += " AND (f.revision NOT IN (" + a.hidden(r) + ") OR f.project_id <> " + a.add(r.Project) + ")"
	}
	return where
}

// seesVersion is seesFact for a fact's history, which also has the version that
// r's knowledge file has replaced.
func (a *args) seesVersion(r memory.Reader) string {
	project := a.add(tenant(r.Project))
	where := "f.project_id = " + project
	if r.Personal != "" {
		where = "f.project_id IN (" + project + ", " + a.add(tenant(r.Personal)) + ")"
	}
	return where + " AND f.worktree IN ('', " + a.add(r.Dir) + ")" + a.trusts(r, "f") + a.inScope(r, "f")
}

// seesShared holds for the states and conflicts that r may read. Only trusted
// agents make those.
func (a *args) seesShared(r memory.Reader, t string) string {
	return t + ".project_id = " + a.add(tenant(r.Project)) + a.inScope(r, t)
}

// seesText holds for the events and observations that r may read.
func (a *args) seesText(r memory.Reader, t string) string {
	return a.seesRun(r, t) + a.inScope(r, t)
}

// seesRun holds for the runs that r may read.
func (a *args) seesRun(r memory.Reader, t string) string {
	where := t + ".project_id = " + a.add(tenant(r.Project)) + a.trusts(r, t)
	if !r.Admin {
		where += fmt.Sprintf(" AND (NOT %[1]s.private OR %[1]s.agent = %[2]s)", t, a.add(r.Agent))
	}
	return where
}

func (a *args) trusts(r memory.Reader, t string) string {
	if r.Reviewer {
		return ""
	}
	return fmt.Sprintf(" AND (%[1]s.trust = 'normal' OR %[1]s.agent = %[2]s)", t, a.add(r.Agent))
}

// inScope requires a read rule for each of a row's scopes.
func (a *args) inScope(r memory.Reader, t string) (where string) {
	const spelt = " AND (%[1]s.scopes = '' OR %[2]s (SELECT 1 FROM scope_sets ss WHERE ss.project_id = %[1]s.project_id AND ss.scopes = %[1]s.scopes AND %[3]s))"
	switch {
	case r.Admin:
	case len(r.Scopes) == 0:
		where = " AND " + t + ".scopes = ''"
	default:
		where = fmt.Sprintf(spelt, t, "NOT EXISTS", "NOT "+a.matches("ss.scope", r.Scopes))
	}
	if len(r.Only) > 0 {
		where += fmt.Sprintf(spelt, t, "EXISTS", a.matches("ss.scope", r.Only))
	}
	return where
}

// matches holds if a column matches any of the patterns, as memory.Match has it.
func (a *args) matches(column string, patterns []string) string {
	globs := make([]string, len(patterns))
	for i, pattern := range patterns {
		globs[i] = literalGlob.Replace(escape(pattern))
	}
	list, _ := json.Marshal(globs)
	return "EXISTS (SELECT 1 FROM json_each(" + a.add(string(list)) + ") WHERE " + column + " GLOB value)"
}

// literalGlob leaves * as the only wildcard.
var literalGlob = strings.NewReplacer("[", "[[]", "?", "[?]")
