package local

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/lore/lore/internal/local/bridge"
	"github.com/lore/lore/internal/local/llama"
	"github.com/lore/lore/internal/local/orchestrate"
	"github.com/lore/lore/internal/local/registry"
	"github.com/lore/lore/internal/local/route"
	"github.com/lore/lore/internal/wire"
)

// A wish is what a request's lore field says about orchestration.
type wish struct {
	forced    orchestrate.Strategy
	forbidden bool
	// window, if not 0, is the most tokens that map-reduce takes a model to hold.
	window int
}

func readWish(options string) (w wish, err error) {
	value, window := gjson.Get(options, "orchestrate"), gjson.Get(options, "window")
	switch name := orchestrate.Strategy(strings.ToLower(value.Str)); {
	case value.Type == gjson.True:
		w.forced = orchestrate.Planned
	case value.Type == gjson.False:
		w.forbidden = true
	case slices.Contains(orchestrate.Strategies, name):
		w.forced = name
	case value.Type != gjson.Null && name != "auto":
		return w, fmt.Errorf("lore.orchestrate is %.40s, and must be true, false or one of %q", value.Raw, orchestrate.Strategies)
	}
	if w.window = int(window.Int()); window.Type != gjson.Null && (window.Type != gjson.Number || w.window < orchestrate.MinWindow) {
		return w, fmt.Errorf("lore.window is %.40s, and must be a number of tokens from %d", window.Raw, orchestrate.MinWindow)
	}
	return w, nil
}

func (j *job) window(model llama.Facts) int {
	return min(model.Context, cmp.Or(j.wish.window, model.Context))
}

// plain reports whether the job is a person's text, for a model that can run and has no tools.
func (j *job) plain() bool {
	return j.err == nil && len(j.prompt.Tools) == 0 && j.words() != "" && j.prompt.Messages[len(j.prompt.Messages)-1].Media == nil
}

// asWished uses the strategy that the request forces, or map-reduce if nothing else can
// read the request.
func asWished(ctx context.Context, j *job) (answer, error) {
	overflows := wire.Estimate(j.words()) > j.window(j.model)
	switch forced := j.wish.forced; {
	case j.err != nil:
	case forced == orchestrate.Cascade:
		return cascaded(ctx, j)
	case forced != "" && !j.plain():
		j.info.Fallback = "only a person's text can be divided, with no tools or images"
	case forced == orchestrate.MapReduce || overflows && j.mayMapReduce():
		return mapReduced(ctx, j)
	case forced == orchestrate.Planned:
		return planned(ctx, j)
	}
	return answer{}, errPass
}

func (j *job) mayMapReduce() bool {
	return j.plain() && !j.wish.forbidden && !j.Chore && (j.wish.forced != "" || j.merits().on(orchestrate.MapReduce, registry.Extraction))
}

// overflowed follows a model's refusal of a message that is too long. If map-reduce does
// not answer it either, the refusal says why.
func (j *job) overflowed(ctx context.Context, refusal error) (answer, error) {
	if j.info.Strategy != orchestrate.MapReduce && j.mayMapReduce() {
		if a, err := mapReduced(ctx, j); !errors.Is(err, errPass) {
			return a, err
		}
	}
	if j.info.Strategy == orchestrate.MapReduce {
		return answer{}, fmt.Errorf("%w; %s", refusal, j.info.Fallback)
	} else if j.plain() && !j.wish.forbidden {
		return answer{}, fmt.Errorf("%w; with local.orchestration.mapReduce set to on, such a message is read in pieces", refusal)
	}
	return answer{}, refusal
}

// onMerit has the specialist judge a request, and uses the strategy or the model that
// is best at its kind of task. What the router found simple is not judged, and neither
// is a request for which no judgement would change anything.
func onMerit(ctx context.Context, j *job) (answer, error) {
	if j.wish.forced != "" || j.wish.forbidden || j.named || j.decision.Route != route.Primary || len(j.Turns) == 0 || !j.plain() || j.model.Name != llama.Primary {
		return answer{}, errPass
	}
	m := j.merits()
	// A conversation that has had the primary keeps it, and with that its cache.
	holder, _ := j.holders.Get(j.Conversation)
	free := holder != llama.Primary && !j.escalated.Contains(j.Conversation)
	j.hold(llama.Primary)
	mayPlan := m.ever(orchestrate.Planned) && j.prompt.Schema() == "" && orchestrate.MayHaveParts(j.words())
	if !mayPlan && (!free || len(m.best) == 0 && !m.ever(orchestrate.Cascade)) {
		return answer{}, errPass
	}
	j.voice.progress("judging the request")
	judged, err := j.crew().Judge(ctx, llama.Specialist, j.words())
	if j.voice.progress(""); err != nil {
		return j.giveUp(ctx, "judging the request", err)
	}
	j.info.Task = judged.Kind()
	name := m.best[j.info.Task]
	switch {
	case mayPlan && judged.Divisible() && m.on(orchestrate.Planned, j.info.Task):
		return planned(ctx, j)
	case !free:
	case name == "" && m.on(orchestrate.Cascade, j.info.Task) && cmp.Or(holder, llama.Specialist) == llama.Specialist:
		return cascaded(ctx, j)
	case name != "" && cmp.Or(holder, name) == name:
		if model, ok := j.roomy(name); ok {
			a, err := j.before(ctx, model)
			if err == nil {
				j.hold(name)
			}
			return a, err
		}
	}
	return answer{}, errPass
}

func (j *job) hold(model string) {
	if j.Conversation != "" {
		j.holders.Add(j.Conversation, model)
	}
}

// giveUp leaves the job to the next strategy and says why, unless nobody waits for it.
func (j *job) giveUp(ctx context.Context, what string, err error) (answer, error) {
	if ctx.Err() != nil {
		return answer{}, context.Cause(ctx)
	}
	j.info.Fallback = what + " failed: " + err.Error()
	j.voice.progress("")
	return answer{}, errPass
}

// cascaded shows nothing of the specialist's reply until the verifier has passed it.
func cascaded(ctx context.Context, j *job) (answer, error) {
	j.info.Strategy = orchestrate.Cascade
	specialist, ok := j.roomy(llama.Specialist)
	if !ok {
		return j.giveUp(ctx, "the cascade", errors.New("the specialist cannot run, or has no room for the prompt"))
	}
	j.voice.progress("asking " + specialist.Label + " first")
	a, err := j.checked(ctx, step{model: specialist, prompt: j.prompt, conversation: j.Conversation})
	if err == nil && a.Truncated { // which is how a small model's loop ends
		err = errors.New("its reply was cut short")
	}
	if err = cmp.Or(err, a.fault()); err != nil {
		return j.giveUp(ctx, "the specialist", err)
	}
	j.voice.progress("")
	j.hold(llama.Specialist)
	return a, nil
}

func planned(ctx context.Context, j *job) (answer, error) {
	if j.info.Strategy = orchestrate.Planned; j.prompt.Schema() != "" {
		return j.giveUp(ctx, "the plan", errors.New("steps' answers cannot be joined into one JSON value"))
	}
	c := j.crew()
	plan, err := c.Plan(ctx, j.words())
	var result orchestrate.Result
	if err == nil {
		result, err = c.Run(ctx, plan)
	}
	if err != nil {
		return j.giveUp(ctx, "the plan", err)
	}
	j.voice.progress("")
	j.divided(result)
	usage := wire.Usage{Input: j.prompt.Tokens(), Output: result.Tokens} // of the conversation, which no model has read as such
	return answer{model: j.model, Reply: bridge.Reply{Message: bridge.Message{Role: wire.Assistant, Text: result.Text}, Truncated: result.Truncated, Usage: usage}}, nil
}

func mapReduced(ctx context.Context, j *job) (answer, error) {
	j.info.Strategy = orchestrate.MapReduce
	c, window := j.crew(), j.window(j.model)
	if reader, err := j.models.Describe(c.Best(registry.Extraction)); err == nil {
		window = min(window, reader.Context)
	}
	result, err := c.MapReduce(ctx, j.words(), window)
	if err != nil {
		j.voice.restart("The answer broke off, so the model gets the whole request.")
		return j.giveUp(ctx, "reading the input in pieces", err)
	}
	j.divided(result)
	// The gateway takes a short count for a server that drops the start of prompts.
	c.last.Usage.Input, c.last.Usage.CacheRead = max(j.prompt.Tokens(), c.last.Usage.Prompt()), 0
	return c.last, nil
}

func (j *job) divided(r orchestrate.Result) {
	j.info.Orchestrated, j.info.Subtasks, j.info.Steps = true, len(r.Steps), r.Steps
}
