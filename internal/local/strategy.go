package local

import (
	"context"
	"errors"
	"math"
	"strings"
	"time"

	"github.com/lore/lore/internal/local/bridge"
	"github.com/lore/lore/internal/local/llama"
	"github.com/lore/lore/internal/local/route"
	"github.com/lore/lore/internal/local/verify"
	"github.com/lore/lore/internal/wire"
)

// A job is one request on its way to an answer.
type job struct {
	*Upstream
	Request
	began  time.Time
	prompt bridge.Prompt
	// options is the JSON of the request's own lore field.
	options string

	decision route.Decision
	// model answers if no other does: the one that was named, or the primary.
	model llama.Facts
	err   error // why it cannot

	voice *voice
	info  Info
}

// An answer is a reply, with who gave it and what the verifier made of it.
type answer struct {
	bridge.Reply
	model   llama.Facts // zero for an exact one
	report  verify.Report
	retried bool
}

// A strategy is one way to answer a job. It returns errPass to leave the job to the
// next, also after it has tried and spoken.
//
// It calls models with [job.ask] and [job.verified], which may run concurrently as long
// as only one call is given the job's voice. What it has not said of its answer is said
// for it.
type strategy func(context.Context, *job) (answer, error)

var errPass = errors.New("no strategy answered")

// strategies are tried in this order.
var strategies = []strategy{exactly, bySpecialist, directly}

func exactly(_ context.Context, j *job) (answer, error) {
	if j.decision.Route != route.ToolOnly {
		return answer{}, errPass
	}
	return answer{Reply: bridge.Reply{Message: bridge.Message{Role: wire.Assistant, Text: j.decision.Answer}}}, nil
}

func bySpecialist(ctx context.Context, j *job) (answer, error) {
	specialist, ok := j.specialist()
	if !ok {
		return answer{}, errPass
	}
	a, err := j.verified(ctx, step{model: specialist, prompt: j.prompt, conversation: j.Conversation, voice: j.voice})
	switch {
	case ctx.Err() != nil || j.err != nil: // there is nobody to fall back on
		return a, err
	case err != nil:
		j.info.Fallback = err.Error()
	case !a.report.Valid() && !a.Truncated:
		j.info.Fallback = "the specialist's reply was not valid: " + a.report.Invalid[0].String()
	case strings.TrimSpace(a.Text) == "" && a.Calls == nil && !a.Truncated:
		j.info.Fallback = "the specialist said nothing"
	default:
		return a, nil
	}
	if j.Conversation != "" {
		j.escalated.Add(j.Conversation, true)
	}
	j.voice.restart("The specialist failed, so the primary answers.")
	return answer{}, errPass
}

func directly(ctx context.Context, j *job) (answer, error) {
	if j.err != nil {
		return answer{}, j.err
	}
	return j.verified(ctx, step{model: j.model, prompt: j.prompt, conversation: j.Conversation, voice: j.voice})
}

// run answers the job, and completes its info.
func (j *job) run(ctx context.Context) (bridge.Reply, error) {
	a, err := answer{}, errPass
	for i := 0; i < len(strategies) && errors.Is(err, errPass); i++ {
		a, err = strategies[i](ctx, j)
	}
	if err == nil {
		j.describe(a)
	}
	if ctx.Err() == nil {
		j.count(j.info, err)
	}
	// JSON must stay JSON, and a reply that was cut short says so itself.
	if notice := a.report.Notice(); !a.Truncated && j.prompt.Schema() != "" && a.Calls == nil {
		a.Refusal = notice
	} else if !a.Truncated {
		a.Text = bridge.Join(a.Text, notice)
	}
	return a.Reply, err
}

func (j *job) describe(a answer) {
	info := &j.info
	info.Route, info.Model, info.Confidence = route.Primary, a.model.Label, j.decision.Confidence
	switch a.model.Name {
	case "":
		info.Route, info.Model = route.ToolOnly, "exact"
	case llama.Specialist:
		info.Route = route.Specialist
	}
	if info.Route != j.decision.Route && j.decision.Confidence < 1 {
		info.Confidence = 1 - info.Confidence // of this route, and not of the one that was meant
	}
	info.Confidence, info.LatencyMS = rounded(info.Confidence), time.Since(j.began).Milliseconds()
	if info.Retried = a.retried; a.report.Repaired || len(a.report.Invalid)+len(a.report.Unchecked) > 0 {
		info.Verification = a.report
	}
	if h := j.Health; a.model.Context > 0 {
		h.Tokens, h.Window = a.Usage.Prompt()+a.Usage.Output, a.model.Context
		h.Use, h.Stale, h.Repetition = rounded(float64(h.Tokens)/float64(h.Window)), rounded(h.Stale), rounded(h.Repetition)
		info.Context = h
	}
}

func rounded(share float64) float64 { return math.Round(share*1e4) / 1e4 }
