package standin

import (
	"fmt"
	"slices"
	"strings"
)

func (x *exchange) checkResponsesFields() *refusal {
	switch {
	case x.Model == "":
		return missingParam("model")
	case len(x.input) == 0:
		return invalidParam("", "missing_required_parameter",
			"One of \"input\" or \"previous_response_id\" or 'prompt' or 'conversation_id' must be provided.")
	}
	return nil
}

// checkResponsesTools requires names that are unique within their namespace.
func (x *exchange) checkResponsesTools() *refusal {
	tools := x.body.list("tools")
	for _, item := range x.input {
		if itemType(item) == "additional_tools" {
			tools = append(tools, item.list("tools")...)
		}
	}
	return checkNamespace(tools)
}

func checkNamespace(tools []object) *refusal {
	seen := map[string]bool{}
	for i, tool := range tools {
		kind, name := tool.str("type"), tool.str("name")
		switch {
		case kind == "":
			return missingParam(fmt.Sprintf("tools[%d].type", i))
		case name == "" && (kind == "function" || kind == "custom" || kind == "namespace"):
			return missingParam(fmt.Sprintf("tools[%d].name", i))
		case name != "" && seen[name]:
			return duplicateTool(name)
		}
		seen[name] = true
		if refused := checkNamespace(tool.list("tools")); refused != nil {
			return refused
		}
	}
	return nil
}

var requiredMembers = map[string][]string{
	"message":                 {"role", "content"},
	"reasoning":               {"summary"},
	"compaction":              {"encrypted_content"},
	"function_call":           {"call_id", "name", "arguments"},
	"function_call_output":    {"call_id", "output"},
	"custom_tool_call":        {"call_id", "name", "input"},
	"custom_tool_call_output": {"call_id", "output"},
}

func (x *exchange) checkItems() *refusal {
	seen := map[string]bool{}
	for i, item := range x.input {
		kind, id := itemType(item), item.str("id")
		for _, member := range requiredMembers[kind] {
			if !item.has(member) {
				return missingParam(fmt.Sprintf("input[%d].%s", i, member))
			}
		}
		if id != "" && seen[id] {
			return invalidParam("input", "", "Duplicate item found with id %s. Remove duplicate items from your input and try again.", id)
		}
		seen[id] = true

		var refused *refusal
		switch kind {
		case "message":
			refused = checkMessageItem(i, item)
		case "reasoning", "compaction":
			refused = checkEncrypted(item)
		}
		if refused != nil {
			return refused
		}
	}
	return nil
}

func checkMessageItem(i int, item object) *refusal {
	role := item.str("role")
	if !slices.Contains([]string{"assistant", "system", "developer", "user"}, role) {
		return invalidParam(fmt.Sprintf("input[%d]", i), "invalid_value",
			"Invalid value: '%s'. Supported values are: 'assistant', 'system', 'developer', and 'user'.", role)
	}
	text, supported := "input_text", "'input_text', 'input_image', and 'input_file'"
	if role == "assistant" {
		text, supported = "output_text", "'output_text' and 'refusal'"
	}
	for j, part := range item.list("content") {
		if kind := part.str("type"); kind == "" || isText(part) && kind != text {
			return invalidParam(fmt.Sprintf("input[%d].content[%d]", i, j), "invalid_value",
				"Invalid value: '%s'. Supported values are: %s.", kind, supported)
		}
	}
	return nil
}

func checkEncrypted(item object) *refusal {
	if !item.has("encrypted_content") {
		return nil
	}
	var reason string
	switch issued, _, ok := decrypt(item); {
	case !ok:
		reason = "Encrypted content could not be decrypted or parsed."
	case item.has("id") && issued != item.str("id"):
		reason = "Encrypted content item_id did not match the target item id."
	default:
		return nil
	}
	subject := "The encrypted content"
	if item.has("id") {
		subject += " for item " + item.str("id")
	}
	return invalidParam("", "invalid_encrypted_content", "%s could not be verified. Reason: %s", subject, reason)
}

// checkReasoning keeps a reasoning item and the item issued after it together. It goes by item id, so
// a client that leaves ids out is free of it.
func (x *exchange) checkReasoning() *refusal {
	before := "" // the id of the preceding item, if that is reasoning
	for i, item := range x.input {
		kind, id := itemType(item), item.str("id")
		if required := requiredReasoning(id); required != "" && required != before {
			return invalidParam("input", "", "Item '%s' of type '%s' was provided without its required 'reasoning' item: '%s'.", id, kind, required)
		}
		before = ""
		if kind != "reasoning" {
			continue
		}
		before, _, _ = decrypt(item)
		if id != "" && (i+1 == len(x.input) || !mayFollow(x.input[i+1], id)) {
			return invalidParam("input", "", "Item '%s' of type 'reasoning' was provided without its required following item.", id)
		}
	}
	return nil
}

func mayFollow(item object, reasoningID string) bool {
	if item.has("id") {
		return requiredReasoning(item.str("id")) == reasoningID
	}
	return item.str("role") == "assistant" || strings.HasSuffix(itemType(item), "_call")
}

// checkOutputs requires one later output of the matching type for each call.
func (x *exchange) checkOutputs() *refusal {
	nouns := map[string]string{"function_call": "function call", "custom_tool_call": "custom tool call"}
	calls, answered := map[string]string{}, map[string]bool{}
	for _, item := range x.input {
		kind, isOutput := strings.CutSuffix(itemType(item), "_output")
		id := item.str("call_id")
		if kind == "local_shell_call" {
			kind = "function_call" // Codex answers it as one
		}
		switch {
		case nouns[kind] == "":
		case !isOutput && calls[id] != "", isOutput && answered[id]:
			return invalidParam("input", "", "Duplicate %s found with call_id %s.", itemType(item), id)
		case !isOutput:
			calls[id] = kind
		case calls[id] != kind:
			return invalidParam("input", "", "No tool call found for %s output with call_id %s.", nouns[kind], id)
		default:
			answered[id] = true
		}
	}
	for _, item := range x.input {
		if id := item.str("call_id"); calls[id] != "" && !answered[id] {
			return invalidParam("input", "", "No tool output found for %s %s.", nouns[calls[id]], id)
		}
	}
	return nil
}
