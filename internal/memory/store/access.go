package store

import (
	"context"
	"fmt"
	"strings"

	"github.com/lore/lore/internal/memory"
)

// These predicates are the only gate for reads. Each goes in the WHERE clause,
// ahead of any ranking or limit; t is the alias of a table.

// seesFact holds for the facts f of r's project and person that r may read.
func (a *args) seesFact(r memory.Reader) string {
	return fmt.Sprintf("f.project_id IN (%s, %s)", a.add(r.Project), a.add(r.Personal)) + a.trusts(r, "f") + a.inScope(r, "f")
}

// seesText holds for the events and observations that r may read.
func (a *args) seesText(r memory.Reader, t string) string {
	return a.seesRun(r, t) + a.inScope(r, t)
}

// seesRun holds for the runs that r may read.
func (a *args) seesRun(r memory.Reader, t string) string {
	where := t + ".project_id = " + a.add(r.Project) + a.trusts(r, t)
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
func (a *args) inScope(r memory.Reader, t string) string {
	if r.Admin {
		return ""
	}
	allowed := "FALSE"
	for _, pattern := range r.Scopes {
		allowed += " OR ss.scope GLOB " + a.add(literalGlob.Replace(pattern))
	}
	return fmt.Sprintf(" AND (%[1]s.scopes = '' OR NOT EXISTS (SELECT 1 FROM scope_sets ss WHERE ss.scopes = %[1]s.scopes AND NOT (%[2]s)))", t, allowed)
}

// literalGlob leaves * as the only wildcard.
var literalGlob = strings.NewReplacer("[", "[[]", "?", "[?]")

// spellScopes must precede the first row that has the set.
func (tx *Tx) spellScopes(ctx context.Context, scopes []string) error {
	for _, scope := range scopes {
		if err := tx.exec(ctx, `INSERT INTO scope_sets VALUES ($1, $2) ON CONFLICT DO NOTHING`, scopesColumn(&scopes), scope); err != nil {
			return err
		}
	}
	return nil
}
