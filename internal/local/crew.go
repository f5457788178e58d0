package local

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/lore/lore/internal/local/bridge"
	"github.com/lore/lore/internal/local/llama"
	"github.com/lore/lore/internal/local/orchestrate"
	"github.com/lore/lore/internal/local/registry"
	"github.com/lore/lore/internal/wire"
)

// A crew is the models as an orchestrator uses them for one job.
type crew struct {
	*job
	*orchestrate.Orchestrator
	// last is the answer of the call that had the last word.
	last answer
}

func (j *job) crew() *crew {
	c := &crew{job: j}
	c.Orchestrator = &orchestrate.Orchestrator{
		Models: c, Primary: j.model.Name, MaxTokens: int(max(gjson.Get(j.prompt.Options, "max_tokens").Int(), 0)),
		Timeout: time.Duration(j.merits().settings.Local.Orchestration.StepSeconds) * time.Second,
	}
	return c
}

// Best keeps to a model that the request named.
func (c *crew) Best(task registry.Task) string {
	if name := c.merits().best[task]; name != "" && !c.named {
		return name
	}
	return c.model.Name
}

func (c *crew) Progress(note string) { c.voice.progress(note) }

func (c *crew) Ask(ctx context.Context, call orchestrate.Call) (_ orchestrate.Reply, err error) {
	defer contain(&err)
	model, err := c.models.Describe(call.Model)
	if err != nil {
		return orchestrate.Reply{}, err
	}
	var a answer
	s := step{model: model, prompt: c.promptOf(call, model)}
	switch {
	case call.Place == orchestrate.Instead:
		s.voice = c.voice
		a, err = c.verified(ctx, s)
		c.last = a
	case call.Schema != "":
		a, err = c.checked(ctx, s)
	case call.Place == orchestrate.After:
		a, err = c.verified(ctx, s)
	default:
		a, err = c.ask(ctx, s)
	}
	if tooLong(err) {
		err = fmt.Errorf("%w for the model %s", orchestrate.ErrTooLong, model.Name)
	}
	reply := orchestrate.Reply{Text: a.Text, Tokens: a.Usage.Output, Truncated: a.Truncated}
	if a.retried { // the count includes the first try
		reply.Tokens = wire.Estimate(a.Text)
	}
	if !a.report.Valid() {
		reply.Objection = "the reply was not valid: " + a.report.Invalid[0].String()
	}
	return reply, err
}

func tooLong(err error) bool {
	r, _ := errors.AsType[refusal](err)
	return r.tooLong
}

func (c *crew) promptOf(call orchestrate.Call, model llama.Facts) bridge.Prompt {
	p, message := c.prompt.With(), bridge.Message{Role: wire.User, Text: call.Text}
	switch call.Place {
	case orchestrate.After:
		p = p.With(message)
	case orchestrate.Instead:
		last := &p.Messages[len(p.Messages)-1]
		last.Text = strings.Replace(last.Text, c.words(), call.Text, 1)
	case orchestrate.Alone:
		p = bridge.Prompt{Messages: []bridge.Message{message}, Options: p.Options}
		for _, name := range []string{"response_format", "json_schema", "grammar", "stop"} { // they are about the answer
			p.Options = wire.Delete(p.Options, name)
		}
	}
	if call.Schema != "" {
		p.Options = `{"temperature":0}`
		p.Constrain(call.Schema)
	}
	// Thinking would use up the few tokens that a judgement, a plan or a note may have.
	if !model.Remote && (call.Schema != "" || call.Place == orchestrate.Alone) {
		p.Options = wire.Set(p.Options, "chat_template_kwargs", `{"enable_thinking":false}`)
	}
	if call.MaxTokens > 0 {
		p.Options = wire.SetInt(p.Options, "max_tokens", call.MaxTokens)
	}
	return p
}

// words returns what the person wrote in the last message, without what the gateway has
// added if the two can be told apart. It is empty if that message is not theirs.
func (j *job) words() string {
	last := j.prompt.Messages[len(j.prompt.Messages)-1]
	if last.Role != wire.User {
		return ""
	} else if n := len(j.Turns); n > 0 && strings.Contains(last.Text, j.Turns[n-1]) {
		return j.Turns[n-1]
	}
	return last.Text
}

// Classify returns what the specialist takes a request to ask for.
func (u *Upstream) Classify(ctx context.Context, request string) (orchestrate.Judgement, error) {
	j := &job{Upstream: u, prompt: bridge.Prompt{Options: "{}"}}
	return j.crew().Judge(ctx, llama.Specialist, request)
}
