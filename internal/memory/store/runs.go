package store

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/lore/lore/internal/memory"
)

const runColumns = `r.id, r.project_id, r.agent, r.name, r.session, r.thread, r.root_id, r.parent_id, r.dir, r.private, r.asked, r.replied, r.stored, r.answered, r.withheld, r.created_at`

func runFields(r *memory.Run) []any {
	return []any{&r.ID, &r.ProjectID, &r.Agent, &r.Name, &r.Session, &r.Thread, &r.RootID, &r.ParentID, &r.Dir, &r.Private,
		hashColumn(&r.Head.Asked), hashColumn(&r.Head.Replied), hashColumn(&r.Head.Stored), &r.Head.Answered, &r.Head.Withheld, timeColumn(&r.CreatedAt)}
}

// AddRun stores a run, unless it exists.
func (tx *Tx) AddRun(ctx context.Context, r memory.Run, trust memory.Trust) error {
	return tx.exec(ctx, `
		INSERT INTO runs (id, project_id, agent, session, thread, root_id, parent_id, dir, private, asked, replied, stored, answered, created_at, updated_at, trust, name)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, '', '', $11, $12, $12, $13, $14) ON CONFLICT DO NOTHING`,
		r.ID, r.ProjectID, r.Agent, r.Session, r.Thread, r.RootID, r.ParentID, r.Dir, r.Private,
		hashColumn(&r.Head.Asked), r.Head.Answered, timeColumn(&r.CreatedAt), string(trust), r.Name)
}

// MoveHead stores where a run stands, and the links of its chain that led there.
func (tx *Tx) MoveHead(ctx context.Context, run string, h memory.Head, links []memory.Hash) error {
	for _, link := range links {
		if err := tx.exec(ctx, `INSERT INTO links VALUES ($1, $2, $3) ON CONFLICT (hash, run_id) DO UPDATE SET answered = $3`, link.String(), run, h.Answered); err != nil {
			return err
		}
	}
	return tx.exec(ctx, `UPDATE runs SET asked = $2, replied = $3, stored = $4, answered = $5, withheld = $6, updated_at = $7 WHERE id = $1`,
		run, hashColumn(&h.Asked), hashColumn(&h.Replied), hashColumn(&h.Stored), h.Answered, h.Withheld, timeColumn(&tx.now))
}

// PutChoices stores the choices for a run's session.
func (tx *Tx) PutChoices(ctx context.Context, r memory.Run, c memory.Choices) error {
	return tx.exec(ctx, `INSERT INTO choices VALUES ($1, $2, $3, $4, $5) ON CONFLICT (root_id) DO UPDATE SET amnesia = $3, had_amnesia = $4, warm = $5`,
		r.RootID, r.ProjectID, c.Amnesia, c.HadAmnesia, c.Warm)
}

// Choices returns the choices for the session with the given root run, if it has any.
func (v View) Choices(ctx context.Context, r memory.Reader, root string) (memory.Choices, error) {
	return one(ctx, v, func(c *memory.Choices) []any { return []any{&c.Amnesia, &c.HadAmnesia, &c.Warm} },
		`SELECT amnesia, had_amnesia, warm FROM choices WHERE root_id = $1 AND project_id = $2`, root, tenant(r.Project))
}

// Run returns the run whose id starts with id, or else the first run of the
// session that its client calls id.
func (v View) Run(ctx context.Context, r memory.Reader, id string) (memory.Run, error) {
	var a args
	text := `SELECT ` + runColumns + ` FROM runs r WHERE ` + a.startsWith("r.id", strings.ToLower(id)) + ` AND +` + a.seesRun(r, "r") + ` LIMIT 2`
	run, err := one(ctx, v, runFields, text, a...)
	if !errors.Is(err, memory.ErrNotFound) {
		return run, err
	}
	a = nil
	text = `SELECT ` + runColumns + ` FROM runs r WHERE r.session = ` + a.add(id) + ` AND r.id = r.root_id AND ` + a.seesRun(r, "r") + ` LIMIT 2`
	return one(ctx, v, runFields, text, a...)
}

// Runs lists the runs that hold events, the most recently active first.
func (v View) Runs(ctx context.Context, r memory.Reader, limit int) ([]memory.RunSummary, error) {
	var a args
	own := `FROM events e INDEXED BY events_by_run WHERE e.run_id = r.id AND ` + a.seesText(r, "e")
	text := `SELECT ` + runColumns + `, r.updated_at, (SELECT count(*) ` + own + `),
			coalesce((SELECT substr(e.text, 1, 200) ` + own + ` AND e.kind = 'message' AND e.origin <> 'client' ORDER BY e.seq LIMIT 1), '')
		FROM runs r WHERE ` + a.seesRun(r, "r") + ` AND EXISTS (SELECT 1 ` + own + `) ORDER BY r.updated_at DESC, (SELECT max(e.seq) ` + own + `) DESC` + a.limit(limit)
	return all(ctx, v, func(s *memory.RunSummary) []any {
		return append(runFields(&s.Run), timeColumn(&s.UpdatedAt), &s.Events, &s.Title)
	}, text, a...)
}

// RunPage lists runs, whether or not they hold events, the newest first.
func (v View) RunPage(ctx context.Context, r memory.Reader, p Paging) (Page[memory.Run], error) {
	var a args
	rest := `FROM runs r WHERE ` + a.seesRun(r, "r")
	return page(ctx, v, runFields, runColumns, rest, a, order[string]{"r.created_at || r.id", true}, p)
}

// Holds reports whether a run's session has any event left.
func (v View) Holds(ctx context.Context, r memory.Reader, run memory.Run) (bool, error) {
	var a args
	text := `SELECT 1 FROM runs r CROSS JOIN events e INDEXED BY events_by_run ON e.run_id = r.id WHERE r.root_id = ` + a.add(run.RootID) + ` AND ` + a.seesText(r, "e")
	return v.exists(ctx, text, a...)
}

// LatestRun returns the reader's own most recent run in a client's session: of
// the given thread if that has one, and otherwise of the main thread if it can.
func (v View) LatestRun(ctx context.Context, r memory.Reader, session, thread string) (memory.Run, error) {
	var a args
	text := `SELECT ` + runColumns + ` FROM runs r WHERE ` + a.seesRun(r, "r") + ` AND r.agent = ` + a.add(r.Agent) + ` AND r.session = ` + a.add(session) +
		` ORDER BY r.thread = ` + a.add(thread) + ` DESC, r.thread = '' DESC, r.updated_at DESC, r.created_at DESC LIMIT 1`
	return one(ctx, v, runFields, text, a...)
}

// A Match is a run that shares a history up to a link of its chain.
type Match struct {
	Run      memory.Run
	Link     memory.Hash
	Answered bool // the shared history holds a recorded reply
}

// A ChainQuery looks for the run that shares the most of a history.
type ChainQuery struct {
	Chain           []memory.Hash
	Session, Thread string
	// ThreadOnly keeps to the runs of the given thread. Without it, a run of
	// another session matches only if the shared history holds a recorded reply.
	ThreadOnly bool
}

// Deepest returns the reader's own run that shares the most of a history.
func (v View) Deepest(ctx context.Context, r memory.Reader, q ChainQuery) (Match, error) {
	const step = 32 // links per query; a fixed number keeps the SQL text the same
	for end := len(q.Chain); end > 0; end -= step {
		var a args
		links := q.Chain[max(0, end-step):end]
		marks := make([]string, step)
		for i := range marks {
			marks[i] = a.add(links[min(i, len(links)-1)].String())
		}
		same := `(r.session <> '' AND r.session = ` + a.add(q.Session) + `)`
		where := `(` + same + ` OR l.answered)`
		if q.ThreadOnly {
			where = same + ` AND r.thread = ` + a.add(q.Thread)
		}
		text := `SELECT ` + runColumns + `, l.hash, l.answered FROM links l CROSS JOIN runs r ON r.id = l.run_id
			WHERE l.hash IN (` + strings.Join(marks, ",") + `) AND ` + where + ` AND r.agent = ` + a.add(r.Agent) + ` AND ` + a.seesRun(r, "r") + `
			ORDER BY ` + same + ` DESC, l.hash IN (r.replied, r.stored) DESC, r.updated_at DESC`
		matches, err := all(ctx, v, func(m *Match) []any { return append(runFields(&m.Run), hashColumn(&m.Link), &m.Answered) }, text, a...)
		if err != nil {
			return Match{}, err
		}
		if len(matches) > 0 {
			return slices.MaxFunc(matches, func(a, b Match) int { return slices.Index(links, a.Link) - slices.Index(links, b.Link) }), nil
		}
	}
	return Match{}, memory.ErrNotFound
}
