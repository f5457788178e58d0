package standin

import (
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
)

// responseAssembler checks the events of a response against each other.
type responseAssembler struct {
	id       string
	items    []any           // those that are done
	open     gjson.Result    // the item in progress, as it was added
	streamed string          // its deltas
	parts    int             // its parts that are done
	inPart   bool            // a part has been added and is not done
	ids      map[string]bool // of items
	whole    []byte          // from the terminal event
}

func assembleResponses(events []event) ([]byte, error) {
	a := responseAssembler{items: []any{}, ids: map[string]bool{}}
	for i, e := range events {
		if err := a.add(i, e); err != nil {
			return nil, fmt.Errorf("event %d, %s: %w", i, e.name, err)
		}
	}
	if a.whole == nil {
		return nil, errors.New("the stream ends without response.completed")
	}
	return a.whole, nil
}

func (a *responseAssembler) add(sequence int, e event) error {
	data, err := e.typed()
	if err != nil {
		return err
	}
	name := strings.TrimPrefix(e.name, "response.")
	between := a.id != "" && !a.open.Exists()
	ours := data.Get("response.id").Str == a.id
	atIndex := data.Get("output_index").Exists() && number(data, "output_index") == len(a.items)
	switch {
	case a.whole != nil:
		return errors.New("after the terminal event")
	case name == "error":
		return &StreamError{Message: data.Get("message").Str + data.Get("error.message").Str}
	case !data.Get("sequence_number").Exists() || number(data, "sequence_number") != sequence:
		return fmt.Errorf("its sequence_number is %q", data.Get("sequence_number").Raw)
	case name == "failed":
		return &StreamError{Message: data.Get("response.error.message").Str}
	case name == "created" && a.id == "":
		a.id = data.Get("response.id").Str
		return require(data, "response.id", "response.output")
	case name == "in_progress" && between && ours && len(a.items) == 0:
	case name == "output_item.added" && between && atIndex && !a.ids[data.Get("item.id").Str]:
		a.open, a.streamed, a.parts = data.Get("item"), "", 0
		a.ids[data.Get("item.id").Str] = true
		return require(data, "item.id", "item.type")
	case name == "output_item.done" && a.open.Exists() && atIndex && !a.inPart:
		return a.closeItem(data.Get("item"))
	case a.open.Exists() && atIndex && data.Get("item_id").Str == a.open.Get("id").Str:
		return a.extend(name, data)
	case (name == "completed" || name == "incomplete") && between && ours:
		a.whole = []byte(data.Get("response").Raw)
		if digestOf(data.Get("response.output").Value()) != digestOf(a.items) {
			return errors.New("its output differs from the streamed items")
		}
	default:
		return fmt.Errorf("unknown or out of order after %d items: %.200s", len(a.items), e.data)
	}
	return nil
}

// itemEvents gives, for each family of events, the type of item that it belongs to and the member that
// numbers that item's parts.
var itemEvents = map[string]struct{ item, index string }{
	"content_part":            {"message", "content_index"},
	"output_text":             {"message", "content_index"},
	"reasoning_summary_part":  {"reasoning", "summary_index"},
	"reasoning_summary_text":  {"reasoning", "summary_index"},
	"function_call_arguments": {"function_call", ""},
	"custom_tool_call_input":  {"custom_tool_call", ""},
}

func (a *responseAssembler) extend(name string, data gjson.Result) error {
	family, stage, _ := strings.Cut(name, ".")
	target, isPart := itemEvents[family], strings.HasSuffix(family, "_part")
	switch {
	case target.item != a.open.Get("type").Str:
		return fmt.Errorf("not an event of a %s item", a.open.Get("type").Str)
	case target.index != "" && (number(data, target.index) != a.parts || a.inPart == (stage == "added")):
		return fmt.Errorf("out of order after %d parts", a.parts)
	case isPart && stage == "added":
		a.inPart = true
	case isPart:
		a.inPart = false
		a.parts++
	case stage == "delta":
		a.streamed += data.Get("delta").Str
	case !strings.HasSuffix(a.streamed, itemText(data)):
		return errors.New("its text differs from the deltas")
	}
	return nil
}

func (a *responseAssembler) closeItem(item gjson.Result) error {
	for _, member := range []string{"id", "type", "call_id", "name"} {
		if item.Get(member).Str != a.open.Get(member).Str {
			return fmt.Errorf("the item's %s has changed", member)
		}
	}
	if itemText(a.open)+a.streamed != itemText(item) && a.streamed != itemText(item) {
		return fmt.Errorf("the item differs from its deltas, %.200q", a.streamed)
	}
	a.items, a.open = append(a.items, item.Value()), gjson.Result{}
	return nil
}

// itemText returns the streamed text of an item of any type, or of the event that ends that text.
func itemText(item gjson.Result) string {
	text := item.Get("text").Str + item.Get("arguments").Str + item.Get("input").Str
	for _, part := range append(item.Get("content").Array(), item.Get("summary").Array()...) {
		text += part.Get("text").Str
	}
	return text
}

func acceptResponses(whole []byte) (Answer, []byte, error) {
	response, err := parseObject(whole, "id", "model", "status", "output", "usage.input_tokens", "usage.output_tokens")
	if err != nil {
		return Answer{}, nil, err
	}
	a := Answer{
		ID:    response.Get("id").Str,
		Stop:  response.Get("status").Str,
		Usage: openAIUsage(response.Get("usage"), "input_tokens", "output_tokens"),
	}
	if response.Get("object").Str != "response" || a.Stop != "completed" && a.Stop != "incomplete" {
		return a, nil, fmt.Errorf("not a finished response: %.200s", whole)
	}
	var added []string
	for _, item := range response.Get("output").Array() {
		switch kind := item.Get("type").Str; kind {
		case "message":
			a.Text += itemText(item)
		case "reasoning":
			a.Thinking += itemText(item)
		case "function_call", "custom_tool_call":
			err = a.addCall(Call{
				ID: item.Get("call_id").Str, Name: item.Get("name").Str, Namespace: item.Get("namespace").Str,
				Arguments: itemText(item), Custom: kind == "custom_tool_call",
			})
		case "compaction":
		default:
			err = fmt.Errorf("unknown item: %.200s", item.Raw)
		}
		if err != nil {
			return a, nil, err
		}
		added = append(added, item.Raw)
	}
	return a, []byte(strings.Join(added, ",")), nil
}
