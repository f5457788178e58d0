package local

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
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
	wish    wish

	decision route.Decision
	// model answers if no other does: the one that was named, or the primary.
	model llama.Facts
	named bool
	err   error // why it cannot

	voice *voice
	info  Info
	// tally guards the info's Work, as calls may be concurrent.
	tally sync.Mutex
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
var strategies = []strategy{asWished, exactly, bySpecialist, onMerit, directly}

func exactly(_ context.Context, j *job) (answer, error) {
	if j.decision.Route != route.ToolOnly {
		return answer{}, errPass
	}
	return answer{Reply: bridge.Reply{Message: bridge.Message{Role: wire.Assistant, Text: j.decision.Answer}}}, nil
}

func bySpecialist(ctx context.Context, j *job) (answer, error) {
	if specialist, ok := j.specialist(); ok && j.info.Strategy == "" {
		return j.before(ctx, specialist)
	}
	return answer{}, errPass
}

// before lets a model answer ahead of the primary, which has the conversation if it fails.
func (j *job) before(ctx context.Context, model llama.Facts) (answer, error) {
	a, err := j.verified(ctx, step{model: model, prompt: j.prompt, conversation: j.Conversation, voice: j.voice})
	if ctx.Err() != nil || j.err != nil { // there is nobody to fall back on
		return a, err
	} else if err == nil && !a.Truncated {
		err = a.fault()
	}
	if err == nil {
		return a, nil
	}
	if j.info.Fallback = err.Error(); j.Conversation != "" {
		j.escalated.Add(j.Conversation, true)
	}
	j.voice.restart("The " + titleOf(model) + " failed, so the primary answers.")
	return answer{}, errPass
}

// fault returns why another model should answer instead, if one should.
func (a answer) fault() error {
	if !a.report.Valid() {
		return fmt.Errorf("the %s's reply was not valid: %s", titleOf(a.model), a.report.Invalid[0])
	} else if strings.TrimSpace(a.Text) == "" && a.Calls == nil {
		return fmt.Errorf("the %s said nothing", titleOf(a.model))
	}
	return nil
}

func titleOf(model llama.Facts) string {
	if model.Name == llama.Specialist {
		return model.Name
	}
	return "model " + model.Name
}

func directly(ctx context.Context, j *job) (answer, error) {
	if j.err != nil {
		return answer{}, j.err
	}
	a, err := j.verified(ctx, step{model: j.model, prompt: j.prompt, conversation: j.Conversation, voice: j.voice})
	// If the newest message is most of the prompt, no cut of the older ones would help.
	if tooLong(err) && wire.Estimate(j.words()) > j.prompt.Tokens()*3/4 {
		return j.overflowed(ctx, err)
	}
	return a, err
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
	// A client would run such a call with no arguments, or with the start of them.
	if a.Calls = slices.DeleteFunc(a.Calls, bridge.Call.Broken); len(a.Calls) == 0 {
		a.Calls = nil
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
		info.Route, info.Model = route.ToolOnly, Exact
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
