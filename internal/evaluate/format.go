package evaluate

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v3"

	"github.com/lore/lore/internal/memory"
)

// parse reads a scenario in YAML or JSON. A bare list is one of questions.
func parse(path string, data []byte) (Scenario, error) {
	var document, another yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(asYAML(data)))
	if err := cmp.Or(decoder.Decode(&document), decoder.Decode(&another)); err != nil && !errors.Is(err, io.EOF) {
		return Scenario{}, fmt.Errorf("%s: %w", path, err)
	} else if err == nil && another.Content[0].Tag != "!!null" {
		return Scenario{}, fmt.Errorf("%s:%d: a second document starts here; join them", path, another.Line)
	} else if document.IsZero() {
		return Scenario{}, fmt.Errorf("%s is empty", path)
	}
	var file struct{ Conversation, Questions []yaml.Node }
	if root := document.Content[0]; root.Kind == yaml.SequenceNode {
		_ = root.Decode(&file.Questions) // any list is one of nodes
	} else if err := decode(root, &file, "conversation", "questions"); err != nil {
		return Scenario{}, fmt.Errorf("%s:%w", path, err)
	}
	events, err := eventsOf(file.Conversation)
	if err != nil {
		return Scenario{}, fmt.Errorf("%s:%w", path, err)
	}
	s := scenarioOf(path, events)
	for _, node := range file.Questions {
		q, err := questionOf(&node)
		if err != nil {
			return s, fmt.Errorf("%s:%w", path, err)
		}
		q.place = fmt.Sprint(path, ":", node.Line)
		s.questions = append(s.questions, q)
	}
	return s, nil
}

var jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// asYAML respells the strings of a JSON file, since YAML has no surrogate pairs.
// Every line stays where it was.
func asYAML(data []byte) []byte {
	if !json.Valid(bytes.TrimPrefix(data, []byte("\ufeff"))) {
		return data
	}
	return jsonString.ReplaceAllFunc(data, func(quoted []byte) []byte {
		return strconv.AppendQuote(nil, gjson.ParseBytes(quoted).Str)
	})
}

// decode reads a mapping that has only the given keys, in any case. Its errors, and
// those of its callers, start with the number of a line.
func decode(n *yaml.Node, into any, keys ...string) error {
	if n.Kind != yaml.MappingNode {
		return fmt.Errorf("%d: want keys and values here; the keys are %s", n.Line, strings.Join(keys, ", "))
	}
	for pair := range slices.Chunk(n.Content, 2) {
		key := pair[0]
		if key.Value = strings.ToLower(strings.TrimSpace(key.Value)); !slices.Contains(keys, key.Value) {
			return fmt.Errorf("%d: unknown key %q; the keys are %s", key.Line, key.Value, strings.Join(keys, ", "))
		}
	}
	err := n.Decode(into)
	if wrong, ok := errors.AsType[*yaml.TypeError](err); ok {
		return errors.New(strings.TrimPrefix(wrong.Errors[0], "line "))
	} else if err != nil {
		return fmt.Errorf("%d: %w", n.Line, err)
	}
	return nil
}

func questionOf(n *yaml.Node) (q question, err error) {
	switch err := decode(n, &q, "question", "expect", "answer", "evidence"); {
	case err != nil:
		return q, err
	case blank(q.Question):
		return q, fmt.Errorf("%d: the question is missing", n.Line)
	case slices.ContainsFunc(q.Expect, blank):
		return q, fmt.Errorf("%d: expect has an empty value", n.Line)
	case len(q.Expect) == 0 && (blank(q.Answer) || blank(q.Evidence)):
		return q, fmt.Errorf("%d: give expect, or else answer and evidence", n.Line)
	case blank(q.Evidence):
		q.Evidence = q.Expect[0]
	}
	return q, nil
}

func blank(text string) bool { return strings.TrimSpace(text) == "" }

// eventsOf reads the steps of a conversation.
func eventsOf(steps []yaml.Node) (events []memory.Event, err error) {
	for i, node := range steps {
		step := struct {
			User, Assistant, Tool, Output string
			Input                         map[string]any
			Failed                        bool
		}{Input: map[string]any{}}
		if err := decode(&node, &step, "user", "assistant", "tool", "input", "output", "failed"); err != nil {
			return nil, err
		}
		arguments, err := json.Marshal(step.Input)
		if err != nil {
			return nil, fmt.Errorf("%d: input: %w", node.Line, err)
		} else if blank(step.Tool) && (step.Output != "" || blank(step.User+step.Assistant)) {
			return nil, fmt.Errorf("%d: a step needs user, assistant or tool, and output needs tool", node.Line)
		}
		events = append(events,
			memory.Event{Kind: memory.Message, Origin: memory.FromPerson, Text: step.User},
			memory.Event{Kind: memory.Message, Origin: memory.FromModel, Text: step.Assistant})
		if id := fmt.Sprint(i); !blank(step.Tool) {
			events = append(events,
				memory.Event{Kind: memory.ToolCall, CallID: id, Tool: strings.TrimSpace(step.Tool), Text: string(arguments)},
				memory.Event{Kind: memory.ToolResult, CallID: id, Text: step.Output, Failed: step.Failed})
		}
	}
	return events, nil
}

// literals are one value or a list of them.
type literals []string

func (l *literals) UnmarshalYAML(n *yaml.Node) error {
	if n.Kind == yaml.ScalarNode {
		*l = literals{n.Value}
		return nil
	}
	return n.Decode((*[]string)(l))
}
