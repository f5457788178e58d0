package standin

import (
	"net/http"
	"slices"
	"strings"
)

func (x *exchange) readResponses() *refusal {
	for i, tool := range x.body.list("tools") {
		x.prompt.addResponsesTool(i, tool)
	}
	for _, part := range x.body.parts("instructions") {
		x.prompt.addPart(place{section: "system", role: "system"}, part)
	}
	if refused := x.resolveInput(); refused != nil {
		return refused
	}
	for i, item := range x.input {
		x.addItem(i, item)
	}
	return firstRefusal(x.checkResponsesFields, x.checkResponsesTools, x.checkItems, x.checkReasoning, x.checkOutputs)
}

func (x *exchange) stores() bool { return x.body["store"] != false }

// itemType returns an item's type, which a message and a reference may leave out.
func itemType(item object) string {
	switch {
	case item.has("type"):
		return item.str("type")
	case item.has("id") && !item.has("role"):
		return "item_reference"
	}
	return "message"
}

// resolveInput gathers the previous response's items and the request's, and looks up bare ids.
func (x *exchange) resolveInput() *refusal {
	if id := x.body.str("previous_response_id"); id != "" {
		if x.input = slices.Clone(x.archive.responses.get(id)); x.input == nil {
			return invalidParam("previous_response_id", "previous_response_not_found", "Previous response with id '%s' not found.", id)
		}
	}
	if text, ok := x.body["input"].(string); ok {
		x.input = append(x.input, object{"role": "user", "content": text})
	}
	for _, item := range x.body.list("input") {
		kind, id := itemType(item), item.str("id")
		if kind == "item_reference" || kind == "reasoning" && id != "" && !item.has("encrypted_content") {
			if !x.stores() {
				return invalidParam("input", "", "Item with id '%s' not found. Items are not persisted when `store` is set to false. "+
					"Try again with `store` set to true, or remove this item from your input.", id).withStatus(http.StatusNotFound)
			}
			if item = x.archive.items.get(id); item == nil {
				return invalidParam("input", "", "Item with id '%s' not found.", id).withStatus(http.StatusNotFound)
			}
		}
		x.input = append(x.input, item)
	}
	return nil
}

// addResponsesTool adds a tool, or a namespace as one block under the names of its tools.
func (p *prompt) addResponsesTool(index int, tool object) {
	p.addTool(index, toolName(tool), tool)
	if tool.str("type") == "namespace" {
		p.tools = p.tools[:len(p.tools)-1]
		for _, member := range tool.list("tools") {
			p.tools = append(p.tools, toolName(member))
		}
	}
}

func (x *exchange) addItem(i int, item object) {
	p := &x.prompt
	as := func(role string) place { return place{section: "messages", role: role, message: i} }
	switch kind := itemType(item); kind {
	case "message", "agent_message":
		at := as(neutralRole(item.str("role")))
		if kind == "agent_message" {
			at.role = "user"
		}
		p.add(block{place: at, kind: opaqueBlock}, kind, item["role"])
		for _, part := range item.parts("content") {
			p.addPart(at, part)
		}
	case "additional_tools":
		for j, tool := range item.list("tools") {
			p.addResponsesTool(j, tool)
		}
	case "function_call", "custom_tool_call":
		call := Call{
			ID: item.str("call_id"), Name: item.str("name"), Namespace: item.str("namespace"),
			Arguments: item.str("arguments") + item.str("input"), Custom: kind == "custom_tool_call",
		}
		var arguments any = call.Arguments
		if !call.Custom {
			arguments = decodeArguments(call.Arguments)
		}
		p.addCall(as("assistant"), item, call, arguments)
	case "function_call_output", "custom_tool_call_output":
		p.addResult(as("user"), item, item.str("call_id"), item.parts("output"))
	case "reasoning":
		id, text, _ := decrypt(item)
		p.addThinking(as("assistant"), item, text, id)
	case "compaction":
		_, text, _ := decrypt(item)
		p.addPart(as("user"), object{"type": "text", "text": text})
	case "compaction_trigger":
		x.Compaction = true
	default:
		p.addPart(as(""), item.without("id", "status"))
	}
}

// encrypt returns the encrypted_content of an item.
func encrypt(id, text string) string { return seal([]byte(id + " " + text)) }

// decrypt returns the id under which an item was issued, and the text that it hides.
func decrypt(item object) (id, text string, ok bool) {
	payload, ok := unseal(item.str("encrypted_content"))
	if !ok {
		return item.str("id"), "", false
	}
	return strings.Cut(string(payload), " ")
}

// The id of an item that was issued right after a reasoning item repeats that item's id, so that the
// pair can be checked without having been stored.
const followerMark = "_r"

func followerID(prefix, reasoningID string) string {
	return prefix + followerMark + strings.TrimPrefix(reasoningID, "rs_")
}

// requiredReasoning returns the id of the reasoning item that came before the item with this id, or "".
func requiredReasoning(id string) string {
	if _, suffix, ok := strings.Cut(id, followerMark); ok && len(suffix) == randomIDLength {
		return "rs_" + suffix
	}
	return ""
}

var randomIDLength = len(newID(""))
