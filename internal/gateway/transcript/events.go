package transcript

import (
	"strings"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/wire"
)

// Events returns what message i says, not yet redacted. Thinking is left out.
func (h *History) Events(i int) []memory.Event {
	var events []memory.Event
	role := h.Messages[i].Role
	for _, part := range h.Parts(i) {
		switch {
		case part.Kind == wire.Call || part.Kind == wire.Result:
			event := Event(part)
			if part.Kind == wire.Result {
				event.Tool = h.toolOf(i, part.CallID)
			}
			events = append(events, event)
		case part.Kind != wire.Text && part.Kind != wire.Media:
		case role == wire.Assistant:
			events = say(events, memory.FromModel, part.Text)
		case role == wire.System:
			events = say(events, memory.FromClient, part.Text)
		default:
			for origin, text := range attribute(part.Text) {
				if origin == memory.FromPerson && h.Delegated {
					origin = memory.FromModel
				}
				events = say(events, origin, text)
			}
		}
	}
	return events
}

// Event returns a call, a result or a person's text as an event.
func Event(part wire.Part) memory.Event {
	e := memory.Event{Kind: memory.Message, Origin: memory.FromPerson, Text: part.Text, Tool: part.Tool, CallID: part.CallID, Failed: part.Failed}
	switch part.Kind {
	case wire.Call:
		e.Kind, e.Origin = memory.ToolCall, memory.FromModel
	case wire.Result:
		e.Kind, e.Origin = memory.ToolResult, memory.FromTool
	}
	return e
}

// say adds text to the last event if that has the same origin, so that how a
// client divides a message into blocks makes no difference.
func say(events []memory.Event, origin memory.Origin, text string) []memory.Event {
	if text = strings.TrimSpace(text); text == "" {
		return events
	}
	if n := len(events) - 1; n >= 0 && events[n].Kind == memory.Message && events[n].Origin == origin {
		events[n].Text += "\n\n" + text
		return events
	}
	return append(events, memory.Event{Kind: memory.Message, Origin: origin, Text: text})
}

// toolOf returns the tool whose call message i answers, if the call is near.
func (h *History) toolOf(i int, callID string) string {
	const maxDistance = 64
	for j := i - 1; j >= max(0, i-maxDistance); j-- {
		if m := h.Messages[j]; m.Calls == 0 || !strings.Contains(m.Raw, callID) {
			continue
		}
		for _, part := range h.Parts(j) {
			if part.Kind == wire.Call && part.CallID == callID {
				return part.Tool
			}
		}
	}
	return ""
}

// Words returns what the person, or the model that delegates, wrote in message i.
func (h *History) Words(i int) string {
	if m := h.Messages[i]; m.Role != wire.User || !m.Words {
		return ""
	}
	var words []string
	for _, e := range h.Events(i) {
		if e.Kind == memory.Message && (e.Origin == memory.FromPerson || h.Delegated && e.Origin == memory.FromModel) {
			words = append(words, e.Text)
		}
	}
	return strings.Join(words, "\n\n")
}

// Ask returns the last message in [from, to) that has Words, and those, or -1.
func (h *History) Ask(from, to int) (i int, words string) {
	for i = to - 1; i >= from; i-- {
		if words = h.Words(i); words != "" {
			return i, words
		}
	}
	return -1, ""
}

// Command returns what follows "/lore:" if that is all that a person wrote in
// message i, with or without the slash.
func (h *History) Command(i int) string {
	if m := h.Messages[i]; h.Delegated || m.Role != wire.User || !m.Words || !strings.Contains(memory.FoldASCII(m.Raw), "lore:") {
		return ""
	}
	// A client may have joined it to an earlier message that got no reply.
	words := h.Words(i)
	if parts := h.Parts(i); len(parts) > 1 {
		for origin, text := range attribute(parts[len(parts)-1].Text) {
			if origin == memory.FromPerson {
				words = text
			}
		}
	}
	const maxLength = 40
	if words = strings.Trim(words, "\" \t\r\n"); len(words) > maxLength || strings.ContainsAny(words, " \t\n") {
		return ""
	}
	command, ok := strings.CutPrefix(strings.TrimPrefix(strings.ToLower(words), "/"), "lore:")
	if !ok {
		return ""
	}
	return command
}
