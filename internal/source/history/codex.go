package history

import (
	"cmp"
	"context"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/wire"
	"github.com/lore/lore/internal/wire/responses"
)

// Codex keeps a file for each thread, which holds the items of its requests.
var codex = format{
	name: "codex", pattern: "*.jsonl*", list: listCodex,
	places: func(m Machine) []string {
		return within(m.either("CODEX_HOME", m.home(".codex")), "sessions", "archived_sessions")
	},
}

func listCodex(_ context.Context, f file) ([]Conversation, error) {
	first, err := f.firstRecord(func(record gjson.Result) bool {
		kind := record.Get("type").Str
		return kind == "session_meta" || kind == "response_item"
	})
	if !first.Exists() {
		return nil, err
	}
	c, meta := f.conversation(), gjson.Result{}
	if first.Get("type").Str == "session_meta" {
		meta = first.Get("payload")
	}
	id := cmp.Or(field(meta, "id"), idInName(f.Name()))
	c.Session, c.Dir, c.Remote = id, field(meta, "cwd"), field(meta, "git.repository_url")
	c.Began = cmp.Or(timeOf(first.Get("timestamp")), c.Began)
	parent := cmp.Or(field(meta, "parent_thread_id"), field(meta, "source.subagent.thread_spawn.parent_thread_id"))
	if parent != "" || meta.Get("source.subagent").Exists() {
		c.Session, c.Thread = cmp.Or(field(meta, "session_id"), parent, id), id
	}
	// A sub-agent's file starts with a copy of its parent's history.
	start := meta.Get("subagent_history_start_ordinal").Int()
	c.play = func(_ context.Context, t *tape) { playCodex(t, f.path, start) }
	return []Conversation{c}, nil
}

func playCodex(t *tape, path string, start int64) {
	leading := true
	t.each(path, func(record gjson.Result) {
		if start > 0 && record.Get("ordinal").Int() < start {
			return
		}
		e := entry{time: timeOf(record.Get("timestamp"))}
		switch record.Get("type").Str {
		case "response_item":
			e.role, e.parts = responses.Protocol{}.Decode(record.Get("payload").Raw)
		case "compacted":
			e.role, e.parts, e.author, e.summary = wire.User, text(record.Get("payload.message").Str), memory.FromModel, true
		default:
			return
		}
		// The instructions that a request starts with are no part of its conversation.
		if leading = leading && e.role == wire.System; !leading {
			t.add(e)
		}
	})
}

// idInName returns the UUID that a file's name ends with, or else the name. It
// stands in for a first line that is lost.
func idInName(name string) string {
	const length = 36
	name, _, _ = strings.Cut(name, ".jsonl")
	return name[max(0, len(name)-length):]
}
