package history

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/wire"
)

// Pi keeps a file for each session, with all of its branches.
var pi = format{
	name: "pi", pattern: "*.jsonl", list: listPi,
	places: func(m Machine) []string {
		return append(within(m.either("PI_CODING_AGENT_DIR", m.home(".pi", "agent")), "sessions"), m.either("PI_CODING_AGENT_SESSION_DIR")...)
	},
}

func listPi(_ context.Context, f file) ([]Conversation, error) {
	first, err := f.firstRecord(func(record gjson.Result) bool {
		kind := record.Get("type").Str
		return kind == "session" && record.Get("id").Exists() || kind == "message" && record.Get("message.role").Exists()
	})
	if !first.Exists() {
		return nil, err
	}
	c := f.conversation()
	c.Session, c.Dir, c.Began = idInName(f.Name()), field(first, "cwd"), cmp.Or(timeOf(first.Get("timestamp")), c.Began)
	if first.Get("type").Str == "session" {
		c.Session = cmp.Or(field(first, "id"), c.Session)
	}
	c.play = func(_ context.Context, t *tape) {
		t.each(f.path, func(record gjson.Result) {
			if e, ok := piEntry(record); ok {
				t.add(e)
			}
		})
	}
	return []Conversation{c}, nil
}

// piEntry words a record as Pi sends it. It reports false for one that is not sent.
func piEntry(record gjson.Result) (e entry, ok bool) {
	e.role, e.time = wire.User, timeOf(record.Get("timestamp"))
	switch record.Get("type").Str {
	case "message":
		return piMessage(e, record.Get("message"))
	case "compaction":
		e.parts = text("The conversation history before this point was compacted into the following summary:\n\n<summary>\n" + record.Get("summary").Str + "\n</summary>")
	case "branch_summary":
		e.parts = text("The following is a summary of a branch that this conversation came back from:\n\n<summary>\n" + record.Get("summary").Str + "</summary>")
	case "custom_message": // an extension's
		e.parts, e.author = wire.Content(record.Get("content"), piBlock), memory.FromClient
	}
	return e, e.parts != nil
}

func piMessage(e entry, m gjson.Result) (entry, bool) {
	switch m.Get("role").Str {
	case "user":
		e.parts = wire.Content(m.Get("content"), piBlock)
	case "assistant":
		e.role, e.parts = wire.Assistant, wire.Content(m.Get("content"), piBlock)
	case "toolResult":
		var output []string
		for _, part := range wire.Content(m.Get("content"), piBlock) {
			output = append(output, part.Text)
		}
		e.role, e.parts = wire.Tool, []wire.Part{{
			Kind: wire.Result, Text: strings.Join(output, "\n"),
			CallID: piCallID(m.Get("toolCallId")), Tool: m.Get("toolName").Str, Failed: m.Get("isError").Bool(),
		}}
	case "bashExecution":
		e.parts, e.author = text(piCommand(m)), memory.FromTool
		return e, !m.Get("excludeFromContext").Bool()
	default:
		return e, false
	}
	return e, true
}

func piBlock(block gjson.Result) wire.Part {
	switch block.Get("type").Str {
	case "toolCall":
		return wire.Part{Kind: wire.Call, CallID: piCallID(block.Get("id")), Tool: block.Get("name").Str, Text: cmp.Or(block.Get("arguments").Raw, "{}")}
	case "thinking":
		return wire.Part{Kind: wire.Thinking, Text: block.Get("thinking").Str}
	case "image":
		return image(block.Get("data").Str)
	}
	return wire.Block(block)
}

// image notes a picture in base64 as the gateway does.
func image(data string) wire.Part {
	return wire.Block(gjson.Parse(`{"type":"image","source":{"data":` + wire.Quote(data) + `}}`))
}

// piCallID drops the item's id, which Pi appends to that of a Responses call.
func piCallID(id gjson.Result) string {
	call, _, _ := strings.Cut(id.Str, "|")
	return call
}

// piCommand is Pi's account of a command that the person ran.
func piCommand(m gjson.Result) string {
	account := "Ran `" + m.Get("command").Str + "`\n(no output)"
	if output := m.Get("output").Str; output != "" {
		account = "Ran `" + m.Get("command").Str + "`\n```\n" + output + "\n```"
	}
	if m.Get("cancelled").Bool() {
		account += "\n\n(command cancelled)"
	} else if status := m.Get("exitCode").Int(); status != 0 {
		account += fmt.Sprint("\n\nCommand exited with code ", status)
	}
	if path := m.Get("fullOutputPath").Str; path != "" && m.Get("truncated").Bool() {
		account += "\n\n[Output truncated. Full output: " + path + "]"
	}
	return account
}
