package standin

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/tidwall/gjson"
)

// completionAssembler builds a chat completion from its chunks.
type completionAssembler struct {
	completion object
	message    object
	calls      []object
	details    []object
	finish     string
	done       bool
}

func assembleChat(events []event) ([]byte, error) {
	a := completionAssembler{message: object{}}
	for i, e := range events {
		if err := a.add(e); err != nil {
			return nil, fmt.Errorf("chunk %d: %w", i, err)
		}
	}
	if !a.done {
		return nil, errors.New("the stream ends without [DONE]")
	}
	if a.calls != nil {
		a.message["tool_calls"] = a.calls
	}
	if a.details != nil {
		a.message["reasoning_details"] = a.details
	}
	return encode(a.completion.with("choices", []object{{"message": a.message, "finish_reason": a.finish}})), nil
}

func (a *completionAssembler) add(e event) error {
	switch {
	case a.done:
		return errors.New("after [DONE]")
	case e.name != "":
		return fmt.Errorf("unknown event %s", e.name)
	case string(e.data) == "[DONE]" && a.finish == "":
		return errors.New("[DONE] without a finish_reason")
	case string(e.data) == "[DONE]":
		a.done = true
		return nil
	}
	chunk, err := parseObject(e.data, "id", "model", "choices")
	if failure := chunk.Get("error"); failure.IsObject() {
		return &StreamError{Message: failure.Get("message").Str}
	}
	if err != nil {
		return err
	}
	if a.completion == nil {
		a.completion = object{"id": chunk.Get("id").Str, "model": chunk.Get("model").Str, "object": "chat.completion"}
	}
	if chunk.Get("object").Str != "chat.completion.chunk" || chunk.Get("id").Str != a.completion["id"] {
		return fmt.Errorf("not a chunk of %s: %.200s", a.completion["id"], e.data)
	}
	if usage := chunk.Get("usage"); usage.IsObject() {
		if a.completion.has("usage") {
			return errors.New("a second usage")
		}
		a.completion["usage"] = json.RawMessage(usage.Raw)
	}
	for _, choice := range chunk.Get("choices").Array() {
		if a.finish != "" || choice.Get("index").Raw != "0" {
			return fmt.Errorf("a choice after the finish_reason, or at another index: %.200s", choice.Raw)
		}
		a.finish = choice.Get("finish_reason").Str
		if err := a.extend(choice.Get("delta")); err != nil {
			return err
		}
	}
	return nil
}

func (a *completionAssembler) extend(delta gjson.Result) error {
	if role := delta.Get("role").Str; role != "" {
		a.message["role"] = role
	}
	concatenate(a.message, delta, "content", "reasoning_content", "reasoning")
	for _, part := range delta.Get("tool_calls").Array() {
		switch i := number(part, "index"); {
		case part.Get("index").Exists() && i == len(a.calls):
			a.calls = append(a.calls, object{"id": part.Get("id").Str, "type": part.Get("type").Str, "function": object{"arguments": ""}})
		case !part.Get("index").Exists() || i < 0 || i > len(a.calls):
			return fmt.Errorf("a call out of order after %d: %.200s", len(a.calls), part.Raw)
		case part.Get("id").Str != "":
			return fmt.Errorf("a second call at index %d", i)
		}
		concatenate(a.calls[number(part, "index")].obj("function"), part.Get("function"), "name", "arguments")
	}
	for _, part := range delta.Get("reasoning_details").Array() {
		// A signature or data ends a detail; whatever follows starts the next.
		n := len(a.details)
		if n == 0 || a.details[n-1].has("signature") || a.details[n-1].has("data") {
			a.details = append(a.details, object{"type": part.Get("type").Str, "format": part.Get("format").Str, "index": number(part, "index")})
		}
		concatenate(a.details[len(a.details)-1], part, "text", "signature", "data")
	}
	return nil
}

// concatenate appends the delta's strings to the members of the same names.
func concatenate(whole object, delta gjson.Result, members ...string) {
	for _, member := range members {
		if piece := delta.Get(member).Str; piece != "" {
			whole[member] = whole.str(member) + piece
		}
	}
}

func acceptChat(whole []byte) (Answer, []byte, error) {
	completion, err := parseObject(whole, "id", "model", "choices.0.finish_reason", "usage.prompt_tokens", "usage.completion_tokens")
	if err != nil {
		return Answer{}, nil, err
	}
	message := completion.Get("choices.0.message")
	if completion.Get("object").Str != "chat.completion" || message.Get("role").Str != "assistant" {
		return Answer{}, nil, fmt.Errorf("not a completion with an assistant message: %.200s", whole)
	}
	a := Answer{
		ID:       completion.Get("id").Str,
		Text:     message.Get("content").Str,
		Thinking: message.Get("reasoning_content").Str + message.Get("reasoning").Str,
		Stop:     completion.Get("choices.0.finish_reason").Str,
		Usage:    openAIUsage(completion.Get("usage"), "prompt_tokens", "completion_tokens"),
	}
	added := object{"role": "assistant", "content": a.Text}
	for _, call := range message.Get("tool_calls").Array() {
		err := a.addCall(Call{ID: call.Get("id").Str, Name: call.Get("function.name").Str, Arguments: call.Get("function.arguments").Str})
		if err != nil {
			return a, nil, err
		}
		added["content"] = orNull(a.Text)
	}
	for _, member := range []string{"tool_calls", "reasoning_content", "reasoning_details"} {
		if value := message.Get(member); value.Type != gjson.Null {
			added[member] = json.RawMessage(value.Raw)
		}
	}
	return a, encode(added), a.checkStop("tool_calls", "stop")
}
