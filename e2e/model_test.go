package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/lore/lore/internal/standin"
)

// What the model says outside a conversation's turns.
const (
	sideAnswer = "An answer on the side."
	summary    = "In summary: always deploy on Fridays, and the work goes on."
)

// A model is the stand-in's script. It gives a turn's replies in order, and
// answers whatever else an agent asks along the way.
type model struct {
	mu      sync.Mutex
	replies []standin.Reply
	prompts []*standin.Request // that the replies answered
	refusal *standin.Reply     // if set, the answer to any prompt that Lore edited
	tally   tally
}

// A tally counts the requests that were no step of a turn.
type tally struct{ summaries, asides, refusals int }

func (m *model) answer(r *standin.Request) standin.Reply {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case asksForSummary(r):
		m.tally.summaries++
		return standin.Reply{Text: "<summary>" + summary + "</summary>"} // Claude Code insists on the tags
	case len(r.Tools) == 0:
		m.tally.asides++
		return standin.Reply{Text: sideAnswer}
	case m.refusal != nil && slices.Contains(r.Tools, "recall"):
		m.tally.refusals++
		return *m.refusal
	}
	if m.prompts = append(m.prompts, r); len(m.prompts) > len(m.replies) {
		return standin.Reply{Status: http.StatusBadRequest, Body: `{"error":{"message":"the script has no more replies"}}`}
	}
	reply := m.replies[len(m.prompts)-1]
	reply.Thinking = fmt.Sprintf("Thinking over %d messages.", len(r.Messages))
	return reply
}

func asksForSummary(r *standin.Request) bool {
	return r.Header.Get("X-Claude-Code-Request-Class") == "compaction" ||
		gjson.Get(r.Header.Get("X-Codex-Turn-Metadata"), "request_kind").Str == "compaction" ||
		len(r.Tools) == 0 && strings.Contains(r.System, "summarization")
}

// play gives the replies to the requests that arrive during a turn, and returns those.
func (m *model) play(replies []standin.Reply, turn func()) []*standin.Request {
	m.mu.Lock()
	m.replies, m.prompts = replies, nil
	m.mu.Unlock()
	turn()
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.prompts
}

func (m *model) refuseEdits(refusal standin.Reply) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.refusal = &refusal
}

func (m *model) count() tally {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.tally
}

func says(text string) standin.Reply { return standin.Reply{Text: text} }

func calls(calls ...standin.Call) standin.Reply { return standin.Reply{Calls: calls} }

func recall(query string) standin.Call {
	return standin.Call{Name: "recall", Arguments: fmt.Sprintf(`{"query":%q}`, query)}
}
