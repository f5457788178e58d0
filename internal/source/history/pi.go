package history

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/lore/lore/internal/memory"
)

// ReadPi returns the events of a Pi session file, as [ReadPiMessages] reads it.
// They have no ids and belong to no project.
func ReadPi(r io.Reader) ([]memory.Event, error) {
	messages, err := ReadPiMessages(r)
	return Events(messages), err
}

// ReadPiMessages returns the conversation in a Pi session file. Where the session
// branched, that is the branch which ends the file. Pi's own summaries are left
// out, and what they replaced stays. Broken lines are skipped.
func ReadPiMessages(r io.Reader) ([]Message, error) {
	var entries []piEntry
	for lines, done := bufio.NewReader(r), false; !done; {
		line, err := lines.ReadBytes('\n')
		if done = errors.Is(err, io.EOF); err != nil && !done {
			return nil, fmt.Errorf("read Pi session: %w", err)
		}
		var e piEntry
		if json.Unmarshal(line, &e) == nil {
			entries = append(entries, e)
		}
	}
	var messages []Message
	for _, e := range lastBranch(entries) {
		if m, ok := e.message(); ok {
			messages = append(messages, m)
		}
	}
	return messages, nil
}

type piEntry struct {
	Type, ID, ParentID string
	Timestamp          time.Time
	Message            struct {
		Role                 string
		Content              piContent
		ToolCallID, ToolName string
		IsError              bool
		Command, Output      string
	}
}

// piContent is a list of blocks, which a string may stand for.
type piContent []piBlock

type piBlock struct {
	Type, Text, Thinking string
	ID, Name             string
	Arguments            json.RawMessage
}

func (c *piContent) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		*c = piContent{{Type: "text"}}
		return json.Unmarshal(data, &(*c)[0].Text)
	}
	return json.Unmarshal(data, (*[]piBlock)(c))
}

// lastBranch returns the last entry and its ancestors, in order. An entry that
// names no parent, or one that is lost, follows the entry before it.
func lastBranch(entries []piEntry) (branch []piEntry) {
	parents, index := make([]int, len(entries)), map[string]int{}
	for i, e := range entries {
		parent, known := index[e.ParentID]
		if !known || e.ParentID == "" {
			parent = i - 1
		}
		parents[i], index[e.ID] = parent, i
	}
	for i := len(entries) - 1; i >= 0; i = parents[i] {
		branch = append(branch, entries[i])
	}
	slices.Reverse(branch)
	return branch
}

// message reports false for an entry that is no part of the conversation.
func (e piEntry) message() (Message, bool) {
	m := Message{Time: e.Timestamp}
	var text, thinking []string
	for _, b := range e.Message.Content {
		switch b.Type {
		case "text":
			text = append(text, b.Text)
		case "image":
			text = append(text, "[image, not stored]")
		case "thinking":
			thinking = append(thinking, b.Thinking)
		case "toolCall":
			m.Calls = append(m.Calls, Call{ID: b.ID, Tool: b.Name, Arguments: cmp.Or(string(b.Arguments), "{}")})
		}
	}
	m.Text, m.Thinking = strings.Join(text, "\n"), strings.Join(thinking, "\n")
	switch from := e.Message; from.Role {
	case "user":
		m.Origin = memory.FromPerson
	case "assistant":
		m.Origin = memory.FromModel
	case "toolResult":
		m.Origin, m.CallID, m.Tool, m.Failed = memory.FromTool, from.ToolCallID, from.ToolName, from.IsError
	case "bashExecution":
		m.Origin, m.Text = memory.FromClient, fmt.Sprintf("Ran `%s`\n```\n%s\n```", from.Command, from.Output)
	}
	return m, e.Type == "message" && m.Origin != ""
}
