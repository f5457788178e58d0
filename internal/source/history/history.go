// Package history reads the conversations that agents keep on disk.
package history

import (
	"time"

	"github.com/lore/lore/internal/memory"
)

// A Message is one entry of a conversation, as its client would send it again.
type Message struct {
	// Origin is FromPerson, FromModel, FromTool, or FromClient for a command that
	// the person ran themselves.
	Origin memory.Origin
	Time   time.Time
	Text   string

	// A reply may think and call tools. The calls of one that was aborted have no results.
	Thinking string
	Calls    []Call

	// A tool's message is the result of a call.
	CallID, Tool string
	Failed       bool
}

// A Call is a tool call.
type Call struct {
	ID, Tool  string
	Arguments string // a JSON object
}

// Events returns what the log would record of the messages: all but their thinking.
func Events(messages []Message) []memory.Event {
	var events []memory.Event
	for _, m := range messages {
		said := memory.Event{Kind: memory.Message, Origin: m.Origin, Text: m.Text, Time: m.Time}
		if m.Origin == memory.FromTool {
			said.Kind, said.Tool, said.CallID, said.Failed = memory.ToolResult, m.Tool, m.CallID, m.Failed
		}
		if said.Text != "" || said.Kind == memory.ToolResult {
			events = append(events, said)
		}
		for _, c := range m.Calls {
			events = append(events, memory.Event{Kind: memory.ToolCall, Origin: m.Origin, Text: c.Arguments, Tool: c.Tool, CallID: c.ID, Time: m.Time})
		}
	}
	return events
}
