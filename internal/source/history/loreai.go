package history

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/engine"
	"github.com/lore/lore/internal/wire"
)

// BYK/loreai keeps messages, distillations and knowledge in one database. Its other
// tables, some of which hold logins, are never read.
var loreAI = format{
	name: "loreai", pattern: "*.db", list: listLoreAI,
	places: func(m Machine) []string {
		return append(within(within([]string{m.dataHome()}, "lore", "opencode-lore"), "lore.db"), m.Foreign)
	},
}

// A loreAITable is read as one Conversation for each project and session.
type loreAITable struct {
	holds contents
	// from has the columns project, session, time and text, and those that play needs.
	from string
	play func(ctx context.Context, d database, rows string, args []any)
}

func listLoreAI(ctx context.Context, f file) (found []Conversation, err error) {
	err = f.database(ctx, []string{"schema_version", "projects", "temporal_messages"}, func(d database) {
		remote := "''"
		if d.hasColumn(ctx, "projects", "git_remote") {
			remote = "coalesce(p.git_remote, '')"
		}
		for _, table := range loreAITables(ctx, d) {
			var project string
			var began, latest, rows int64
			var c Conversation
			for range d.rows(ctx, `
				SELECT t.project, t.session, coalesce(p.path, ''), `+remote+`, min(t.time), max(t.time), count(*), sum(octet_length(t.text))
				FROM (`+table.from+`) t LEFT JOIN projects p ON p.id = t.project GROUP BY t.project, t.session`,
				nil, &project, &c.Session, &c.Dir, &c.Remote, &began, &latest, &rows, &c.Size) {
				c.holds, c.Personal, c.Began, c.Stamp = table.holds, project == "", cmp.Or(millis(began), f.ModTime()), fmt.Sprint(c.Size, rows, latest)
				if table.holds == distillations {
					c.Thread = "distillations"
				}
				from, args := `FROM (`+table.from+`) WHERE project = $1 AND session = $2 ORDER BY time`, []any{project, c.Session}
				c.play = func(ctx context.Context, t *tape) {
					t.database(f.path, func(d database) { table.play(ctx, d, from, args) })
				}
				found = append(found, c)
			}
		}
	})
	return found, err
}

func loreAITables(ctx context.Context, d database) []loreAITable {
	tables := []loreAITable{
		{turns, `SELECT project_id AS project, session_id AS session, created_at AS time, content AS text, role FROM temporal_messages`, playMessages},
	}
	if d.has(ctx, "distillations") {
		tables = append(tables, loreAITable{distillations,
			`SELECT project_id AS project, session_id AS session, created_at AS time, observations AS text FROM distillations`, playDistillations})
	}
	id, table := "id", "knowledge"
	if d.has(ctx, "knowledge_current") {
		id, table = "logical_id", "knowledge_current"
	}
	if d.has(ctx, table) {
		// Preferences that hold across projects are the person's. What has all but lost
		// its confidence was withdrawn.
		tables = append(tables, loreAITable{knowledge, `
			SELECT CASE WHEN project_id IS NULL OR cross_project AND category = 'preference' THEN '' ELSE project_id END AS project,
				'' AS session, updated_at AS time, content AS text, ` + id + ` AS id, category, title
			FROM ` + table + ` WHERE coalesce(confidence, 1) > 0.2`, playKnowledge})
	}
	return tables
}

func playMessages(ctx context.Context, d database, from string, args []any) {
	var role, content string
	var at int64
	for range d.rows(ctx, `SELECT role, time, `+bounded("text")+` `+from, args, &role, &at, &content) {
		d.tape.advance(len(content))
		e := entry{role: wire.User, time: millis(at)}
		if role != "user" {
			e.role = wire.Assistant
		}
		for chunk := range strings.SplitSeq(content, "\n\x1f") {
			if rest, ok := strings.CutPrefix(chunk, "[tool:"); ok {
				tool, output, _ := strings.Cut(rest, "] ")
				e.parts = append(e.parts, wire.Part{Kind: wire.Result, Tool: memory.Clip(memory.OneLine(tool), engine.MaxName), Text: output})
			} else if !strings.HasPrefix(chunk, "[reasoning] ") {
				e.parts = append(e.parts, wire.Part{Text: chunk})
			}
		}
		d.tape.add(e)
	}
}

func playDistillations(ctx context.Context, d database, from string, args []any) {
	var at int64
	e := memory.Event{Kind: memory.Message, Origin: memory.FromLore}
	for range d.rows(ctx, `SELECT time, `+bounded("text")+` `+from, args, &at, &e.Text) {
		if d.tape.advance(len(e.Text)); strings.TrimSpace(e.Text) != "" {
			d.tape.now = cmp.Or(millis(at), d.tape.now)
			d.tape.hold(e)
		}
	}
}

// playKnowledge gives each entry as a statement, whose payload is an engine.PastFact.
func playKnowledge(ctx context.Context, d database, from string, args []any) {
	var at int64
	var e engine.PastFact
	for range d.rows(ctx, `SELECT id, category, title, time, `+bounded("text")+` `+from, args, &e.ID, (*string)(&e.Category), &e.Title, &at, &e.Content) {
		d.tape.advance(len(e.Content))
		e.Time = cmp.Or(millis(at), d.tape.now)
		payload, _ := json.Marshal(e) // its time is in range
		d.tape.hold(memory.Event{Kind: memory.Stated, Origin: memory.FromAgent, Text: e.Text(), Payload: payload})
	}
}
