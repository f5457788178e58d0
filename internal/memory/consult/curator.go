package consult

import (
	"cmp"
	_ "embed"
	"errors"
	"slices"
	"strings"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/redact"
)

//go:embed curator.txt
var curatorInstructions string

const (
	maxOperations = 8
	maxContent    = 600
	maxTitle      = 80
	// maxStretch is the text of the events in one prompt, in bytes.
	maxStretch = 32 << 10
)

// A Stretch is what the curator is shown. A person's events hold only their own
// words, without what they pasted.
type Stretch struct {
	Events  []memory.Event
	Entries []memory.Fact
}

// Take returns the events that one prompt shows, clipped, from the start of a run's
// events, and how many of those it has got through. The model's window, in tokens, may be
// 0 for unknown.
func Take(events []memory.Event, window int) (shown []memory.Event, taken int) {
	size, most := 0, min(maxStretch, cmp.Or(window, maxStretch)) // a byte for each token fills about a third
	for ; taken < len(events) && size < most; taken++ {
		e, room := events[taken], 0
		switch {
		case e.Origin == memory.FromPerson:
			room = 2000
		case e.Kind == memory.Message && e.Origin == memory.FromModel:
			room = 1200
		case e.Kind == memory.ToolCall:
			room = 160
		case e.Kind == memory.ToolResult && e.Failed:
			room = 300
		}
		// What repeats injected memory would only be learned again.
		if text := strings.TrimSpace(e.Plain()); room > 0 && text != "" && memory.Inert(text) == text {
			e.Text = memory.Clip(text, room)
			shown, size = append(shown, e), size+len(e.Text)
		}
	}
	return shown, taken
}

// Prompt asks what memory should gain or lose.
func (s Stretch) Prompt() (system, user string) {
	events, entries := []any{}, []any{}
	for i, e := range s.Events {
		from := map[memory.Kind]string{memory.Message: "agent", memory.ToolCall: "agent's call of " + e.Tool, memory.ToolResult: "tool output"}[e.Kind]
		if e.Origin == memory.FromPerson {
			from = "person"
		}
		events = append(events, map[string]any{"n": i + 1, "from": from, "text": e.Text})
	}
	for i, f := range s.Entries {
		entries = append(entries, map[string]any{"entry": i + 1, "category": f.Category, "content": memory.Clip(f.Text(), maxContent)})
	}
	return curatorInstructions, encode(map[string]any{"entries": entries, "events": events})
}

// An Operation is a change to memory that has passed the checks.
type Operation struct {
	// Entry is the fact that it replaces or, with no Statement, retires. It is nil for a new one.
	Entry *memory.Fact
	memory.Statement
	// Heir is the fact that a retired one duplicates, if that is the reason.
	Heir  *memory.Fact
	Cites []memory.Event // in order
	// Vouched is set if a person's own words say it all. Any other statement is only
	// a proposal, and has no Entry.
	Vouched bool
}

type asked struct {
	Op          string
	Entry       int
	DuplicateOf int `json:"duplicate_of"`
	memory.Statement
	Cites []int
}

// ErrMalformed means that an answer is not what was asked for.
var ErrMalformed = errors.New("the answer is not a JSON object with a list of operations")

// Operations reads the answer to a Prompt, and drops the operations that are unsound.
// No entry is in more than one of the rest.
func (s Stretch) Operations(answer string) (sound []Operation, err error) {
	var a struct{ Operations []asked }
	if !decode(answer, &a) || a.Operations == nil {
		return nil, ErrMalformed
	}
	touched := map[*memory.Fact]bool{}
	for _, one := range a.Operations[:min(len(a.Operations), maxOperations)] {
		if op, ok := s.check(one); ok && !touched[op.Entry] && !touched[op.Heir] {
			sound, touched[op.Entry], touched[op.Heir] = append(sound, op), op.Entry != nil, op.Heir != nil
		}
	}
	return sound, nil
}

func (s Stretch) entry(n int) *memory.Fact {
	if n < 1 || n > len(s.Entries) {
		return nil
	}
	return &s.Entries[n-1]
}

func (s Stretch) check(a asked) (op Operation, ok bool) {
	var cited, said []string
	for _, n := range slices.Compact(slices.Sorted(slices.Values(a.Cites))) {
		if n < 1 || n > len(s.Events) {
			return op, false
		}
		e := s.Events[n-1]
		if op.Cites, cited = append(op.Cites, e), append(cited, e.Text); e.Origin == memory.FromPerson {
			said = append(said, e.Text)
		}
	}
	words := strings.Join(said, "\n")
	if op.Entry = s.entry(a.Entry); a.Op == "create" {
		op.Entry = nil
	} else if op.Entry == nil || a.Op != "update" && a.Op != "retire" {
		return op, false
	}
	if a.Op == "retire" {
		if op.Heir, op.Vouched = s.entry(a.DuplicateOf), true; op.Heir != nil {
			return op, op.Heir != op.Entry && covers(op.Heir.Text(), op.Entry.Content)
		}
		return op, len(said) == len(cited) && withdraws(words, op.Entry.Content)
	}

	op.Category, op.Title, op.Content = memory.Category(strings.ToLower(string(a.Category))), memory.OneLine(a.Title), memory.OneLine(a.Content)
	evidence := strings.Join(cited, "\n")
	if op.Entry != nil {
		evidence += "\n" + op.Entry.Content
	}
	if len(cited) == 0 || !slices.Contains(memory.Categories, op.Category) || !storable(op.Content, maxContent) || !grounded(op.Content, evidence) {
		return op, false
	}
	if op.Vouched = len(said) == len(cited) && covers(words, op.Content); op.Entry != nil {
		if op.Vouched = len(said) == len(cited) && amends(words, op.Entry.Content, op.Content); !op.Vouched {
			op.Entry = nil
		}
	}
	if !storable(op.Title, maxTitle) || !covers(op.Content, op.Title) {
		op.Title = ""
	}
	return op, true
}

func storable(text string, longest int) bool {
	return text != "" && len(text) <= longest && redact.Text(text) == text && memory.Inert(text) == text &&
		!strings.Contains(text, redact.Redacted) && !strings.Contains(text, redact.Private)
}
