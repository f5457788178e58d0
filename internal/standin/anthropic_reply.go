package standin

import "encoding/json"

// toolInput is a call's arguments, kept as the script spelt them. Text that is no JSON can be streamed,
// as a model may write it, but in a whole body it is an empty object.
type toolInput string

func (t toolInput) MarshalJSON() ([]byte, error) {
	if !json.Valid([]byte(t)) {
		return []byte("{}"), nil
	}
	return []byte(t), nil
}

func (x *exchange) anthropicReply(r Reply) object {
	content := []object{}
	if text := r.Thinking; text != "" {
		if x.body.obj("thinking").str("display") == "omitted" {
			text = ""
		}
		content = append(content, object{"type": "thinking", "thinking": text, "signature": x.binding.sign(text)})
	}
	if r.Redacted {
		content = append(content, object{"type": "redacted_thinking", "data": x.binding.sign("")})
	}
	thoughts := len(content)
	if r.Text != "" {
		content = append(content, object{"type": "text", "text": r.Text})
	}
	stop := "end_turn"
	for _, call := range r.Calls {
		content = append(content, object{"type": "tool_use", "id": call.ID, "name": call.Name, "input": toolInput(call.Arguments)})
		x.archive.thoughts.set(call.ID, thoughts)
		stop = "tool_use"
	}
	if x.truncated {
		stop = "max_tokens"
	}
	u := x.Usage
	message := object{
		"id": newID("msg_"), "type": "message", "role": "assistant", "model": x.Model,
		"content": content, "stop_reason": stop, "stop_sequence": nil,
		"usage": object{
			"input_tokens":                u.Input,
			"cache_read_input_tokens":     u.CacheRead,
			"cache_creation_input_tokens": u.CacheWrite,
			"cache_creation": object{
				"ephemeral_5m_input_tokens": u.CacheWrite - u.CacheWrite1h,
				"ephemeral_1h_input_tokens": u.CacheWrite1h,
			},
			"output_tokens": u.Output,
			"service_tier":  "standard",
		},
	}
	if x.hasBeta(bindingBeta) {
		message["input_transformations"] = append([]object{}, x.drops...)
	}
	return message
}

func (x *exchange) anthropicStream(message object, interrupt string) []event {
	usage := message.obj("usage")
	opening := message.with("content", []object{}).with("stop_reason", nil).with("usage", usage.with("output_tokens", 1))
	events := []event{typedEvent("message_start", object{"message": opening}), typedEvent("ping", nil)}
	for i, block := range message["content"].([]object) {
		start, deltas := splitBlock(block)
		events = append(events, typedEvent("content_block_start", object{"index": i, "content_block": start}))
		for _, delta := range deltas {
			events = append(events, typedEvent("content_block_delta", object{"index": i, "delta": delta}))
		}
		events = append(events, typedEvent("content_block_stop", object{"index": i}))
	}
	if interrupt != "" {
		return append(events, typedEvent("error", object{"error": object{"type": "overloaded_error", "message": interrupt}}))
	}
	return append(events,
		typedEvent("message_delta", object{
			"delta": object{"stop_reason": message["stop_reason"], "stop_sequence": nil},
			"usage": usage.without("cache_creation", "service_tier"),
		}),
		typedEvent("message_stop", nil))
}

// splitBlock returns a content block as it starts, and the deltas that complete it.
func splitBlock(block object) (start object, deltas []object) {
	add := func(kind, member string, values ...string) {
		for _, value := range values {
			deltas = append(deltas, object{"type": kind, member: value})
		}
	}
	switch block.str("type") {
	case "thinking":
		add("thinking_delta", "thinking", pieces(block.str("thinking"))...)
		add("signature_delta", "signature", block.str("signature"))
		return block.with("thinking", "").with("signature", ""), deltas
	case "text":
		add("text_delta", "text", pieces(block.str("text"))...)
		return block.with("text", ""), deltas
	case "tool_use":
		// The first delta is empty, and for a call without arguments it is the only one.
		add("input_json_delta", "partial_json", "")
		if input := string(block["input"].(toolInput)); input != "{}" {
			add("input_json_delta", "partial_json", pieces(input)...)
		}
		return block.with("input", object{}), deltas
	}
	return block, nil
}
