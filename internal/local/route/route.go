// Package route decides who answers a prompt: an exact handler, the small
// specialist model or the primary. Deciding does no I/O.
//
// It goes by the kind of task, which wording shows well, and not by difficulty,
// which it shows badly. The specialist classifies, extracts, rewords, formats, sums
// up short texts and makes small talk. All else, and all doubt, goes to the primary.
package route

import (
	"cmp"
	"strings"
	"time"

	"github.com/lore/lore/internal/local/exact"
)

// A Route is who answers.
type Route string

// The routes, as replies name them.
const (
	Primary    Route = "PRIMARY"
	Specialist Route = "SPECIALIST"
	ToolOnly   Route = "TOOL_ONLY"
)

const (
	// DefaultGate is how sure the classifier must be before the specialist gets a prompt.
	DefaultGate = 0.7
	// MaxTurn bounds what a person may write to the specialist, in bytes. Past it the
	// primary answers, and nothing is read.
	MaxTurn = 6 << 10
	// MaxConversation bounds all of their turns together likewise.
	MaxConversation = 12 << 10
	// maxTurns bounds the number of those.
	maxTurns = 16
)

// A Decision is a route and the grounds for it.
type Decision struct {
	Route Route `json:"route"`
	// Confidence is the probability that the task is of the route's kind. It is under
	// a half where the gate overruled the classifier, and 1 where a rule decided.
	Confidence float64 `json:"confidence"`
	// Answer is the whole reply, for ToolOnly.
	Answer string `json:"answer,omitempty"`
}

// A Router is safe for concurrent use. The zero value has the built-in model and
// the default gate.
type Router struct {
	Model *Model
	Gate  float64
}

// Decide routes a first prompt. Questions about dates are answered as of now.
func (r Router) Decide(prompt string, now time.Time) Decision {
	if answer, ok := exact.Answer(prompt, now); ok {
		return Decision{ToolOnly, 1, answer}
	}
	if len(prompt) > MaxTurn || strings.TrimSpace(prompt) == "" {
		return Decision{Route: Primary, Confidence: 1}
	}
	model := r.Model
	if model == nil {
		model = Builtin()
	}
	return gated(model.Simple(prompt), cmp.Or(r.Gate, DefaultGate))
}

func gated(simple, gate float64) Decision {
	if simple > gate {
		return Decision{Route: Specialist, Confidence: simple}
	}
	return Decision{Route: Primary, Confidence: 1 - simple}
}

// Conversation routes the last of a person's turns, given all of them in order.
//
// Once a turn has needed the primary, every later one gets it. So a conversation
// changes models once at most, and no state need be kept. That holds for a sum too,
// as earlier turns may have changed its meaning ("work in base 8").
//
// The caller sends to the primary whatever the turns do not show: requests with
// tools or images, and a system prompt that sets a task.
func (r Router) Conversation(turns []string, now time.Time) Decision {
	decision, size := Decision{Route: Primary, Confidence: 1}, 0
	for i, turn := range turns {
		if size += len(turn); i > 0 && size > MaxConversation || i == maxTurns {
			return Decision{Route: Primary, Confidence: 1}
		}
		if decision = r.Decide(turn, now); decision.Route == Primary {
			break
		}
	}
	return decision
}
