package local

import (
	"fmt"
	"log/slog"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"github.com/lore/lore/internal/config"
	"github.com/lore/lore/internal/local/bridge"
	"github.com/lore/lore/internal/local/llama"
	"github.com/lore/lore/internal/local/route"
)

// routerLifetime is how soon a router that was trained again is used.
const routerLifetime = 10 * time.Second

// routing is the router as it was last opened.
type routing struct {
	route.Router
	settings config.LocalRouter
	at       time.Time
}

func (u *Upstream) router() route.Router {
	settings, _ := u.settings.For("")
	u.mu.Lock()
	defer u.mu.Unlock()
	if now := settings.Local.Router; now != u.routing.settings || time.Since(u.routing.at) > routerLifetime {
		router, err := route.Open(u.env, now)
		if err != nil {
			slog.Warn("using the built-in router", "error", err)
		}
		u.routing = routing{router, now, time.Now()}
	}
	return u.routing.Router
}

// noTask matches instructions that only greet the model, as chat clients send by default.
var noTask = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^\s*(you are an? ((helpful|friendly|concise|ai|and),? )*(assistant|chatbot)\.?)?\s*$`)
})

// decide sets the job's route and its model. If that cannot run, the job's err says why.
func (j *job) decide(model string) {
	j.model, j.named, j.err = j.find(model)
	j.decision = route.Decision{Route: route.Primary, Confidence: 1}
	switch last := len(j.prompt.Messages) - 1; {
	case j.named:
	case slices.ContainsFunc(j.prompt.Messages, func(m bridge.Message) bool { return m.Media != nil }):
		j.preferVision()
	case j.Chore:
		j.decision.Route = route.Specialist
	case len(j.prompt.Tools) == 0 && j.prompt.Messages[last].Calls == nil && noTask().MatchString(j.Instructions) && !j.escalated.Contains(j.Conversation):
		j.decision = j.router().Conversation(j.Turns, j.began)
	}
	bound := j.prompt.Schema() != "" || gjson.Get(j.prompt.Options, "grammar").Exists() || gjson.Get(j.prompt.Options, "json_schema").Exists()
	if j.decision.Route == route.ToolOnly && bound {
		j.decision = route.Decision{Route: route.Primary, Confidence: 1}
	}
}

func (j *job) preferVision() {
	if j.err == nil && j.model.Vision {
		return
	}
	for _, m := range j.models.Status().Models {
		if m.Vision && j.canRun(m) {
			j.model, j.err = m.Facts, nil
			return
		}
	}
}

// specialist returns that model if the job is routed to it and it can take the job.
func (j *job) specialist() (llama.Facts, bool) {
	if j.decision.Route != route.Specialist {
		return llama.Facts{}, false
	}
	return j.roomy(llama.Specialist)
}

// roomy returns a model if it can run, and has room for the prompt and a long reply.
func (j *job) roomy(name string) (llama.Facts, bool) {
	facts, err := j.models.Describe(name)
	return facts, err == nil && j.prompt.Tokens() < facts.Context/2
}

// sightless replaces earlier images for a model that cannot see. One in the newest
// message is what the request is about, and an error.
func sightless(p bridge.Prompt, model llama.Facts) (bridge.Prompt, error) {
	if model.Vision || model.Remote {
		return p, nil
	}
	p = p.With()
	for i, m := range p.Messages {
		if m.Media != nil && i == len(p.Messages)-1 {
			return p, invalid(fmt.Errorf("the model %s cannot see images: give it a projector, or add a vision model to local.models", model.Name))
		} else if m.Media != nil {
			p.Messages[i].Text, p.Messages[i].Media = bridge.Join(bridge.Unseen, m.Text), nil
		}
	}
	return p, nil
}
