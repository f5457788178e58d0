package evaluate

import (
	_ "embed"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/lore/lore/internal/wire"
	"github.com/lore/lore/internal/wire/anthropic"
	"github.com/lore/lore/internal/wire/chat"
)

// The one tool that requests declare. Lore offers recall only to a client that has tools.
const (
	toolName   = "bash"
	toolSchema = `{"type":"object","properties":{"command":{"type":"string"}}}`
)

//go:embed prompts/tool.txt
var toolDescription string

// A dialect writes an agent's side of Anthropic Messages or of Chat Completions.
type dialect struct {
	wire.Protocol
	anthropic bool
	marks     bool // the provider caches only up to a marker
}

func dialectOf(provider, model string) dialect {
	if provider == "anthropic" {
		return dialect{anthropic.Protocol{}, true, true}
	}
	return dialect{chat.Protocol{}, false, strings.HasPrefix(model, "anthropic/")}
}

func (d dialect) route() string {
	if d.anthropic {
		return "/v1/messages"
	}
	return "/v1/chat/completions"
}

func (d dialect) tools() string {
	tool := fmt.Sprintf(`"name":%q,"description":%s`, toolName, wire.Quote(strings.TrimSpace(toolDescription)))
	if d.anthropic {
		return `[{` + tool + `,"input_schema":` + toolSchema + `}]`
	}
	return `[{"type":"function","function":{` + tool + `,"parameters":` + toolSchema + `}}]`
}

// messages returns a round as the messages before its reply, the reply, and those after.
func (d dialect) messages(r round) (before []string, reply string, after []string) {
	if r.user != "" {
		before = []string{d.Say(r.user)}
	}
	var results []wire.Part
	for _, c := range r.calls {
		results = append(results, wire.Part{Kind: wire.Result, CallID: c.id, Text: c.output})
	}
	if results != nil {
		after = d.Results(results)
	}
	if !d.anthropic {
		return before, chatReply(r), after
	}
	var blocks []string
	if r.reply != "" {
		blocks = []string{wire.TextBlock("text", r.reply)}
	}
	for i, c := range r.calls {
		blocks = append(blocks, fmt.Sprintf(`{"type":"tool_use","id":%q,"name":%s,"input":%s}`, c.id, wire.Quote(c.tool), c.arguments))
		if c.failed {
			after[0] = wire.Set(after[0], fmt.Sprint("content.", i, ".is_error"), "true")
		}
	}
	return before, `{"role":"assistant","content":` + wire.Array(blocks...) + `}`, after
}

func chatReply(r round) string {
	reply := `{"role":"assistant","content":` + wire.Quote(r.reply) + `}`
	for _, c := range r.calls {
		reply = wire.Set(reply, "tool_calls", wire.Push(gjson.Get(reply, "tool_calls"),
			fmt.Sprintf(`{"type":"function","id":%q,"function":{"name":%s,"arguments":%s}}`, c.id, wire.Quote(c.tool), wire.Quote(c.arguments))))
	}
	return reply
}

// response returns a provider's response that gives a reply and bills nothing.
func (d dialect) response(reply string) string {
	if d.anthropic {
		return wire.Set(reply, "type", `"message"`)
	}
	return `{"choices":[{"index":0,"message":` + reply + `}]}`
}

// history returns a conversation's messages, cached as a whole so that the questions
// after it can share it.
func (d dialect) history(c conversation) (messages []string) {
	for _, r := range c {
		before, reply, after := d.messages(r)
		messages = append(append(append(messages, before...), reply), after...)
	}
	return d.marked(messages)
}

// marked puts a cache marker on the last message, if it takes one.
func (d dialect) marked(messages []string) []string {
	last := len(messages) - 1
	blocks := wire.Blocks(gjson.Get(messages[last], "content"))
	if n := len(wire.Elements(blocks)); d.marks && n > 0 {
		content := wire.Set(blocks.Raw, fmt.Sprint(n-1, ".cache_control"), `{"type":"ephemeral"}`)
		return append(messages[:last:last], wire.Set(messages[last], "content", content))
	}
	return messages
}
