package store

import (
	"context"
	"errors"
	"time"
)

// Reindex drops what a project is searched by. Facts and observations get their terms
// again at once; events and vectors are left to the background work.
func (tx *Tx) Reindex(ctx context.Context, project string, terms func(string) string) error {
	err := errors.Join(tx.countLoss(ctx, project), tx.countErasure(ctx, project), tx.DropModels(ctx, project, "", tx.now.Add(time.Hour)),
		tx.dialect.unindex(ctx, tx, Events, `project_id = $1`, project), tx.dialect.unindex(ctx, tx, Observations, `project_id = $1`, project),
		tx.exec(ctx, `DELETE FROM set_aside WHERE work = $2 AND `+owned("set_aside"), project, string(Indexing)),
		tx.exec(ctx, `UPDATE projects SET indexed_seq = 0 WHERE id = $1`, project))
	if err != nil {
		return err
	}
	notes, err := all(ctx, tx.View, func(o *[2]string) []any { return []any{&o[0], &o[1]} }, `SELECT id, text FROM observations WHERE project_id = $1 ORDER BY num`, project)
	for i := 0; err == nil && i < len(notes); i++ {
		err = tx.dialect.index(ctx, tx, Observations, notes[i][0], terms(notes[i][1]))
	}
	if err != nil {
		return err
	}
	facts, err := all(ctx, tx.View, factFields, `SELECT `+factColumns+` FROM facts f WHERE f.project_id = $1 AND f.terms <> ''`, project)
	for i := 0; err == nil && i < len(facts); i++ {
		err = tx.exec(ctx, `UPDATE facts SET terms = $4 WHERE id = $2 AND project_id = $1 AND version = $3`, project, facts[i].ID, facts[i].Version, terms(facts[i].Text()))
	}
	return err
}
