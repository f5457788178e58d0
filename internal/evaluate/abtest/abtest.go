// Package abtest is `lore bench local`. It puts the same questions to the primary alone
// and to each rival, a strategy or another model, and scores the replies mechanically.
//
// Requests take the path that users' do, without the gateway, so no memory is read or written.
package abtest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/lore/lore/internal/config"
	"github.com/lore/lore/internal/local"
	"github.com/lore/lore/internal/local/catalog"
	"github.com/lore/lore/internal/local/llama"
	"github.com/lore/lore/internal/local/orchestrate"
	"github.com/lore/lore/internal/wire"
	"github.com/lore/lore/internal/wire/chat"
)

// Direct is the arm that the others are compared with: one call of the primary.
const Direct = "direct"

// Options say what to measure. Every arm has the same Temperature, Seed and MaxTokens.
type Options struct {
	Env    config.Env
	Suites []Suite
	// Models are extra ones to score beside the primary and the specialist.
	Models      []string
	Temperature float64
	Seed        uint32
	MaxTokens   int
	Progress    func(note string)
}

// An arm is a model alone, or the primary with a strategy.
type arm struct {
	name     string
	model    llama.Facts
	strategy orchestrate.Strategy
}

// A Bench is ready to run.
type Bench struct {
	Options
	upstream *local.Upstream
	catalog  catalog.Catalog
	alone    []arm // Direct is the first
	// paired is whether there is a specialist.
	paired bool
}

// New checks that the models can run. It starts none of them.
func New(o Options, models *llama.Supervisor) (*Bench, error) {
	loader := config.NewLoader(o.Env)
	settings, _ := loader.For("")
	b := &Bench{Options: o, upstream: local.New(o.Env, loader, models), catalog: catalog.New(o.Env, settings.Local)}
	for i, name := range append([]string{llama.Primary, llama.Specialist}, o.Models...) {
		facts, err := models.Describe(name)
		if i == 1 && errors.Is(err, llama.ErrMissing) {
			continue
		} else if err != nil {
			return nil, err
		}
		for _, s := range o.Suites {
			if facts.Context < s.Window {
				return nil, fmt.Errorf("the model %s holds %d tokens, which is less than the window of %d to be tested", facts.Name, facts.Context, s.Window)
			}
		}
		if !slices.ContainsFunc(b.alone, func(a arm) bool { return a.model.Name == facts.Name }) {
			b.alone, b.paired = append(b.alone, arm{name: facts.Name, model: facts}), b.paired || facts.Name == llama.Specialist
		}
	}
	b.alone[0].name = Direct
	return b, nil
}

func (b *Bench) arms(s Suite) []arm {
	arms := slices.Clone(b.alone)
	for _, strategy := range s.Strategies {
		if b.paired || strategy != orchestrate.Cascade {
			arms = append(arms, arm{string(strategy), b.alone[0].model, strategy})
		}
	}
	return arms
}

// An Answer is one arm's reply to one question.
type Answer struct {
	Suite    string  `json:"suite"`
	Question int     `json:"question"` // from 1
	Arm      string  `json:"arm"`
	Text     string  `json:"text"`
	Right    bool    `json:"right"`
	Seconds  float64 `json:"seconds"`
	local.Work
	Truncated bool `json:"truncated,omitempty"`
	// Fallback is why a strategy left the question to the primary.
	Fallback string `json:"fallback,omitempty"`

	passed []bool // for each check
}

// Run asks every question. After an error or an interruption the report has the
// questions that every arm had answered.
func (b *Bench) Run(ctx context.Context) (*Report, error) {
	r := &Report{Temperature: b.Temperature, MaxTokens: b.MaxTokens, Seed: b.Seed, Models: map[string]string{}, Suites: []SuiteResult{}, Answers: []Answer{}}
	warm := *b
	warm.MaxTokens = 1
	for _, a := range b.alone {
		r.Models[a.model.Name] = a.model.Label
		b.Progress("loading " + a.model.Label)
		if _, err := warm.ask(ctx, Suite{}, Question{Text: "Hello."}, a); err != nil {
			return r, err
		}
	}
	for _, s := range b.Suites {
		if err := b.runSuite(ctx, s, r); err != nil {
			return r, err
		}
	}
	return r, nil
}

func (b *Bench) runSuite(ctx context.Context, s Suite, r *Report) error {
	arms, judged := b.arms(s), Judged{}
	var rows [][]Answer
	defer func() {
		if rows != nil {
			r.Suites, r.Answers = append(r.Suites, b.summarise(s, arms, rows, judged)), append(r.Answers, slices.Concat(rows...)...)
		}
	}()
	for i, q := range s.Questions {
		b.Progress(fmt.Sprintf("%s: question %d of %d", s.Name, i+1, len(s.Questions)))
		row := make([]Answer, len(arms))
		// The arms take turns to go first, so that none always meets a warm cache or a hot machine.
		for turn := range arms {
			at := (i + turn) % len(arms)
			answer, err := b.ask(ctx, s, q, arms[at])
			if err != nil {
				return fmt.Errorf("%s, question %d, %s: %w", s.Name, i+1, arms[at].name, err)
			}
			answer.Question = i + 1
			row[at] = answer
		}
		if b.paired && s.Window == 0 { // what is too long is never judged
			began := time.Now()
			j, err := b.upstream.Classify(ctx, q.Text)
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			judged.add(err == nil && j.Kind() == s.Kind, err == nil && j.Independent == (len(q.checks) > 1), time.Since(began))
		}
		rows = append(rows, row)
	}
	return nil
}

func (b *Bench) request(s Suite, q Question, a arm) string {
	text, options := q.Text, `{"orchestrate":false}`
	if a.strategy != "" {
		options = wire.Set(options, "orchestrate", wire.Quote(string(a.strategy)))
	}
	if s.Window > 0 && a.strategy == orchestrate.MapReduce {
		options = wire.SetInt(options, "window", s.Window)
	} else if s.Window > 0 { // a refusal would be too easy to beat
		text = orchestrate.Ends(text, s.Window*3/4)
	}
	body := fmt.Sprintf(`{"model":%s,"messages":[{"role":"user","content":%s}],"temperature":%g,"seed":%d,"max_tokens":%d,"lore":%s}`,
		wire.Quote(local.Auto+"/"+a.model.Name), wire.Quote(text), b.Temperature, b.Seed, b.MaxTokens, options)
	if a.strategy != "" { // with no name, steps go to the best model for each
		body = wire.Set(body, "model", wire.Quote(local.Auto))
	}
	// An arm must not gain from another having read the question. A plan's steps share it by design.
	if a.strategy != orchestrate.Planned && !slices.ContainsFunc(b.alone, func(a arm) bool { return a.model.Remote }) {
		body = wire.Set(body, "cache_prompt", "false")
	}
	return body
}

func (b *Bench) ask(ctx context.Context, s Suite, q Question, a arm) (Answer, error) {
	began := time.Now()
	resp := b.upstream.Respond(ctx, local.Request{Protocol: chat.Protocol{}, Body: b.request(s, q, a)})
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	body := gjson.ParseBytes(text)
	if ctx.Err() != nil {
		return Answer{}, context.Cause(ctx)
	} else if err != nil {
		return Answer{}, err
	} else if resp.StatusCode != http.StatusOK {
		return Answer{}, errors.New(strings.TrimPrefix(body.Get("error.message").Str, "lore: "))
	}
	work := func(name string) int { return int(body.Get("lore.work." + name).Int()) }
	answer := Answer{
		Suite: s.Name, Arm: a.name, Text: body.Get("choices.0.message.content").Str, Seconds: time.Since(began).Seconds(),
		Work:      local.Work{Calls: work("calls"), Input: work("input_tokens"), Output: work("output_tokens")},
		Truncated: body.Get("choices.0.finish_reason").Str == "length", Fallback: body.Get("lore.fallback").Str,
	}
	for _, c := range q.checks {
		answer.passed = append(answer.passed, c.passes(answer.Text))
	}
	answer.Right = !slices.Contains(answer.passed, false)
	return answer, nil
}
