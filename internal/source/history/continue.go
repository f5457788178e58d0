package history

import (
	"cmp"
	"context"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/wire"
)

// Continue keeps an object for each session, whose messages have no times.
var continueDev = format{
	name: "continue", pattern: "*.json", list: listContinue,
	places: func(m Machine) []string {
		return within(m.either("CONTINUE_GLOBAL_DIR", m.home(".continue")), "sessions")
	},
}

func listContinue(_ context.Context, f file) ([]Conversation, error) {
	c, t, found := f.conversation(), new(tape), false
	t.document(f.path, func(d *document) {
		for name := range d.members() {
			if found = found || name == "history"; found && c.Session != "" && c.Dir != "" {
				return
			}
			switch value := d.piece(); name {
			case "sessionId":
				c.Session = gjson.Parse(value).Str
			case "workspaceDirectory":
				c.Dir = pathOf(gjson.Parse(value).Str)
			}
		}
	})
	if !found || c.Session == "" {
		return nil, t.err
	}
	created := f.indexed(filepath.Join(filepath.Dir(f.path), "sessions.json"), "sessionId", "dateCreated")[c.Session]
	c.Began = cmp.Or(timeOf(gjson.Result{Type: gjson.String, Str: created}), c.Began)
	c.play = func(_ context.Context, t *tape) { t.document(f.path, func(d *document) { playContinue(t, d) }) }
	return []Conversation{c}, nil
}

// pathOf returns the folder that a path or a URL names.
func pathOf(location string) string {
	u, err := url.Parse(location)
	if err != nil || !strings.Contains(location, "://") {
		return location
	}
	if len(u.Path) > 2 && u.Path[2] == ':' { // "/c:/src"
		return filepath.FromSlash(u.Path[1:])
	}
	return u.Path
}

func playContinue(t *tape, d *document) {
	for name := range d.members() {
		if name != "history" {
			d.piece()
			continue
		}
		// A result may be with its call, and again in a message of its own.
		answered := map[string]bool{}
		for item := range d.elements() {
			switch m := item.Get("message"); m.Get("role").Str {
			case "user":
				t.add(entry{role: wire.User, parts: wire.Content(m.Get("content"), wire.Block)})
			case "assistant":
				clear(answered)
				t.add(continueReply(item, answered))
			case "tool":
				if id := m.Get("toolCallId").Str; !answered[id] {
					t.add(entry{role: wire.Tool, parts: []wire.Part{wire.Output(id, m.Get("content"))}})
				}
			}
			t.add(entry{role: wire.User, parts: text(item.Get("conversationSummary").Str), author: memory.FromModel, summary: true})
		}
		return
	}
}

func continueReply(item gjson.Result, answered map[string]bool) entry {
	parts := wire.Content(item.Get("message.content"), wire.Block)
	calls, states := item.Get("message.toolCalls").Array(), append(item.Get("toolCallStates").Array(), item.Get("toolCallState").Array()...)
	if len(calls) == 0 {
		for _, state := range states {
			calls = append(calls, state.Get("toolCall").Array()...)
		}
	}
	for _, call := range calls {
		parts = append(parts, wire.Part{Kind: wire.Call, CallID: call.Get("id").Str, Tool: call.Get("function.name").Str, Text: call.Get("function.arguments").String()})
	}
	for _, state := range states {
		var output []string
		for _, content := range state.Get("output.#.content").Array() {
			output = append(output, content.Str)
		}
		if id := state.Get("toolCallId").Str; output != nil && !answered[id] {
			answered[id] = true
			parts = append(parts, wire.Part{Kind: wire.Result, CallID: id, Text: strings.Join(output, "\n\n"), Failed: state.Get("status").Str == "errored"})
		}
	}
	return entry{role: wire.Assistant, parts: parts}
}
