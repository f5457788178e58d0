package standin

import (
	"encoding/json"
	"slices"
)

func (x *exchange) responsesReply(r Reply) object {
	id, output := newID("resp_"), x.outputItems(r)
	if x.stores() {
		x.store(id, output)
	}
	include, _ := x.body["include"].([]any)
	if x.stores() && !slices.Contains(include, "reasoning.encrypted_content") && r.thinks() && !x.Compaction {
		output[0] = output[0].without("encrypted_content")
	}
	whole := x.responseObject(id)
	if x.truncated {
		whole["status"], whole["incomplete_details"] = "incomplete", object{"reason": "max_output_tokens"}
	}
	u := x.Usage
	return whole.with("output", output).with("usage", object{
		"input_tokens": u.Prompt(), "output_tokens": u.Output, "total_tokens": u.Prompt() + u.Output,
		"input_tokens_details":  object{"cached_tokens": u.CacheRead, "cache_write_tokens": u.CacheWrite},
		"output_tokens_details": object{"reasoning_tokens": textTokens(r.Thinking)},
	})
}

// responseObject returns a completed response, less its output and usage.
func (x *exchange) responseObject(id string) object {
	return object{
		"id": id, "object": "response", "created_at": x.start.Unix(), "status": "completed", "model": x.Model,
		"error": nil, "incomplete_details": nil,
		"store": x.stores(), "previous_response_id": x.body["previous_response_id"],
		"instructions": x.body["instructions"], "tools": x.body.list("tools"), "tool_choice": "auto",
		"parallel_tool_calls": true, "temperature": 1, "top_p": 1, "metadata": object{},
	}
}

// store keeps a response for later requests, with its output as a client would send it back.
func (x *exchange) store(id string, output []object) {
	var items []object
	if err := json.Unmarshal(encode(output), &items); err != nil {
		panic(err)
	}
	for _, item := range items {
		x.archive.items.set(item.str("id"), item)
	}
	x.archive.responses.set(id, slices.Concat(x.input, items))
}

// outputItems returns a reply's items. The answer to a compaction is one item, which hides the text.
func (x *exchange) outputItems(r Reply) []object {
	if x.Compaction {
		id := newID("cmp_")
		return []object{{"type": "compaction", "id": id, "encrypted_content": encrypt(id, r.Text)}}
	}
	items := []object{}
	nextID := func(prefix string) string {
		if len(items) == 1 && r.thinks() {
			return followerID(prefix, items[0].str("id"))
		}
		return newID(prefix + "_")
	}
	if r.thinks() {
		id, summary := newID("rs_"), []object{}
		if r.Thinking != "" {
			summary = append(summary, object{"type": "summary_text", "text": r.Thinking})
		}
		items = append(items, object{"type": "reasoning", "id": id, "summary": summary, "encrypted_content": encrypt(id, r.Thinking)})
	}
	if r.Text != "" || len(r.Calls) == 0 {
		part := object{"type": "output_text", "text": r.Text, "annotations": []object{}, "logprobs": []object{}}
		items = append(items, object{"type": "message", "id": nextID("msg"), "status": "completed", "role": "assistant", "content": []object{part}})
	}
	for _, call := range r.Calls {
		item := object{"status": "completed", "call_id": call.ID, "name": call.Name}
		if call.Custom {
			item["type"], item["id"], item["input"] = "custom_tool_call", nextID("ctc"), call.Arguments
		} else {
			item["type"], item["id"], item["arguments"] = "function_call", nextID("fc"), call.Arguments
		}
		if call.Namespace != "" {
			item["namespace"] = call.Namespace
		}
		items = append(items, item)
	}
	return items
}

func (x *exchange) responsesStream(whole object, interrupt string) []event {
	var s numberedEvents
	opening := s.open(whole)
	for i, item := range whole["output"].([]object) {
		s.item(i, item)
	}
	if interrupt != "" {
		s.fail(opening, "server_error", interrupt)
		return s
	}
	s.add(whole.str("status"), object{"response": whole})
	return s
}

// numberedEvents is a Responses stream in the making.
type numberedEvents []event

func (s *numberedEvents) add(name string, data object) {
	*s = append(*s, typedEvent("response."+name, data.with("sequence_number", len(*s))))
}

// open starts the stream, and returns the response as it stands then.
func (s *numberedEvents) open(whole object) object {
	opening := whole.with("status", "in_progress").with("output", []object{}).with("usage", nil).with("incomplete_details", nil)
	s.add("created", object{"response": opening})
	s.add("in_progress", object{"response": opening})
	return opening
}

func (s *numberedEvents) fail(opening object, code, message string) {
	s.add("failed", object{"response": opening.with("status", "failed").with("error", object{"code": code, "message": message})})
}

func (s *numberedEvents) item(index int, item object) {
	at := object{"output_index": index, "item_id": item["id"]}
	open := func(member string, empty any) {
		// An item's encrypted content is final only when the item is done.
		opening := item.without("encrypted_content").with(member, empty)
		if item.has("status") {
			opening["status"] = "in_progress"
		}
		s.add("output_item.added", object{"output_index": index, "item": opening})
	}
	switch item.str("type") {
	case "reasoning":
		open("summary", []object{})
		for i, part := range item["summary"].([]object) {
			s.part("reasoning_summary_part", "reasoning_summary_text", at.with("summary_index", i), part)
		}
	case "message":
		open("content", []object{})
		for i, part := range item["content"].([]object) {
			s.part("content_part", "output_text", at.with("content_index", i).with("logprobs", []object{}), part)
		}
	case "function_call":
		open("arguments", "")
		s.text("function_call_arguments", at, "arguments", item.str("arguments"))
	case "custom_tool_call":
		open("input", "")
		s.text("custom_tool_call_input", at, "input", item.str("input"))
	default:
		s.add("output_item.added", object{"output_index": index, "item": item})
	}
	s.add("output_item.done", object{"output_index": index, "item": item})
}

func (s *numberedEvents) part(partEvent, textEvent string, at, part object) {
	s.add(partEvent+".added", at.without("logprobs").with("part", part.with("text", "")))
	s.text(textEvent, at, "text", part.str("text"))
	s.add(partEvent+".done", at.without("logprobs").with("part", part))
}

func (s *numberedEvents) text(name string, at object, member, text string) {
	for _, piece := range pieces(text) {
		s.add(name+".delta", at.with("delta", piece))
	}
	s.add(name+".done", at.with(member, text))
}
