package store

import (
	"context"
	"encoding/json"

	"github.com/lore/lore/internal/memory"
)

// TeamState returns how far a member has read its team's log, as PutTeamState stored it.
func (v View) TeamState(ctx context.Context, project, member string) (string, error) {
	return one(ctx, v, value[string], `SELECT state FROM teams WHERE project_id = $1 AND member = $2`, tenant(project), member)
}

// PutTeamState stores a member's state, or deletes it if that is empty.
func (tx *Tx) PutTeamState(ctx context.Context, project, member, state string) error {
	if state == "" {
		return tx.exec(ctx, `DELETE FROM teams WHERE project_id = $1 AND member = $2`, project, member)
	}
	return tx.exec(ctx, `INSERT INTO teams VALUES ($1, $2, $3) ON CONFLICT (project_id, member) DO UPDATE SET state = excluded.state`, project, member, state)
}

// outbox is the field of a member's state that holds what waits to be sent. No restore
// brings it back, since the person may have changed their mind after the backup.
const outbox = "outbox"

func withoutOutbox(state string) string {
	var fields map[string]json.RawMessage
	if json.Unmarshal([]byte(state), &fields) != nil || fields[outbox] == nil {
		return state
	}
	delete(fields, outbox)
	text, _ := json.Marshal(fields)
	return string(text)
}

// AddTeamSource notes that an event came from a team's entry, about the fact that its
// author knows as ref.
func (tx *Tx) AddTeamSource(ctx context.Context, project, eventID, entry, ref string) error {
	return tx.exec(ctx, `INSERT INTO team_sources VALUES ($1, $2, $3, $4)`, project, eventID, entry, ref)
}

// TeamSources lists the events that came from a team's entry.
func (v View) TeamSources(ctx context.Context, project, entry string) ([]string, error) {
	return all(ctx, v, value[string], `SELECT event_id FROM team_sources WHERE project_id = $1 AND entry = $2`, tenant(project), entry)
}

const fromTeamSources = `FROM team_sources t CROSS JOIN fact_sources s ON s.event_id = t.event_id WHERE t.project_id = `

// FactsKnownAs lists the live facts that a teammate knows by one of the ids, the oldest first.
func (v View) FactsKnownAs(ctx context.Context, r memory.Reader, refs []string) ([]memory.Fact, error) {
	var a args
	text := `SELECT ` + factColumns + ` FROM facts f WHERE f.id IN (
			SELECT id FROM facts WHERE ` + among(&a, "id", refs) + ` UNION SELECT s.fact_id ` + fromTeamSources + a.add(r.Project) + ` AND ` + among(&a, "t.ref", refs) + `
		) AND f.status = 'live' AND +` + a.seesFact(r) + ` ORDER BY f.num`
	return all(ctx, v, factFields, text, a...)
}

// FactsOfEntry lists the live facts that a team's entry stated or disputed.
func (v View) FactsOfEntry(ctx context.Context, r memory.Reader, entry string) ([]memory.Fact, error) {
	var a args
	text := `SELECT ` + factColumns + ` FROM facts f WHERE f.id IN (SELECT s.fact_id ` + fromTeamSources + a.add(r.Project) + ` AND t.entry = ` + a.add(entry) + `)
		AND f.status = 'live' AND +` + a.seesVersion(r) + ` ORDER BY f.num DESC`
	return all(ctx, v, factFields, text, a...)
}

// Aliases lists the other ids that teammates know a fact by.
func (v View) Aliases(ctx context.Context, f memory.Fact) ([]string, error) {
	return all(ctx, v, value[string], `SELECT DISTINCT t.ref FROM fact_sources s CROSS JOIN team_sources t ON t.event_id = s.event_id
		WHERE s.project_id = $1 AND s.fact_id = $2 AND t.ref <> $2 ORDER BY t.ref`, tenant(f.ProjectID), f.ID)
}

// TeamEntry erases the events that came from a team's entry, and what only they gave.
func (e *Erasure) TeamEntry(ctx context.Context, entry string) error {
	return e.each(ctx, e.event, `SELECT event_id FROM team_sources WHERE project_id = $1 AND entry = $2`, entry)
}
