package orchestrate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"sync"

	"github.com/lore/lore/internal/local/registry"
)

// Mixed is the kind of a request whose parts are of different kinds.
const Mixed registry.Task = "mixed"

// A Judgement is what a request asks for.
type Judgement struct {
	// Independent is set if it has parts that could be answered apart.
	Independent bool `json:"independent"`
	// Tasks has the kind of each part, and is never empty.
	Tasks []registry.Task `json:"tasks"`
}

// Kind returns the kind of the whole request.
func (j Judgement) Kind() registry.Task {
	if j.Independent && slices.ContainsFunc(j.Tasks, func(t registry.Task) bool { return t != j.Tasks[0] }) {
		return Mixed
	}
	return j.Tasks[0]
}

// Divisible reports whether a plan could have two steps, given that code has one writer.
func (j Judgement) Divisible() bool { return j.Independent && j.Kind() != registry.Code }

const (
	// judgedTokens is how much of each end of a request the judge reads.
	judgedTokens = 200
	// judgementTokens leaves room for the longest reply, with generous spacing.
	judgementTokens = 100
)

func taskSchema() string {
	names, _ := json.Marshal(registry.Tasks) // strings cannot fail
	return `{"type":"string","enum":` + string(names) + `}`
}

// Judge asks a model, usually the specialist, what a request asks for.
func (o *Orchestrator) Judge(ctx context.Context, model, request string) (j Judgement, err error) {
	schema := fmt.Sprintf(`{"type":"object","properties":{"independent":{"type":"boolean"},`+
		`"tasks":{"type":"array","items":%s,"minItems":1,"maxItems":%d}},"required":["independent","tasks"],"additionalProperties":false}`, taskSchema(), MaxSteps)
	call := Call{Model: model, Text: render("judge", Ends(request, 2*judgedTokens)), Schema: schema, MaxTokens: judgementTokens}
	if err := o.decode(ctx, call, &j); err != nil {
		return Judgement{}, err
	} else if len(j.Tasks) == 0 || slices.ContainsFunc(j.Tasks, unknown) {
		return Judgement{}, fmt.Errorf("the kinds of task are %q", j.Tasks)
	}
	j.Independent = j.Independent && len(j.Tasks) > 1
	return j, nil
}

func unknown(t registry.Task) bool { return !slices.Contains(registry.Tasks, t) }

func (o *Orchestrator) decode(ctx context.Context, c Call, into any) error {
	reply, err := o.ask(ctx, c)
	if err != nil {
		return err
	} else if reply.Truncated {
		return errors.New("the reply was cut short")
	} else if reply.Objection != "" {
		return errors.New(reply.Objection)
	}
	return json.Unmarshal([]byte(reply.Text), into)
}

var seams = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)[.?!;:]\s+\S|[。？！；]\s*\S|\S\s*\n\s*\S|, |\b(and|also|then|plus)\b`)
})

// MayHaveParts is false of a request that is one plain clause, which no judge need read
// to know that it cannot be divided.
func MayHaveParts(request string) bool { return seams().MatchString(request) }
