package evaluate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/lore/lore/internal/gateway/window"
	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/wire"
)

// A round is one request of an agent with its reply. A conversation can be divided
// between any two rounds, since each holds the output of its own calls.
type round struct {
	user   string // empty if the request only brought the last round's output
	reply  string
	calls  []call
	filler bool
}

type call struct {
	id, tool, arguments, output string
	failed                      bool
}

// A conversation starts with a person's words and ends with a reply that calls nothing.
type conversation []round

// conversationOf arranges events so that any provider accepts them, whatever
// interruptions they hold. Its calls' ids start with prefix.
func conversationOf(events []memory.Event, prefix string) conversation {
	c, calls := conversation{{}}, 0
	answered := false    // the last round has had tool output
	var waiting []string // the recorded ids of its calls
	next := func() { c, answered, waiting = append(c, round{}), false, nil }
	for _, e := range events {
		text, last := strings.TrimSpace(e.Text), func() *round { return &c[len(c)-1] }
		switch {
		case e.Kind == memory.ToolResult:
			if i := slices.Index(waiting, e.CallID); i >= 0 {
				last().calls[i].output, last().calls[i].failed, answered = cmp.Or(text, noOutput), e.Failed, true
			}
		case e.Kind == memory.Message && text == "":
		case e.Kind == memory.Message && e.Origin != memory.FromModel:
			if last().reply != "" || last().calls != nil {
				next()
			}
			last().user = join(last().user, text)
		case answered:
			next()
			fallthrough
		default:
			if e.Kind != memory.ToolCall {
				last().reply = join(last().reply, text)
				continue
			}
			calls++
			waiting = append(waiting, e.CallID)
			last().calls = append(last().calls, callOf(e, fmt.Sprint(prefix, "_", calls)))
		}
	}
	if c[len(c)-1].calls != nil {
		next()
	}
	c[0].user = cmp.Or(c[0].user, "Go on.")
	c[len(c)-1].reply = cmp.Or(c[len(c)-1].reply, "I will stop here.")
	return c
}

const noOutput = "(no output)"

func callOf(e memory.Event, id string) call {
	c := call{id: id, tool: cmp.Or(e.Tool, "tool"), arguments: strings.TrimSpace(e.Text), output: noOutput}
	if !strings.HasPrefix(c.arguments, "{") || !wire.Valid(c.arguments) {
		c.arguments = wire.Set("{}", "input", wire.Quote(c.arguments))
	}
	if c.tool == window.Recall.Name { // the gateway would take it for a call to itself
		c.tool = "agent_" + c.tool
	}
	return c
}

func join(first, second string) string { return strings.TrimSpace(first + "\n\n" + second) }

// String returns the round as a reader would see it.
func (r round) String() string {
	var text strings.Builder
	if r.user != "" {
		fmt.Fprintf(&text, "User: %s\n\n", r.user)
	}
	if r.reply != "" {
		fmt.Fprintf(&text, "Assistant: %s\n\n", r.reply)
	}
	for _, c := range r.calls {
		arguments := memory.Event{Kind: memory.ToolCall, Text: c.arguments}
		fmt.Fprintf(&text, "Call to %s: %s\nOutput: %s\n\n", c.tool, arguments.Plain(), c.output)
	}
	return text.String()
}

func (r round) tokens() int { return wire.Estimate(r.String()) }

func (c conversation) tokens() (n int) {
	for _, r := range c {
		n += r.tokens()
	}
	return n
}

// last returns the latest rounds that fit in a number of tokens, and at least one.
func (c conversation) last(tokens int) conversation {
	for i, r := range slices.Backward(c) {
		if tokens -= r.tokens(); tokens < 0 {
			return c[min(i+1, len(c)-1):]
		}
	}
	return c
}

// after returns the conversation with a note in place of what came before it.
func (c conversation) after(note string) conversation {
	c = slices.Clone(c)
	c[0].user = join(note, c[0].user)
	return c
}

// depth returns the tokens from the last round that has a text to the end, or false
// if no round of the original has it.
func (c conversation) depth(text string) (int, bool) {
	for i, r := range slices.Backward(c) {
		if !r.filler && mentions(r.String(), text) {
			return c[i:].tokens(), true
		}
	}
	return 0, false
}
