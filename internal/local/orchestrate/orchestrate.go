// Package orchestrate answers one request with several calls of models: by a plan of
// steps, or by reading a long input piece by piece. It also asks a model what kind of
// task a request is. It knows no protocol and does no I/O but those calls.
//
// Whether any of this beats one call is for `lore bench local` to say.
package orchestrate

import (
	"context"
	_ "embed"
	"errors"
	"strings"
	"sync"
	"text/template"
	"time"

	"github.com/lore/lore/internal/local/registry"
)

// A Strategy is a way to answer other than one call of the primary.
type Strategy string

// The strategies, as requests and replies name them.
const (
	// Planned divides a request into steps.
	Planned Strategy = "plan"
	// Cascade asks the specialist first, and the primary if the verifier objects.
	Cascade Strategy = "cascade"
	// MapReduce takes notes on each piece of a long input, and answers from those.
	MapReduce Strategy = "mapreduce"
)

// Strategies lists them all.
var Strategies = []Strategy{Planned, Cascade, MapReduce}

// A Place is where a call's text stands.
type Place int

const (
	// Alone is the whole prompt. Such a reply is for Lore, and only a schema is verified.
	Alone Place = iota
	// After follows the request, in its conversation.
	After
	// Instead replaces the person's words. The reply is the answer to the request.
	Instead
)

// A Call is one request to a model.
type Call struct {
	Model     string
	Text      string
	Place     Place
	Schema    string // that the reply must fit, if not empty
	MaxTokens int    // 0 is the request's own limit
}

// A Reply is what a model said.
type Reply struct {
	Text      string
	Tokens    int // that the model wrote for it
	Truncated bool
	// Objection is what the verifier found wrong, if anything.
	Objection string
}

// ErrTooLong is wrapped by the error of a call whose prompt does not fit the window.
var ErrTooLong = errors.New("the prompt is too long")

// Models are those that can work on a request. Their methods are called concurrently.
type Models interface {
	// Ask returns soon after ctx ends. It waits for memory if the model needs that.
	Ask(ctx context.Context, c Call) (Reply, error)
	// Best names the model for a kind of task.
	Best(task registry.Task) string
	// Progress tells the person what is being done.
	Progress(note string)
}

// An Orchestrator works on one request.
type Orchestrator struct {
	Models Models
	// Primary plans, repeats what another model has failed at, and has the last word.
	Primary string
	// Timeout bounds each call but the last word. 0 is no bound.
	Timeout time.Duration
	// MaxTokens bounds the answer. 0 is no bound.
	MaxTokens int

	lanes sync.Map // for each model, a channel that is full while it has a call
}

// An Outcome is how one step went.
type Outcome struct {
	Task  registry.Task `json:"task"`
	Model string        `json:"model"`
	// Retried is why the first try failed, if it did.
	Retried   string `json:"retried,omitempty"`
	Truncated bool   `json:"truncated,omitempty"`

	text   string
	tokens int
}

// A Result is an answer, and the steps that led to it.
type Result struct {
	Reply
	Steps []Outcome
}

//go:embed prompts.tmpl
var promptText string

var prompts = sync.OnceValue(func() *template.Template { return template.Must(template.New("").Parse(promptText)) })

func render(name string, data any) string {
	var text strings.Builder
	if err := prompts().ExecuteTemplate(&text, name, data); err != nil {
		panic(err) // whatever the data hold, only a faulty template fails
	}
	return strings.TrimSpace(text.String())
}
