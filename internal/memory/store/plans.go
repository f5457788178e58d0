package store

import (
	"cmp"
	"context"
	"fmt"

	"github.com/lore/lore/internal/memory"
)

// PutPlan stores a run's plan with the prefixed ids of what it quotes. If one of
// those is already gone, the plan is stored void, as erasing would have left it.
func (tx *Tx) PutPlan(ctx context.Context, r memory.Reader, run string, body []byte, quotes []string) error {
	if r.Personal != "" { // or else a personal fact could be erased between the check and the commit
		if err := tx.conn.steady(ctx, r.Personal); err != nil {
			return err
		}
	}
	before, err := all(ctx, tx.View, value[string], `SELECT quoted_id FROM plan_quotes WHERE run_id = $1`, run)
	if err != nil {
		return err
	}
	stale, kept := map[string]bool{}, map[string]bool{}
	for _, id := range before {
		stale[id] = true
	}
	for _, quote := range quotes {
		lender, id, _ := memory.SplitLoan(quote)
		known := stale[id] || kept[id]
		delete(stale, id)
		if kept[id] = true; known {
			continue
		}
		if lender != "" {
			if err := tx.conn.steady(ctx, lender); err != nil {
				return err
			}
		}
		if visible, err := tx.Visible(ctx, r, quote); err != nil || !visible {
			return cmp.Or(err, tx.voidPlan(ctx, r.Project, run))
		} else if err := tx.exec(ctx, `INSERT INTO plan_quotes VALUES ($1, $2, $3)`, run, id, r.Project); err != nil {
			return err
		}
	}
	for id := range stale {
		if err := tx.exec(ctx, `DELETE FROM plan_quotes WHERE run_id = $1 AND quoted_id = $2`, run, id); err != nil {
			return err
		}
	}
	return tx.exec(ctx, `INSERT INTO plans VALUES ($1, $2) ON CONFLICT (run_id) DO UPDATE SET body = excluded.body`, run, string(body))
}

func (tx *Tx) voidPlan(ctx context.Context, project, run string) error {
	if err := tx.exec(ctx, `DELETE FROM plan_quotes WHERE run_id = $1`, run); err != nil {
		return err
	}
	return tx.exec(ctx, `INSERT INTO plans SELECT id, '' FROM runs WHERE id = $1 AND project_id = $2 ON CONFLICT (run_id) DO UPDATE SET body = ''`, run, tenant(project))
}

// voidPlansQuoting empties the plans that hold the text behind a prefixed id. Those
// that quote a personal or a lent fact are in other projects.
func (tx *Tx) voidPlansQuoting(ctx context.Context, id string) error {
	runs, err := all(ctx, tx.View, func(r *memory.Run) []any { return []any{&r.ProjectID, &r.ID} }, `SELECT project_id, run_id FROM plan_quotes WHERE quoted_id = $1`, id)
	if err != nil {
		return err
	}
	for _, run := range runs {
		if err := tx.voidPlan(ctx, run.ProjectID, run.ID); err != nil {
			return err
		}
	}
	return nil
}

// Plan returns the stored plan of one of the reader's own runs. It is empty if
// the plan was voided.
func (v View) Plan(ctx context.Context, r memory.Reader, run string) ([]byte, error) {
	var a args
	text := `SELECT p.body FROM plans p JOIN runs r ON r.id = p.run_id WHERE r.id = ` + a.add(run) + ` AND r.agent = ` + a.add(r.Agent) + ` AND ` + a.seesRun(r, "r")
	body, err := one(ctx, v, value[string], text, a...)
	return []byte(body), err
}

// Visible reports whether the reader can still see what a prefixed id names. An
// event may be named by its handle, and another project's fact by its LoanID.
func (v View) Visible(ctx context.Context, r memory.Reader, prefixed string) (bool, error) {
	if lender, id, lent := memory.SplitLoan(prefixed); lent {
		r, prefixed = Borrower(lender), id
	}
	var a args
	var text string
	switch prefix, id := memory.SplitID(prefixed); prefix {
	case memory.FactPrefix:
		text = `SELECT 1 FROM facts f WHERE f.id = ` + a.add(id) + ` AND f.status = 'live' AND ` + a.seesFact(r)
	case memory.ObservationPrefix:
		text = `SELECT 1 FROM observations o WHERE o.id = ` + a.add(id) + ` AND ` + a.seesText(r, "o")
	case memory.EventPrefix:
		text = `SELECT 1 FROM events e WHERE ` + a.startsWith("e.id", id) + ` AND +` + a.seesText(r, "e")
	default:
		return false, fmt.Errorf("id %q has no prefix", prefixed)
	}
	return v.exists(ctx, text, a...)
}
