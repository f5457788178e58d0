package worker_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/lore/lore/internal/model/catalog"
	"github.com/lore/lore/internal/model/worker"
	"github.com/lore/lore/internal/standin"
)

func TestComplete(t *testing.T) {
	for model, want := range map[string]struct{ path, model, limit string }{
		claude:                                  {"/v1/messages", "claude-haiku-4-5", "max_tokens"},
		gpt:                                     {"/v1/chat/completions", "gpt-6-luna", "max_completion_tokens"},
		"openrouter/anthropic/claude-haiku-4.5": {"/v1/chat/completions", "anthropic/claude-haiku-4.5", "max_tokens"},
		"ollama/qwen3:8b":                       {"/v1/chat/completions", "qwen3:8b", "max_tokens"},
	} {
		run(t, model, model, func(w *world) {
			w.always(standin.Reply{Thinking: "Hmm.", Text: "Four."})
			p := worker.Prompt{System: "Add.", History: []worker.Turn{{User: "1+1", Assistant: "Two."}}, User: "2+2", MaxTokens: 50}
			answer, err := w.Complete(w.Context(), p)
			w.is(err, nil)
			r := w.provider.Last()
			w.equal("request", []any{r.Path, r.Model, r.Text(), gjson.GetBytes(r.Body, want.limit).Raw}, []any{want.path, want.model, "Add.\n1+1\nTwo.\n2+2\n", "50"})

			usage := catalog.Usage{Input: r.Usage.Input, Output: r.Usage.Output}
			price, _ := catalog.Lookup(model, nil)
			if strings.HasPrefix(model, "openrouter") {
				price = catalog.Model{Input: 3, Output: 15} // what the stand-in reports
			}
			w.equal("answer", answer, worker.Answer{Text: "Four.", Usage: usage, Cost: price.Cost(usage)})
			w.equal("purse", w.purse.costs, []float64{answer.Cost})

			p.MaxTokens = 2
			answer, err = w.Complete(w.Context(), p)
			w.equal("truncated", []any{answer.Text, answer.Truncated, err}, []any{"Four", true, nil})
		})
	}
}

func TestBadPromptsDoNotPauseOthers(t *testing.T) {
	runBoth(t, func(w *world) {
		for _, text := range []string{" ", strings.Repeat("long ", 1000)} {
			for range 5 {
				_, err := w.Complete(w.Context(), worker.Prompt{User: text})
				w.is(err, worker.ErrPrompt)
			}
		}
		w.equal("sent and spent", []any{w.sent(), w.purse.total()}, []any{5, 0.0})
		w.is(w.ask(), nil)
	})
}

func TestOddReplies(t *testing.T) {
	for name, c := range map[string]struct {
		model, body             string
		fails, condemns, settle bool
	}{
		"declined":         {claude, `{"content":[],"stop_reason":"refusal","usage":{"input_tokens":9}}`, true, true, true},
		"filtered":         {gpt, `{"choices":[{"message":{},"finish_reason":"content_filter"}],"usage":{"prompt_tokens":9}}`, true, true, true},
		"a web page":       {claude, `<html>`, true, false, false},
		"cut off":          {gpt, `{"choices":[{"message":{"content":"a"}}`, true, false, false},
		"endless":          {claude, `{"content":[],"pad":"` + strings.Repeat("x", 8<<20) + `"}`, true, false, false},
		"an error, in 200": {gpt, `{"error":{"code":402,"message":"No credits."}}`, true, false, false},
		"no usage":         {gpt, `{"choices":[{"message":{"content":"a"}}]}`, false, false, false},
		"negative usage":   {gpt, `{"choices":[{"message":{"content":"a"}}],"usage":{"prompt_tokens":-9}}`, false, false, false},
	} {
		run(t, name, c.model, func(w *world) {
			w.always(standin.Reply{Status: 200, Body: c.body})
			err := w.ask()
			w.equal("fails, condemns, settles", []bool{err != nil, errors.Is(err, worker.ErrPrompt), w.purse.settled["0"]}, []bool{c.fails, c.condemns, c.settle})
			w.equal("sent and paid", []any{w.sent(), w.purse.total() > 0}, []any{1, true})
		})
	}
}

func TestATimeoutKeepsItsReservation(t *testing.T) {
	runBoth(t, func(w *world) {
		w.provider.SetScript(func(r *standin.Request) standin.Reply {
			<-r.Context().Done()
			return standin.Reply{}
		})
		start := time.Now()
		if err := w.ask(); err == nil || errors.Is(err, worker.ErrPrompt) {
			w.Errorf("got %v", err)
		}
		w.equal("waited", time.Since(start), 3*time.Minute)

		for range 5 {
			ctx, cancel := context.WithTimeout(w.Context(), time.Second)
			_, err := w.Complete(ctx, hello)
			cancel()
			w.is(err, context.DeadlineExceeded)
		}
		w.is(w.Health(), nil)
		w.equal("reserved and settled", []int{len(w.purse.costs), len(w.purse.settled)}, []int{6, 0})
	})
}

func TestTheBudget(t *testing.T) {
	run(t, "stops calls before they are sent", claude, func(w *world) {
		w.config.DailyBudget = 0.001
		w.restart()
		for w.ask() == nil {
			w.is(w.Health(), nil)
		}
		w.is(w.Health(), worker.ErrCap)
		if w.purse.total() > 0.001 || w.sent() == 0 || w.sent() != len(w.purse.costs) {
			w.Errorf("%d calls cost %v", w.sent(), w.purse.total())
		}
		time.Sleep(24 * time.Hour)
		w.is(w.Health(), nil)
	})
	run(t, "takes an unknown model for dear unless it is local", "acme/new", func(w *world) {
		w.config.DailyBudget = 0
		w.restart()
		w.is(w.ask(), nil)

		w.config.Upstream, w.config.DailyBudget = "https://acme.invalid/v1", 0.01
		w.restart()
		w.is(w.ask(), worker.ErrCap)

		w.config.Overrides = map[string]catalog.Override{"acme/new": {Input: new(1.0), Output: new(1.0)}}
		w.restart()
		w.is(w.ask(), nil)
	})
}
