package store

import (
	"context"
	"strconv"
	"time"

	"github.com/lore/lore/internal/memory"
)

// AddTrace records a pack.
func (tx *Tx) AddTrace(ctx context.Context, t memory.Trace) error {
	return tx.exec(ctx, `
		INSERT INTO traces (id, project_id, run_id, agent, query, fact_ids, hash, covered_seq, lag_ns, latency_ns, tokens, raw_tokens, saved_tokens, saved_usd, created_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15)`,
		t.ID, t.ProjectID, t.RunID, t.Agent, t.Query, listColumn(&t.FactIDs), t.Hash, t.CoveredSeq, int64(t.Lag), int64(t.Latency),
		t.Tokens, t.RawTokens, t.SavedTokens(), t.SavedUSD, timeColumn(&t.CreatedAt))
}

// ownTraces holds for the packs that were shown to r, or for an admin to anyone. A
// query is its reader's text, and the ids tell what that reader may see.
func (a *args) ownTraces(r memory.Reader) string {
	where := `t.project_id = ` + a.add(tenant(r.Project))
	if !r.Admin {
		where += ` AND t.agent = ` + a.add(r.Agent)
	}
	return where
}

// Traces lists the packs of a run, the newest first.
func (v View) Traces(ctx context.Context, r memory.Reader, run string, p Paging) (Page[memory.Trace], error) {
	var a args
	rest := `FROM traces t WHERE ` + a.ownTraces(r) + ` AND t.run_id = ` + a.add(run)
	return page(ctx, v, traceFields, traceColumns, rest, a, order[int64]{"t.num", true}, p)
}

// Trace returns one pack of a run.
func (v View) Trace(ctx context.Context, r memory.Reader, run, id string) (memory.Trace, error) {
	var a args
	return one(ctx, v, traceFields, `SELECT `+traceColumns+` FROM traces t WHERE `+a.ownTraces(r)+` AND t.run_id = `+a.add(run)+` AND t.id = `+a.add(id), a...)
}

// TracesOf lists the packs with the given marks that a run was shown, or one that it
// forked from. They are in the order in which they were.
func (v View) TracesOf(ctx context.Context, r memory.Reader, run string, marks []string) ([]memory.Trace, error) {
	var a args
	text := `WITH RECURSIVE line (id) AS (SELECT id FROM runs WHERE id = ` + a.add(run) + ` UNION SELECT r.parent_id FROM runs r JOIN line ON r.id = line.id WHERE r.parent_id <> '')
		SELECT ` + traceColumns + ` FROM traces t WHERE ` + a.ownTraces(r) + ` AND t.run_id IN (SELECT id FROM line)
		AND ` + among(&a, "substr(t.hash, 1, "+strconv.Itoa(memory.PackMarkLength)+")", marks) + ` ORDER BY t.num`
	return all(ctx, v, traceFields, text, a...)
}

const traceColumns = `t.id, t.project_id, t.run_id, t.agent, t.query, t.fact_ids, t.hash, t.covered_seq, t.lag_ns, t.latency_ns, t.tokens, t.raw_tokens, t.saved_usd, t.created_at`

func traceFields(t *memory.Trace) []any {
	return []any{&t.ID, &t.ProjectID, &t.RunID, &t.Agent, &t.Query, listColumn(&t.FactIDs), &t.Hash, &t.CoveredSeq, (*int64)(&t.Lag), (*int64)(&t.Latency),
		&t.Tokens, &t.RawTokens, &t.SavedUSD, timeColumn(&t.CreatedAt)}
}

// Meter sums the packs that stood in for a history.
func (v View) Meter(ctx context.Context, r memory.Reader) (memory.Meter, error) {
	var a args
	sum := func(column string) string { return `CAST(coalesce(sum(t.` + column + `), 0) AS BIGINT), ` }
	text := `SELECT count(*), ` + sum("tokens") + sum("raw_tokens") + sum("saved_tokens") + `coalesce(sum(t.saved_usd), 0)
		FROM traces t WHERE t.raw_tokens >= 0 AND ` + a.ownTraces(r)
	return one(ctx, v, func(m *memory.Meter) []any {
		return []any{&m.Packs, &m.Tokens, &m.RawTokens, &m.SavedTokens, &m.SavedUSD}
	}, text, a...)
}

// An Answer is what a request with an idempotency key was told. It holds no text.
type Answer struct {
	Key, Request memory.Hash
	Body         string
}

// AddAnswer fails if the key has been used.
func (tx *Tx) AddAnswer(ctx context.Context, project string, a Answer) error {
	return tx.exec(ctx, `INSERT INTO answers VALUES ($1, $2, $3, $4, $5)`, project, a.Key.String(), a.Request.String(), a.Body, timeColumn(&tx.now))
}

// Answer returns the answer under a key.
func (v View) Answer(ctx context.Context, project string, key memory.Hash) (Answer, error) {
	return one(ctx, v, func(a *Answer) []any { return []any{hashColumn(&a.Key), hashColumn(&a.Request), &a.Body} },
		`SELECT key, request, body FROM answers WHERE project_id = $1 AND key = $2`, tenant(project), key.String())
}

// DropAnswers forgets the idempotency keys from before a time.
func (tx *Tx) DropAnswers(ctx context.Context, project string, before time.Time) error {
	return tx.exec(ctx, `DELETE FROM answers WHERE project_id = $1 AND created_at < $2`, project, timeColumn(&before))
}
