// Package local makes the local models an upstream of the gateway, which has added
// memory to a prompt before it arrives here.
//
// A request becomes a job. The router gives that a route, and the strategies are tried
// in turn until one answers. They call models through the job, which verifies replies
// and passes them on as they are written.
package local

import (
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"strings"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/lore/lore/internal/config"
	"github.com/lore/lore/internal/local/llama"
	"github.com/lore/lore/internal/local/orchestrate"
	"github.com/lore/lore/internal/local/registry"
	"github.com/lore/lore/internal/local/route"
	"github.com/lore/lore/internal/local/verify"
	"github.com/lore/lore/internal/wire"
)

// Auto is the name of the model that stands for the router's choice. "lore/NAME" is
// one model.
const Auto = "lore"

// Exact is the model that a reply names if it came from an exact handler.
const Exact = "exact"

// Named reports whether a request's model can only mean a local one.
func Named(model string) bool {
	first, _, _ := strings.Cut(model, "/")
	return strings.EqualFold(first, Auto)
}

// An Upstream is safe for concurrent use.
type Upstream struct {
	// Pulse is how long a stream may be silent. Tests may change it before use.
	Pulse time.Duration

	env      config.Env
	settings *config.Loader
	models   *llama.Supervisor
	checker  func() verify.Checker
	// escalated holds the conversations that the specialist has failed.
	escalated *lru.Cache[string, bool]
	// holders names the model of each conversation that one could be chosen for on merit.
	holders *lru.Cache[string, string]

	mu      sync.Mutex
	counts  Counts
	routing routing
	known   merits
}

// New returns the upstream of a supervisor's models. It starts none of them.
func New(env config.Env, settings *config.Loader, models *llama.Supervisor) *Upstream {
	escalated, _ := lru.New[string, bool](1024) // the size is valid
	holders, _ := lru.New[string, string](1024)
	return &Upstream{
		env: env, settings: settings, models: models, escalated: escalated, holders: holders, Pulse: 15 * time.Second,
		checker: sync.OnceValue(func() verify.Checker { return verify.Checker{Python: verify.FindPython()} }),
		counts:  Counts{Routes: map[route.Route]int{route.Primary: 0, route.Specialist: 0, route.ToolOnly: 0}},
	}
}

// A Request is a prompt, with what the gateway knows of the conversation behind it.
type Request struct {
	Protocol wire.Protocol
	Body     string

	// Conversation names the KV cache. It is empty for a request that is part of none.
	Conversation string
	// Turns are what the person wrote, and Instructions all that the client has added to
	// that, both without Lore's additions. With no turns the primary answers.
	Instructions string
	Turns        []string
	// Own names the tools that the gateway has added, and answers itself.
	Own []string
	// Chore is set for what a client asks for itself, such as a title.
	Chore  bool
	Health Health
}

// Health is how a conversation stands in a model's window. Shares are from 0 to 1.
type Health struct {
	Tokens int     `json:"tokens"` // of the prompt and the reply
	Window int     `json:"window"`
	Use    float64 `json:"use"`
	// Stale is the share of the prompt's messages that is more than ten turns old, and
	// Repetition that of the reply before this one which had been said already.
	Stale      float64 `json:"stale"`
	Repetition float64 `json:"repetition"`
	// Cut is why older messages were condensed for this request, if they were.
	Cut string `json:"cut,omitempty"`
}

// Info is the lore field of a reply.
type Info struct {
	Route      route.Route `json:"route"`
	Confidence float64     `json:"confidence"`
	Model      string      `json:"model"` // its label, or Exact
	// Orchestrated and Subtasks are for strategies that divide a request.
	Orchestrated bool  `json:"orchestrated"`
	Subtasks     int   `json:"subtasks_completed"`
	LatencyMS    int64 `json:"latency_ms"`

	// Task is the kind of task, if the specialist judged it.
	Task registry.Task `json:"task,omitempty"`
	// Strategy is the one that was tried, and Steps are its subtasks if it succeeded.
	Strategy orchestrate.Strategy  `json:"strategy,omitempty"`
	Steps    []orchestrate.Outcome `json:"steps,omitempty"`
	Work     Work                  `json:"work,omitzero"`

	// Fallback is why the model or strategy that was chosen first did not answer.
	Fallback string `json:"fallback,omitempty"`
	// Retried is set if the verifier asked for a second reply.
	Retried      bool          `json:"retried,omitempty"`
	Verification verify.Report `json:"verification,omitzero"`
	Context      Health        `json:"context,omitzero"`
}

// Work is all that models did for a request, whether or not it is in the reply.
type Work struct {
	Calls  int `json:"calls"`
	Input  int `json:"input_tokens"`
	Output int `json:"output_tokens"`
}

// Counts are what has happened to requests since the process started.
type Counts struct {
	Routes    map[route.Route]int `json:"routes"` // of those that were answered
	Fallbacks int                 `json:"fallbacks"`
	Retried   int                 `json:"retried"`
	Repaired  int                 `json:"repaired"`
	Invalid   int                 `json:"invalid"` // and answered all the same, with a report
	Failed    int                 `json:"failed"`
}

// Status is the models as they stand, and the use that was made of them.
type Status struct {
	llama.Status
	Counts Counts `json:"counts"`
}

// Status loads nothing, and holds no secrets.
func (u *Upstream) Status() Status {
	models := u.models.Status()
	u.mu.Lock()
	defer u.mu.Unlock()
	counts := u.counts
	counts.Routes = maps.Clone(counts.Routes)
	return Status{models, counts}
}

func (u *Upstream) count(info Info, err error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if err != nil {
		u.counts.Failed++
		return
	}
	c, v := &u.counts, info.Verification
	c.Routes[info.Route]++
	for counter, due := range map[*int]bool{&c.Fallbacks: info.Fallback != "", &c.Retried: info.Retried, &c.Repaired: v.Repaired, &c.Invalid: !v.Valid()} {
		if due {
			*counter++
		}
	}
}

// find returns the model that a request names, and whether it names one. Any name
// that is not a local model's is Auto, as clients come with names of their own.
func (u *Upstream) find(model string) (facts llama.Facts, named bool, err error) {
	name := model
	if Named(model) {
		_, name, _ = strings.Cut(model, "/")
	}
	if name != "" {
		if facts, err = u.models.Describe(name); Named(model) || !errors.Is(err, llama.ErrUnknown) {
			return facts, true, err
		}
	}
	facts, err = u.models.Describe(llama.Primary)
	return facts, false, err
}

// Window returns the tokens that a prompt for a model may have, or why it cannot run.
func (u *Upstream) Window(model string) (int, error) {
	facts, _, err := u.find(model)
	return facts.Context, err
}

// Models returns the body of GET /v1/models, which lists Auto and each model that can
// run, or that of the one with an id. It has the fields of both OpenAI and Anthropic.
func (u *Upstream) Models(id string) (body string, found bool) {
	models := u.models.Status().Models
	var entries []string
	add := func(name string, f llama.Facts) {
		if id == "" || id == name {
			entries = append(entries, fmt.Sprintf(`{"id":%s,"object":"model","type":"model","created":0,"created_at":"1970-01-01T00:00:00Z",`+
				`"owned_by":"lore","display_name":%s,"context_length":%d}`, wire.Quote(name), wire.Quote(f.Label), f.Context))
		}
	}
	add(Auto, llama.Facts{Label: "Lore", Context: models[0].Context})
	for _, m := range models {
		if u.canRun(m) {
			add(Auto+"/"+m.Name, m.Facts)
		}
	}
	if id != "" {
		return strings.Join(entries, ""), entries != nil
	}
	return `{"object":"list","data":` + wire.Array(entries...) + `,"has_more":false}`, true
}

// canRun also holds for a model whose engine failed when it last ran: only a request
// starts that again.
func (u *Upstream) canRun(m llama.ModelStatus) bool {
	if m.State != llama.Failed {
		return m.State != llama.Missing
	}
	_, err := u.models.Describe(m.Name)
	return err == nil
}

func newID() string { return strings.ToLower(rand.Text()) }
