package history

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/wire"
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

// ReadPi returns the events of a Pi session file, as [ReadPiMessages] reads it.
// They have no ids and belong to no project.
func ReadPi(r io.Reader) ([]memory.Event, error) {
	messages, err := ReadPiMessages(r)
	return Events(messages), err
}

// ReadPiMessages returns the conversation in a Pi session file whole, to be played
// again. Where the session branched, that is the branch which ends the file. Pi's own
// summaries are left out, and what they replaced stays. Broken lines are skipped.
func ReadPiMessages(r io.Reader) (messages []Message, err error) {
	t := new(tape)
	records := slices.Collect(t.records(r))
	if t.err != nil {
		return nil, fmt.Errorf("read Pi session: %w", t.err)
	}
	for _, record := range lastBranch(records) {
		if e, ok := piEntry(record); ok && record.Get("type").Str == "message" {
			messages = append(messages, e.message())
		}
	}
	return messages, nil
}

// lastBranch returns the last record and its ancestors, in order. One that names no
// parent, or one that is lost, follows the record before it.
func lastBranch(records []gjson.Result) (branch []gjson.Result) {
	parents, index := make([]int, len(records)), map[string]int{}
	for i, record := range records {
		id := record.Get("parentId").Str
		parent, known := index[id]
		if !known || id == "" {
			parent = i - 1
		}
		parents[i], index[record.Get("id").Str] = parent, i
	}
	for i := len(records) - 1; i >= 0; i = parents[i] {
		branch = append(branch, records[i])
	}
	slices.Reverse(branch)
	return branch
}

func (e entry) message() Message {
	m := Message{Origin: memory.FromPerson, Time: e.time}
	if e.role == wire.Assistant {
		m.Origin = memory.FromModel
	} else if e.author != "" {
		m.Origin = memory.FromClient
	}
	var text, thinking []string
	for _, part := range e.parts {
		switch part.Kind {
		case wire.Text, wire.Media:
			text = append(text, part.Text)
		case wire.Thinking:
			thinking = append(thinking, part.Text)
		case wire.Call:
			m.Calls = append(m.Calls, Call{ID: part.CallID, Tool: part.Tool, Arguments: part.Text})
		case wire.Result:
			text = append(text, part.Text)
			m.Origin, m.CallID, m.Tool, m.Failed = memory.FromTool, part.CallID, part.Tool, part.Failed
		}
	}
	m.Text, m.Thinking = strings.Join(text, "\n"), strings.Join(thinking, "\n")
	return m
}
