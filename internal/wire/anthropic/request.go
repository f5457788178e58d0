// Package anthropic is the Anthropic Messages protocol.
package anthropic

import (
	"strings"

	"github.com/tidwall/gjson"

	"github.com/lore/lore/internal/wire"
)

// Protocol implements wire.Protocol.
type Protocol struct{}

var _ wire.Protocol = Protocol{}

// Name implements wire.Reader.
func (Protocol) Name() string { return "anthropic" }

// List implements wire.Reader.
func (Protocol) List() string { return "messages" }

// BindsThinking implements wire.Reader.
func (Protocol) BindsThinking() bool { return true }

// Decode implements wire.Reader.
func (p Protocol) Decode(message string) (wire.Role, []wire.Part) {
	return p.Role(message), wire.Content(gjson.Get(message, "content"), decodeBlock)
}

// Role implements wire.Reader.
func (Protocol) Role(message string) wire.Role {
	switch gjson.Get(message, "role").Str {
	case "assistant":
		return wire.Assistant
	case "system":
		return wire.System
	}
	return wire.User
}

func decodeBlock(block gjson.Result) wire.Part {
	switch block.Get("type").Str {
	case "tool_use":
		return wire.Part{Kind: wire.Call, CallID: block.Get("id").Str, Tool: block.Get("name").Str, Text: block.Get("input").Raw}
	case "tool_result":
		part := wire.Output(block.Get("tool_use_id").Str, block.Get("content"))
		part.Failed = block.Get("is_error").Bool()
		return part
	case "thinking", "redacted_thinking":
		// Thinking that is not displayed travels in its signature.
		text := block.Get("thinking").Str
		return wire.Part{Kind: wire.Thinking, Text: text, Signed: true, Tokens: max(0, len(block.Raw)-3*len(text)) / 6}
	}
	return wire.Block(block)
}

// Instructions implements wire.Reader.
func (Protocol) Instructions(r *wire.Request) string {
	return wire.Prose(wire.Content(r.Field("system"), wire.Block))
}

// Tools implements wire.Reader.
func (Protocol) Tools(r *wire.Request) (names []string) {
	for _, tool := range wire.Elements(r.Field("tools")) {
		names = append(names, tool.Get("name").Str)
	}
	return names
}

// Instruct implements wire.Editor. The text follows the client's last cache
// marker in the system prompt, so that prefix stays shared between conversations.
func (Protocol) Instruct(d *wire.Draft, text string) {
	d.Set("system", wire.Push(wire.Blocks(d.Field("system")), wire.TextBlock("text", text)))
}

// Remark implements wire.Editor. Not every model takes system messages, so the
// text ends the last user message instead.
func (p Protocol) Remark(d *wire.Draft, i int, text string) {
	for i > 0 && d.Request.Messages[i].Role == wire.System {
		i--
	}
	slot := &d.Slots[i]
	if joined, ok := p.Join(slot.Message, p.Say(text)); ok {
		slot.Message = joined
	} else {
		slot.After = append(slot.After, p.Say(text))
	}
}

// Offer implements wire.Editor.
func (Protocol) Offer(d *wire.Draft, tool wire.ToolSpec) {
	d.Set("tools", wire.Push(d.Field("tools"), `{"name":`+wire.Quote(tool.Name)+`,"description":`+wire.Quote(tool.Description)+`,"input_schema":`+tool.Schema+`}`))
}

// ForbidTools implements wire.Editor.
func (Protocol) ForbidTools(d *wire.Draft) { d.Set("tool_choice", `{"type":"none"}`) }

// Settle implements wire.Editor. A system message must follow a user's, and come
// last or before the assistant's, so each waits for the next such place.
func (Protocol) Settle(d *wire.Draft) {
	var waiting []string
	before := wire.System
	d.Tidy(func(role wire.Role, message *string) (first []string) {
		switch {
		case role == wire.System:
			waiting, *message = append(waiting, *message), ""
			return nil
		case role == wire.Assistant && before == wire.User:
			first, waiting = waiting, nil
		}
		before = role
		return first
	})
	d.Append(waiting...)
	wire.KeepMarker(d)
}

// Say implements wire.Editor.
func (Protocol) Say(text string) string { return userMessage(wire.TextBlock("text", text)) }

func userMessage(blocks ...string) string {
	return `{"role":"user","content":` + wire.Array(blocks...) + `}`
}

// Results implements wire.Editor.
func (Protocol) Results(results []wire.Part) []string {
	var blocks []string
	for _, r := range results {
		blocks = append(blocks, `{"type":"tool_result","tool_use_id":`+wire.Quote(r.CallID)+`,"content":`+wire.Quote(r.Text)+`}`)
	}
	return []string{userMessage(blocks...)}
}

// Join implements wire.Editor. All results of one turn belong in one message.
func (p Protocol) Join(first, second string) (string, bool) {
	if first == "" || second == "" || p.Role(first) != wire.User || p.Role(second) != wire.User {
		return "", false
	}
	more := wire.Raws(wire.Blocks(gjson.Get(second, "content")))
	return wire.Set(first, "content", wire.Push(wire.Blocks(gjson.Get(first, "content")), more...)), true
}

// Unthink implements wire.Editor.
func (Protocol) Unthink(message string) string {
	rest := wire.Map(message, "content", func(block gjson.Result) string {
		if strings.HasSuffix(block.Get("type").Str, "thinking") {
			return ""
		}
		return block.Raw
	})
	if rest != message && gjson.Get(rest, "content").Raw == "[]" {
		return ""
	}
	return rest
}

// Rewrite implements wire.Editor.
func (Protocol) Rewrite(message string, replace func(wire.Part) (string, bool)) string {
	return wire.RewriteContent(message, "text", replace, func(block gjson.Result) string {
		part := decodeBlock(block)
		if part.Kind != wire.Call && part.Kind != wire.Result {
			return block.Raw
		}
		switch text, ok := replace(part); {
		case ok && part.Kind == wire.Call:
			return wire.Set(block.Raw, "input", text)
		case ok:
			return wire.Set(block.Raw, "content", wire.Quote(text))
		}
		return block.Raw
	})
}
