package store

import (
	"context"

	"github.com/lore/lore/internal/memory"
)

// Borrower returns the reader that one project is in another: nobody in particular,
// and so limited to what is trusted and has no scope.
func Borrower(lender string) memory.Reader { return memory.Reader{Project: lender} }

// Lenders lists the shared projects that have had a fact, the newest first.
func (v View) Lenders(ctx context.Context) ([]memory.Project, error) {
	return all(ctx, v, projectFields, selectProjects+`WHERE p.kind = 'shared' AND p.revision > 0 ORDER BY p.created_at DESC, p.id`)
}

// OwnersOwn reports whether a project is one that the machine's owner works in, as
// opposed to one that only the holders of keys write to.
func (v View) OwnersOwn(ctx context.Context, project, owner string) (bool, error) {
	return one(ctx, v, value[bool], `SELECT NOT EXISTS (SELECT 1 FROM keys WHERE project_id = $1 AND role <> 'local')
		OR EXISTS (SELECT 1 FROM runs WHERE project_id = $1 AND dir <> '')
		OR EXISTS (SELECT 1 FROM facts WHERE project_id = $1 AND status = 'live' AND agent = $2)`, tenant(project), owner)
}

// Lent returns those of a project's live facts, by their ids, that another may read.
func (v View) Lent(ctx context.Context, lender string, ids []string) ([]memory.Fact, error) {
	var a args
	text := `SELECT ` + factColumns + ` FROM facts f WHERE ` + among(&a, "f.id", ids) + ` AND +` + a.seesFact(Borrower(lender)) + FactFilter{Learned: true}.where(&a)
	return all(ctx, v, factFields, text, a...)
}
