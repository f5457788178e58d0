package history

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/wire"
)

// OpenCode keeps everything in one database, in the same place on every system.
var openCode = format{
	name: "opencode", pattern: "*.db", list: listOpenCode,
	places: func(m Machine) []string {
		dir := filepath.Join(m.dataHome(), "opencode")
		channels, _ := filepath.Glob(filepath.Join(dir, "opencode-*.db")) // a folder's name may be no valid pattern
		named := cmp.Or(m.Getenv("OPENCODE_DB"), "opencode.db")
		if !filepath.IsAbs(named) {
			named = filepath.Join(dir, named)
		}
		return append(channels, named)
	},
}

func listOpenCode(ctx context.Context, f file) (found []Conversation, err error) {
	parents := map[string]string{}
	err = f.database(ctx, []string{"session", "message", "part"}, func(d database) {
		var id, parent, dir string
		var created, size, parts int64
		for range d.rows(ctx, `
			SELECT s.id, coalesce(s.parent_id, ''), coalesce(s.directory, ''), s.time_created, coalesce(sum(octet_length(p.data)), 0), count(*)
			FROM session s JOIN part p ON p.session_id = s.id GROUP BY s.id`, nil, &id, &parent, &dir, &created, &size, &parts) {
			c := Conversation{Session: id, Dir: dir, Began: cmp.Or(millis(created), f.ModTime()), Size: size, Stamp: fmt.Sprint(size, parts)}
			session := id
			c.play = func(ctx context.Context, t *tape) {
				t.database(f.path, func(d database) { playOpenCode(ctx, d, session) })
			}
			found, parents[id] = append(found, c), parent
		}
	})
	// A sub-agent has a session of its own, which the gateway files under the first.
	const maxDepth = 16
	for i, c := range found {
		for depth := 0; parents[found[i].Session] != "" && depth < maxDepth; depth++ {
			found[i].Session, found[i].Thread = parents[found[i].Session], c.Session
		}
	}
	return found, err
}

func playOpenCode(ctx context.Context, d database, session string) {
	t, order := d.tape, "m.id, p.id"
	if d.hasColumn(ctx, "message", "time_created") {
		order = "m.time_created, " + order // the clock in an id wraps around
	}
	var id, last, rawMessage, rawPart string
	for range d.rows(ctx, `
		SELECT m.id, `+bounded("m.data")+`, `+bounded("p.data")+` FROM message m CROSS JOIN part p ON p.message_id = m.id
		WHERE m.session_id = $1 ORDER BY `+order, []any{session}, &id, &rawMessage, &rawPart) {
		t.advance(len(rawPart))
		message, ok := t.object(rawMessage)
		if !ok {
			continue
		}
		part, ok := t.object(rawPart)
		if !ok {
			continue
		}
		e := entry{role: wire.User, parts: openCodeParts(part), time: timeOf(message.Get("time.created")), continues: id == last}
		if message.Get("role").Str == "assistant" {
			// A reply that is still being written is left for the next import.
			if part.Get("time.start").Exists() && !part.Get("time.end").Exists() && !message.Get("time.completed").Exists() {
				continue
			}
			e.role, e.summary = wire.Assistant, message.Get("summary").Bool()
		} else if part.Get("synthetic").Bool() {
			e.author = memory.FromClient
		}
		if t.add(e); e.parts != nil {
			last = id
		}
	}
}

func openCodeParts(part gjson.Result) []wire.Part {
	switch part.Get("type").Str {
	case "text":
		if !part.Get("ignored").Bool() {
			return text(part.Get("text").Str)
		}
	case "file":
		if _, data, ok := strings.Cut(part.Get("url").Str, ";base64,"); ok && strings.HasPrefix(part.Get("mime").Str, "image/") {
			return []wire.Part{image(data)}
		}
	case "tool":
		state := part.Get("state")
		call := wire.Part{Kind: wire.Call, CallID: part.Get("callID").Str, Tool: part.Get("tool").Str, Text: cmp.Or(state.Get("input").Raw, "{}")}
		switch state.Get("status").Str {
		case "completed":
			return []wire.Part{call, {Kind: wire.Result, CallID: call.CallID, Text: state.Get("output").Str}}
		case "error":
			return []wire.Part{call, {Kind: wire.Result, CallID: call.CallID, Text: state.Get("error").Str, Failed: true}}
		}
	}
	return nil
}
