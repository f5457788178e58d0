package store

import (
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/lore/lore/internal/memory"
)

// The queries here take about as long in a long log as in a short one.

// A Thread is a run that holds events. The reader's first is at FirstSeq.
type Thread struct {
	memory.RunSummary
	FirstSeq int64
	// Threads counts the runs of its session.
	Threads int
}

// eventsOf selects the events e of the run r that the reader may see. One who may see
// all needs only the index for that.
func (a *args) eventsOf(r memory.Reader) string {
	if r.Admin && r.Reviewer && len(r.Only) == 0 {
		return allEvents
	}
	return allEvents + ` AND ` + a.seesText(r, "e")
}

const allEvents = `FROM events e INDEXED BY events_by_run WHERE e.run_id = r.id`

// threads describes the runs r that a query for their ids returns. A run is titled by
// its first message that is no command, if that comes early, or else by its first event.
func (v View) threads(ctx context.Context, r memory.Reader, a args, ids, order string) ([]Thread, error) {
	own := a.eventsOf(r)
	count := `CASE WHEN r.private THEN (SELECT count(*) ` + allEvents + `) ELSE (SELECT count(*) ` + own + `) END` // a private run is its reader's own
	text := `SELECT ` + runColumns + `, r.updated_at, ` + count + `, (SELECT min(e.seq) ` + own + `), (SELECT count(*) FROM runs o WHERE o.root_id = r.root_id),
			(SELECT substr(t.text, 1, 200) FROM events t WHERE t.num = (
				SELECT num FROM (SELECT e.num, e.seq, e.kind = 'message' AND e.origin <> 'client' AND substr(e.text, 1, 1) <> '/' AS said ` + own + ` ORDER BY e.seq LIMIT 8) opening ORDER BY said DESC, seq LIMIT 1))
		FROM runs r WHERE r.id IN (` + ids + `) ORDER BY ` + order
	return all(ctx, v, func(t *Thread) []any {
		return append(runFields(&t.Run), timeColumn(&t.UpdatedAt), &t.Events, &t.FirstSeq, &t.Threads, &t.Title)
	}, text, a...)
}

// holding holds for the runs r that the reader may see, with an event that it may.
func (a *args) holding(r memory.Reader) string {
	return a.seesRun(r, "r") + ` AND EXISTS (SELECT 1 ` + a.eventsOf(r) + `)`
}

// Conversations lists sessions, the most recently active first. Each is given by its
// first run, with the time at which any of its runs last moved.
func (v View) Conversations(ctx context.Context, r memory.Reader, p Paging) (found Page[Thread], err error) {
	var a args
	where := a.holding(r)
	if p.Cursor != "" {
		last, err := ParseCursor[string](p.Cursor)
		if err != nil {
			return found, err
		}
		at, id, _ := strings.Cut(last, " ")
		where += ` AND r.updated_at <= ` + a.add(at) + ` AND (r.updated_at < ` + a.add(at) + ` OR r.id < ` + a.add(id) + `)`
	}
	latest, err := all(ctx, v, func(s *memory.RunSummary) []any { return []any{&s.ID, &s.RootID, timeColumn(&s.UpdatedAt)} },
		`SELECT r.id, r.root_id, r.updated_at FROM runs r INDEXED BY runs_by_project WHERE `+where+` AND NOT EXISTS (
			SELECT 1 FROM runs o INDEXED BY runs_by_root WHERE o.root_id = r.root_id AND (o.updated_at, o.id) > (r.updated_at, r.id) AND EXISTS (SELECT 1 FROM events WHERE run_id = o.id))
		ORDER BY r.updated_at DESC, r.id DESC`+a.limit(p.Limit+1), a...)
	if len(latest) > p.Limit {
		latest = latest[:p.Limit]
		last := latest[p.Limit-1]
		found.Next = Cursor(timeColumn(&last.UpdatedAt).encode() + " " + last.ID)
	}
	for i := 0; err == nil && i < len(latest); i++ {
		var first []Thread
		if first, err = v.Threads(ctx, r, latest[i].RootID, 1); len(first) > 0 {
			first[0].UpdatedAt = latest[i].UpdatedAt
			found.Items = append(found.Items, first[0])
		}
	}
	return found, err
}

// CountConversations counts the sessions that hold events, and stops at most.
func (v View) CountConversations(ctx context.Context, r memory.Reader, most int) (int, error) {
	var a args
	return one(ctx, v, value[int], `SELECT count(*) FROM (SELECT DISTINCT r.root_id FROM runs r INDEXED BY runs_by_project WHERE `+a.holding(r)+a.limit(most)+`) roots`, a...)
}

// LastLogged returns when the last event that the reader may see was logged, if any was.
func (v View) LastLogged(ctx context.Context, r memory.Reader) (time.Time, error) {
	var a args
	text := `SELECT coalesce((SELECT e.logged_at FROM events e WHERE ` + a.seesText(r, "e") + ` ORDER BY e.seq DESC LIMIT 1), '')`
	return one(ctx, v, func(t *time.Time) []any { return []any{timeColumn(t)} }, text, a...)
}

// Threads lists the first of a session's runs that hold events.
func (v View) Threads(ctx context.Context, r memory.Reader, root string, limit int) ([]Thread, error) {
	const order = `r.id <> r.root_id, r.created_at, r.id`
	var a args
	ids := `SELECT r.id FROM runs r INDEXED BY runs_by_root WHERE r.root_id = ` + a.add(root) + ` AND ` + a.holding(r) + ` ORDER BY ` + order + a.limit(limit)
	return v.threads(ctx, r, a, ids, order)
}

// ExcerptLength is the characters of an event's text that Excerpts returns.
const ExcerptLength = 3000

// Excerpts lists a run's events that follow a seq, or going backwards those that come
// before it, the nearest first. They have only the start of their text, and no payload.
func (v View) Excerpts(ctx context.Context, r memory.Reader, run string, seq int64, backwards bool, limit int) ([]memory.Event, error) {
	var a args
	beyond, order := " > ", ""
	if backwards {
		beyond, order = " < ", " DESC"
	}
	columns := strings.Replace(eventColumns, "e.text, e.payload", "substr(e.text, 1, "+strconv.Itoa(ExcerptLength)+"), ''", 1)
	text := `SELECT ` + columns + ` FROM events e INDEXED BY events_by_run WHERE e.run_id = ` + a.add(run) + ` AND e.seq` + beyond + a.add(seq) +
		` AND ` + a.seesText(r, "e") + ` ORDER BY e.seq` + order + a.limit(limit)
	return all(ctx, v, eventFields, text, a...)
}

// ObservationsEnding lists a run's observations whose last event is in a range of seqs.
func (v View) ObservationsEnding(ctx context.Context, r memory.Reader, run string, first, last int64) ([]memory.Observation, error) {
	var a args
	text := `SELECT ` + observationColumns + ` FROM observations o INDEXED BY observations_by_run WHERE o.run_id = ` + a.add(run) + ` AND o.first_seq <= ` + a.add(last) +
		` AND o.last_seq BETWEEN ` + a.add(first) + ` AND ` + a.add(last) + ` AND ` + a.seesText(r, "o") + ` ORDER BY o.last_seq, o.generation`
	return all(ctx, v, observationFields, text, a...)
}
