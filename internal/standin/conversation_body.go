package standin

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

var ephemeral = object{"type": "ephemeral"}

// Body returns the exact body of the next request. The history is kept encoded, so this is one copy.
//
// For Anthropic's models it has three cache breakpoints: on the last tool, on the system prompt, and
// on the last block if that is the user's.
func (c *Conversation) Body() []byte {
	var fields object
	var list [][]byte
	key := "messages"
	switch c.Protocol {
	case Anthropic:
		fields, list = c.anthropicBody()
	case Chat:
		fields, list = c.chatBody()
	default:
		fields, list = c.responsesBody()
		key = "input"
	}
	fields["model"] = c.model()
	if c.Stream {
		fields["stream"] = true
	}
	maps.Copy(fields, c.Extra)
	maps.DeleteFunc(fields, func(_ string, value any) bool { return value == nil })
	if _, replaced := c.Extra[key]; replaced {
		return encode(fields)
	}

	head := bytes.TrimSuffix(encode(fields), []byte("}"))
	chunks := [][]byte{head, []byte(`,"` + key + `":[`)}
	for _, element := range list {
		if len(element) == 0 {
			continue
		}
		if len(chunks) > 2 {
			chunks = append(chunks, []byte(","))
		}
		chunks = append(chunks, element)
	}
	return bytes.Join(append(chunks, []byte("]}")), nil)
}

func (c *Conversation) model() string { return cmp.Or(c.Model, dialects[c.Protocol].model) }

// tools returns the definitions, with the schema under the given name.
func (c *Conversation) tools(schema string) []object {
	var tools []object
	for _, name := range c.Tools {
		parameters := object{"type": "object", "properties": object{}, "additionalProperties": true}
		tools = append(tools, object{"name": name, "description": "The " + name + " tool.", schema: parameters})
	}
	return tools
}

func (c *Conversation) endsWithUser() bool {
	return len(c.history) > 0 && c.history[len(c.history)-1].kind != otherStep
}

func (c *Conversation) anthropicBody() (fields object, messages [][]byte) {
	fields = object{"max_tokens": 8192}
	if tools := c.tools("input_schema"); tools != nil {
		tools[len(tools)-1]["cache_control"] = ephemeral
		fields["tools"] = tools
	}
	if c.System != "" {
		fields["system"] = []object{{"type": "text", "text": c.System, "cache_control": ephemeral}}
	}
	if c.Thinking {
		fields["thinking"] = object{"type": "adaptive"}
	}
	var results [][]byte
	for i, s := range c.history {
		if s.kind != resultStep {
			messages = append(messages, s.json)
			continue
		}
		results = append(results, s.json)
		if i+1 == len(c.history) || c.history[i+1].kind != resultStep {
			messages = append(messages, fmt.Appendf(nil, `{"role":"user","content":[%s]}`, bytes.Join(results, []byte(","))))
			results = nil
		}
	}
	if c.endsWithUser() {
		last := &messages[len(messages)-1]
		*last = set(*last, fmt.Sprintf("content.%d.cache_control", gjson.GetBytes(*last, "content.#").Int()-1), ephemeral)
	}
	return fields, messages
}

func (c *Conversation) chatBody() (fields object, messages [][]byte) {
	fields = object{}
	openRouter := strings.HasPrefix(c.Model, "anthropic/")
	marked := func(message []byte) []byte {
		if !openRouter {
			return message
		}
		text := gjson.GetBytes(message, "content").Str
		return set(message, "content", []object{{"type": "text", "text": text, "cache_control": ephemeral}})
	}
	if tools := c.tools("parameters"); tools != nil {
		for i, tool := range tools {
			tools[i] = object{"type": "function", "function": tool}
		}
		if openRouter {
			tools[len(tools)-1]["cache_control"] = ephemeral
		}
		fields["tools"] = tools
	}
	if c.Stream {
		fields["stream_options"] = object{"include_usage": true}
	}
	switch {
	case c.Thinking && openRouter:
		fields["reasoning"] = object{"effort": "medium"}
	case c.Thinking:
		fields["reasoning_effort"] = "medium"
	}
	if c.System != "" {
		messages = append(messages, marked(encode(object{"role": "system", "content": c.System})))
	}
	for _, s := range c.history {
		messages = append(messages, s.json)
	}
	if c.endsWithUser() {
		messages[len(messages)-1] = marked(messages[len(messages)-1])
	}
	return fields, messages
}

func (c *Conversation) responsesBody() (fields object, items [][]byte) {
	fields = object{"store": c.Stored}
	if c.Thinking {
		fields["reasoning"] = object{"effort": "medium", "summary": "auto"}
		fields["include"] = []string{"reasoning.encrypted_content"}
	}
	tools := c.tools("parameters")
	for _, tool := range tools {
		tool["type"] = "function"
	}
	switch {
	case tools != nil && c.Lite:
		namespace := object{"type": "namespace", "name": "functions", "description": "", "tools": tools}
		items = append(items, encode(object{"type": "additional_tools", "role": "developer", "tools": []object{namespace}}))
	case tools != nil:
		fields["tools"] = tools
	}
	switch {
	case c.System != "" && c.Lite:
		items = append(items, encode(inputMessage("developer", c.System)))
	case c.System != "":
		fields["instructions"] = c.System
	}
	for _, s := range c.history {
		items = append(items, s.json)
		if c.Stored && s.responseID != "" {
			fields["previous_response_id"], items = s.responseID, nil
		}
	}
	return fields, items
}

func inputMessage(role, text string) object {
	return object{"type": "message", "role": role, "content": []object{{"type": "input_text", "text": text}}}
}

// callType returns the type of the Responses item that made a call in the last reply.
func (c *Conversation) callType(callID string) string {
	for _, s := range slices.Backward(c.history) {
		if s.kind != otherStep {
			continue
		}
		for _, item := range gjson.Parse("[" + string(s.json) + "]").Array() {
			if item.Get("call_id").Str == callID {
				return item.Get("type").Str
			}
		}
		break
	}
	return "function_call"
}

// set returns a copy of a JSON document with one value set. Paths are this package's own, and valid.
func set(document []byte, path string, value any) []byte {
	changed, err := sjson.SetRawBytes(document, path, encode(value))
	if err != nil {
		panic(fmt.Sprintf("standin: set %s: %v", path, err))
	}
	return changed
}
