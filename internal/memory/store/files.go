package store

import (
	"context"

	"github.com/lore/lore/internal/memory"
)

// FileDirs lists the worktrees whose knowledge file has been synced, or where a
// fact was learned.
func (v View) FileDirs(ctx context.Context, r memory.Reader) ([]string, error) {
	return all(ctx, v, value[string], `
		SELECT dir FROM file_entries WHERE project_id = $1
		UNION SELECT dir FROM facts WHERE project_id = $1 AND status = 'live' AND dir <> '' ORDER BY dir`, tenant(r.Project))
}

// FileFacts returns the live facts that were learned in a worktree, or have one of the ids.
func (v View) FileFacts(ctx context.Context, r memory.Reader, dir string, ids []string) ([]memory.Fact, error) {
	var a args
	project := a.add(r.Project)
	text := `SELECT ` + factColumns + ` FROM facts f WHERE f.num IN (
			SELECT num FROM facts WHERE project_id = ` + project + ` AND status = 'live' AND dir <> '' AND dir = ` + a.add(dir) + ` UNION ALL
			SELECT num FROM facts WHERE project_id = ` + project + ` AND status = 'live' AND ` + among(&a, "id", ids) + `
		) AND +` + a.seesFact(r)
	return all(ctx, v, factFields, text, a...)
}

// FileEntries returns a worktree's knowledge file as it was last synced: the hash
// of each entry, by the id of its fact.
func (v View) FileEntries(ctx context.Context, r memory.Reader, dir string) (map[string]memory.Hash, error) {
	type entry struct {
		id   string
		hash memory.Hash
	}
	list, err := all(ctx, v, func(e *entry) []any { return []any{&e.id, hashColumn(&e.hash)} },
		`SELECT fact_id, hash FROM file_entries WHERE project_id = $1 AND dir = $2`, tenant(r.Project), dir)
	entries := make(map[string]memory.Hash, len(list))
	for _, e := range list {
		entries[e.id] = e.hash
	}
	return entries, err
}

// PutFileEntries replaces what FileEntries returns.
func (tx *Tx) PutFileEntries(ctx context.Context, project, dir string, entries map[string]memory.Hash) error {
	if err := tx.exec(ctx, `DELETE FROM file_entries WHERE project_id = $1 AND dir = $2`, project, dir); err != nil {
		return err
	}
	for id, hash := range entries {
		if err := tx.exec(ctx, `INSERT INTO file_entries VALUES ($1, $2, $3, $4)`, project, dir, id, hashColumn(&hash)); err != nil {
			return err
		}
	}
	return nil
}
