package standin

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/tidwall/gjson"
)

// messageAssembler builds an Anthropic message from its events.
type messageAssembler struct {
	message []byte
	content []json.RawMessage
	open    []byte            // the block in progress, as it started
	added   map[string]string // to its members, by deltas
	ending  bool              // message_delta has come
	stopped bool
}

func assembleAnthropic(events []event) ([]byte, error) {
	a := messageAssembler{content: []json.RawMessage{}}
	for i, e := range events {
		if err := a.add(e); err != nil {
			return nil, fmt.Errorf("event %d, %s: %w", i, e.name, err)
		}
	}
	if !a.stopped {
		return nil, errors.New("the stream ends without message_stop")
	}
	return set(a.message, "content", a.content), nil
}

func (a *messageAssembler) add(e event) error {
	data, err := e.typed()
	if err != nil {
		return err
	}
	between := a.message != nil && a.open == nil
	atIndex := data.Get("index").Exists() && number(data, "index") == len(a.content)
	switch {
	case a.stopped:
		return errors.New("after message_stop")
	case e.name == "error":
		return &StreamError{Message: data.Get("error.message").Str}
	case e.name == "ping":
	case e.name == "message_start" && a.message == nil:
		a.message = []byte(data.Get("message").Raw)
		return require(data, "message.id", "message.content", "message.usage.input_tokens")
	case e.name == "content_block_start" && between && !a.ending && atIndex:
		a.open, a.added = []byte(data.Get("content_block").Raw), map[string]string{}
		return require(data, "content_block.type")
	case e.name == "content_block_delta" && a.open != nil && atIndex:
		return a.extend(data.Get("delta"))
	case e.name == "content_block_stop" && a.open != nil && atIndex:
		return a.closeBlock()
	case e.name == "message_delta" && between && !a.ending:
		a.ending = true
		a.merge("", data.Get("delta"))
		a.merge("usage.", data.Get("usage"))
		return require(data, "delta.stop_reason", "usage.output_tokens")
	case e.name == "message_stop" && a.ending:
		a.stopped = true
	default:
		return fmt.Errorf("unknown or out of order after %d blocks: %.200s", len(a.content), e.data)
	}
	return nil
}

var deltaTargets = map[string]struct{ block, member string }{
	"text_delta":       {"text", "text"},
	"thinking_delta":   {"thinking", "thinking"},
	"signature_delta":  {"thinking", "signature"},
	"input_json_delta": {"tool_use", "partial_json"},
}

func (a *messageAssembler) extend(delta gjson.Result) error {
	target, kind := deltaTargets[delta.Get("type").Str], gjson.GetBytes(a.open, "type").Str
	if target.block != kind {
		return fmt.Errorf("a %s block cannot take %s", kind, delta.Raw)
	}
	a.added[target.member] += delta.Get(target.member).Str
	return require(delta, target.member)
}

func (a *messageAssembler) closeBlock() error {
	for member, text := range a.added {
		switch {
		case member != "partial_json":
			a.open = set(a.open, member, gjson.GetBytes(a.open, member).Str+text)
		case gjson.Valid(text):
			a.open = set(a.open, "input", json.RawMessage(text))
		case text != "":
			return fmt.Errorf("the tool input is not JSON: %.200q", text)
		}
	}
	a.content, a.open = append(a.content, a.open), nil
	return nil
}

func (a *messageAssembler) merge(prefix string, members gjson.Result) {
	for name, value := range members.Map() {
		if value.Type != gjson.Null {
			a.message = set(a.message, prefix+gjson.Escape(name), json.RawMessage(value.Raw))
		}
	}
}

func acceptAnthropic(whole []byte) (Answer, []byte, error) {
	message, err := parseObject(whole, "id", "model", "content", "stop_reason", "usage.input_tokens", "usage.output_tokens")
	if err != nil {
		return Answer{}, nil, err
	}
	if message.Get("type").Str != "message" || message.Get("role").Str != "assistant" {
		return Answer{}, nil, fmt.Errorf("not an assistant message: %.200s", whole)
	}
	a := Answer{ID: message.Get("id").Str, Stop: message.Get("stop_reason").Str, Usage: Usage{
		Input:        number(message, "usage.input_tokens"),
		CacheRead:    number(message, "usage.cache_read_input_tokens"),
		CacheWrite:   number(message, "usage.cache_creation_input_tokens"),
		CacheWrite1h: number(message, "usage.cache_creation.ephemeral_1h_input_tokens"),
		Output:       number(message, "usage.output_tokens"),
	}}
	content := message.Get("content")
	for _, block := range content.Array() {
		if err := a.addBlock(block); err != nil {
			return a, nil, err
		}
	}
	var added []byte
	if len(content.Array()) > 0 { // clients leave an empty reply out, since it cannot be sent back
		added = fmt.Appendf(nil, `{"role":"assistant","content":%s}`, content.Raw)
	}
	return a, added, a.checkStop("tool_use", "end_turn")
}

func (a *Answer) addBlock(block gjson.Result) error {
	switch kind := block.Get("type").Str; {
	case kind == "text":
		a.Text += block.Get("text").Str
	case kind == "thinking" && block.Get("signature").Str != "":
		a.Thinking += block.Get("thinking").Str
	case kind == "redacted_thinking" && block.Get("data").Str != "":
	case kind == "tool_use" && block.Get("input").IsObject():
		return a.addCall(Call{ID: block.Get("id").Str, Name: block.Get("name").Str, Arguments: block.Get("input").Raw})
	default:
		return fmt.Errorf("unknown or incomplete block: %.200s", block.Raw)
	}
	return nil
}
