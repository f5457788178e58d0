package standin

import (
	"fmt"
	"slices"
	"strings"
)

func (x *exchange) readChat() *refusal {
	for i, tool := range x.body.list("tools") {
		x.prompt.addTool(i, tool.obj(tool.str("type")).str("name"), tool)
	}
	for i, message := range x.body.list("messages") {
		x.addChatMessage(i, message)
	}
	if refused := firstRefusal(x.checkChatFields, x.checkChatMessages, x.checkChatPairing); refused != nil || !x.openRouter() {
		return refused
	}
	refused := firstRefusal(x.markBreakpoints, x.checkThinking)
	if refused != nil {
		refused.relayed = true
	}
	return refused
}

// neutralRole returns the role that a Message has for one of OpenAI's.
func neutralRole(role string) string {
	switch role {
	case "developer":
		return "system"
	case "tool":
		return "user"
	}
	return role
}

func (x *exchange) addChatMessage(i int, message object) {
	p, role := &x.prompt, message.str("role")
	first := len(p.blocks)
	next := func() place { return place{"messages", neutralRole(role), i, len(p.blocks) - first} }
	parts := message.parts("content")
	control := message["cache_control"]

	switch {
	case role == "tool":
		p.addResult(next(), message, message.str("tool_call_id"), parts)
		for _, part := range parts {
			if part.has("cache_control") {
				control = part["cache_control"]
			}
		}
		parts = nil
	case x.openRouter():
		for _, detail := range message.list("reasoning_details") {
			p.addThinking(next(), detail, detail.str("text"), detail.str("signature")+detail.str("data"))
		}
	default:
		p.add(block{place: next(), kind: opaqueBlock}, role, message["name"])
		if text := message.str("reasoning_content"); text != "" {
			p.addThinking(next(), nil, text, "")
		}
	}
	for _, part := range parts {
		p.addPart(next(), part)
	}
	for _, source := range message.list("tool_calls") {
		call := chatCall(source)
		p.addCall(next(), source, call, decodeArguments(call.Arguments))
	}
	// OpenRouter moves a marker on a message, or inside a tool result, to the block that ends it.
	if control != nil && len(p.blocks) > first {
		last := &p.blocks[len(p.blocks)-1]
		last.source = last.source.with("cache_control", control)
	}
}

func chatCall(source object) Call {
	if custom := source.obj("custom"); custom != nil {
		return Call{ID: source.str("id"), Name: custom.str("name"), Arguments: custom.str("input"), Custom: true}
	}
	function := source.obj("function")
	return Call{ID: source.str("id"), Name: function.str("name"), Arguments: function.str("arguments")}
}

func emptyArray(param string) *refusal {
	return invalidParam(param, "empty_array",
		"Invalid '%s': empty array. Expected an array with minimum length 1, but got an empty array instead.", param)
}

func duplicateTool(name string) *refusal {
	return invalidParam("tools", "invalid_value", "Invalid 'tools': duplicate tool name '%s'. Tool names must be unique.", name)
}

func (x *exchange) checkChatFields() *refusal {
	switch {
	case x.Model == "":
		return invalid("you must provide a model parameter")
	case !x.body.has("messages"):
		return missingParam("messages")
	case len(x.body.list("messages")) == 0:
		return emptyArray("messages")
	case x.body.has("stream_options") && !x.Stream:
		return invalidParam("stream_options", "", "The 'stream_options' parameter is only allowed when 'stream' is enabled.")
	}
	for i, name := range x.prompt.tools {
		if name == "" {
			return missingParam(fmt.Sprintf("tools[%d].function", i))
		}
		if slices.Contains(x.prompt.tools[:i], name) {
			return duplicateTool(name)
		}
	}
	return nil
}

func (x *exchange) checkChatMessages() *refusal {
	for i, message := range x.body.list("messages") {
		param := func(member string) string { return fmt.Sprintf("messages[%d].%s", i, member) }
		switch role := message.str("role"); {
		case !slices.Contains([]string{"system", "assistant", "user", "function", "tool", "developer"}, role):
			return invalidParam(param("role"), "invalid_value", "Invalid value: '%s'. Supported values are: "+
				"'system', 'assistant', 'user', 'function', 'tool', and 'developer'.", role)
		case message.has("tool_calls") && len(message.list("tool_calls")) == 0:
			return emptyArray(param("tool_calls"))
		case !message.has("content") && !message.has("tool_calls"):
			return invalidParam(param("content"), "", "Invalid value for 'content': expected a string, got null.")
		}
		for j, part := range message.list("content") {
			if kind := part.str("type"); !slices.Contains([]string{"text", "image_url", "input_audio", "refusal", "audio", "file"}, kind) {
				return invalidParam(param(fmt.Sprintf("content[%d].type", j)), "invalid_value", "Invalid value: '%s'. "+
					"Supported values are: 'text', 'image_url', 'input_audio', 'refusal', 'audio', and 'file'.", kind)
			}
		}
	}
	return nil
}

// checkChatPairing requires one tool message for each call, right after the message that made it.
func (x *exchange) checkChatPairing() *refusal {
	var calls, open []string // of the last message that is no tool message
	unanswered := func() *refusal {
		return invalidParam("messages", "", "An assistant message with 'tool_calls' must be followed by tool messages "+
			"responding to each 'tool_call_id'. The following tool_call_ids did not have response messages: %s", strings.Join(open, ", "))
	}
	called := map[string]bool{}
	for i, message := range x.body.list("messages") {
		param := func(member string) string { return fmt.Sprintf("messages.[%d].%s", i, member) }
		switch id := message.str("tool_call_id"); {
		case message.str("role") != "tool" && len(open) > 0:
			return unanswered()
		case message.str("role") != "tool":
			calls = nil
			for _, call := range message.list("tool_calls") {
				id := call.str("id")
				if called[id] {
					return invalidParam(param("tool_calls"), "", "Invalid parameter: Duplicate value for 'id' of '%s' in 'tool_calls'.", id)
				}
				calls, open, called[id] = append(calls, id), append(open, id), true
			}
		case len(calls) == 0:
			return invalidParam(param("role"), "", "Invalid parameter: messages with role 'tool' must be a response "+
				"to a preceeding message with 'tool_calls'.") //nolint:misspell // OpenAI's spelling
		case !slices.Contains(calls, id):
			return invalidParam(param("tool_call_id"), "", "Invalid parameter: 'tool_call_id' of '%s' not found in 'tool_calls' of previous message.", id)
		case !slices.Contains(open, id):
			return invalidParam(param("tool_call_id"), "", "Invalid parameter: Duplicate value for 'tool_call_id' of '%s'.", id)
		default:
			open = remove(open, id)
		}
	}
	if len(open) > 0 {
		return unanswered()
	}
	return nil
}
