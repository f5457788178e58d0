package history

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"

	"github.com/google/uuid"
	"github.com/tidwall/gjson"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/wire"
	"github.com/lore/lore/internal/wire/anthropic"
)

// Claude Code keeps a file for each session and each sub-agent, with a line for each
// block of a message.
var claudeCode = format{
	name: "claude-code", pattern: "*.jsonl", list: listClaude,
	places: func(m Machine) []string {
		return within(m.either("CLAUDE_CONFIG_DIR", m.home(".claude"), filepath.Join(m.configHome(), "claude")), "projects")
	},
}

func isClaudeMessage(record gjson.Result) bool {
	kind := record.Get("type").Str
	return (kind == "user" || kind == "assistant") && record.Get("message").IsObject()
}

func listClaude(_ context.Context, f file) ([]Conversation, error) {
	first, err := f.firstRecord(isClaudeMessage)
	if !first.Exists() {
		return nil, err
	}
	c := f.conversation()
	name := strings.TrimSuffix(f.Name(), ".jsonl")
	c.Session, c.Dir, c.Began = cmp.Or(field(first, "sessionId"), name), field(first, "cwd"), cmp.Or(timeOf(first.Get("timestamp")), c.Began)
	if first.Get("isSidechain").Bool() {
		c.Thread = cmp.Or(field(first, "agentId"), name)
	} else if uuid.Validate(name) == nil {
		c.Session = name // a fork starts with the lines of its parent
	}
	c.play = func(_ context.Context, t *tape) { playClaude(t, f.path) }
	return []Conversation{c}, nil
}

func playClaude(t *tape, path string) {
	var last string
	t.each(path, func(record gjson.Result) {
		if !isClaudeMessage(record) {
			return
		}
		// A line is long, so it is walked once.
		var e entry
		var message gjson.Result
		t.delegated = false
		for name, value := range record.ForEach {
			switch name.Str {
			case "message":
				message = value
			case "timestamp":
				e.time = timeOf(value)
			case "isSidechain": // older releases keep sub-agents in the same file
				t.delegated = value.Bool()
			case "isMeta":
				if value.Bool() {
					e.author = memory.FromClient
				}
			case "isCompactSummary":
				if e.summary = value.Bool(); e.summary {
					e.author = memory.FromModel
				}
			}
		}
		e.role, e.parts = anthropic.Protocol{}.Decode(message.Raw)
		// Neighbouring lines of the user's are sent as one message, as are those of one reply.
		id := message.Get("id").Str
		if e.role == wire.User && !t.delegated {
			id = "user"
		}
		if e.role == wire.Assistant && message.Get("model").Str == "<synthetic>" {
			e.role = wire.System // an error of the client's
		}
		e.continues, last = id == last && id != "", id
		t.add(e)
	})
}

// field copies a string, so that it does not keep its record in memory.
func field(record gjson.Result, path string) string { return strings.Clone(record.Get(path).Str) }
