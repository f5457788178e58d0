package standin

// What OpenRouter's usage.cost is reckoned at, in dollars a token.
const (
	inputPrice  = 3e-6
	outputPrice = 15e-6
)

func (x *exchange) chatReply(r Reply) object {
	message := object{"role": "assistant", "content": r.Text, "refusal": nil}
	switch {
	case x.openRouter() && r.thinks():
		message["reasoning"], message["reasoning_details"] = orNull(r.Thinking), x.reasoningDetails(r)
	case r.Thinking != "":
		message["reasoning_content"] = r.Thinking
	}
	finish := "stop"
	if len(r.Calls) > 0 {
		var calls []object
		for _, call := range r.Calls {
			calls = append(calls, object{"id": call.ID, "type": "function", "function": object{"name": call.Name, "arguments": call.Arguments}})
		}
		message["content"], message["tool_calls"], finish = orNull(r.Text), calls, "tool_calls"
	}
	if x.truncated {
		finish = "length"
	}
	u := x.Usage
	usage := object{
		"prompt_tokens": u.Prompt(), "completion_tokens": u.Output, "total_tokens": u.Prompt() + u.Output,
		"prompt_tokens_details":     object{"cached_tokens": u.CacheRead, "cache_write_tokens": u.CacheWrite},
		"completion_tokens_details": object{"reasoning_tokens": textTokens(r.Thinking)},
	}
	if x.openRouter() {
		usage["cost"] = u.InputCost()*inputPrice + float64(u.Output)*outputPrice
	}
	return object{
		"id": newID("chatcmpl-"), "object": "chat.completion", "created": x.start.Unix(), "model": x.Model,
		"choices": []object{{"index": 0, "message": message, "finish_reason": finish, "logprobs": nil}},
		"usage":   usage,
	}
}

func (x *exchange) reasoningDetails(r Reply) []object {
	var details []object
	add := func(detail object) {
		details = append(details, detail.with("format", "anthropic-claude-v1").with("index", len(details)))
	}
	if r.Thinking != "" {
		add(object{"type": "reasoning.text", "text": r.Thinking, "signature": x.binding.sign(r.Thinking)})
	}
	if r.Redacted {
		add(object{"type": "reasoning.encrypted", "data": x.binding.sign("")})
	}
	return details
}

func (x *exchange) chatStream(completion object, interrupt string) []event {
	withUsage := x.body.obj("stream_options")["include_usage"] == true
	envelope := completion.without("usage").with("object", "chat.completion.chunk")
	if withUsage {
		envelope["usage"] = nil
	}
	chunk := func(delta object, finish any) event {
		choice := object{"index": 0, "delta": delta, "finish_reason": finish, "logprobs": nil}
		return event{data: encode(envelope.with("choices", []object{choice}))}
	}
	choice := completion["choices"].([]object)[0]
	var events []event
	for _, delta := range splitMessage(choice.obj("message")) {
		events = append(events, chunk(delta, nil))
	}
	if interrupt != "" {
		failure := object{"message": interrupt, "type": "server_error", "param": nil, "code": nil}
		return append(events, event{data: encode(object{"error": failure})})
	}
	events = append(events, chunk(object{}, choice["finish_reason"]))
	if withUsage {
		events = append(events, event{data: encode(envelope.with("choices", []object{}).with("usage", completion["usage"]))})
	}
	return append(events, event{data: []byte("[DONE]")})
}

// splitMessage returns the deltas that spell a message.
func splitMessage(message object) []object {
	deltas := []object{{"role": "assistant", "content": ""}}
	for _, piece := range pieces(message.str("reasoning_content")) {
		deltas = append(deltas, object{"reasoning_content": piece})
	}
	details, _ := message["reasoning_details"].([]object)
	for _, detail := range details {
		for _, piece := range pieces(detail.str("text")) {
			partial := detail.without("signature").with("text", piece)
			deltas = append(deltas, object{"reasoning": piece, "reasoning_details": []object{partial}})
		}
		deltas = append(deltas, object{"reasoning_details": []object{detail.without("text")}})
	}
	for _, piece := range pieces(message.str("content")) {
		deltas = append(deltas, object{"content": piece})
	}
	calls, _ := message["tool_calls"].([]object)
	for i, call := range calls {
		function := call.obj("function")
		opening := call.with("index", i).with("function", function.with("arguments", ""))
		deltas = append(deltas, object{"tool_calls": []object{opening}})
		for _, piece := range pieces(function.str("arguments")) {
			deltas = append(deltas, object{"tool_calls": []object{{"index": i, "function": object{"arguments": piece}}}})
		}
	}
	return deltas
}
