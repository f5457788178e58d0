package engine

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/consult"
	"github.com/lore/lore/internal/model/worker"
)

// An expander has the worker model put questions in other words. It has accounts of its
// own, since the refiner holds those for a whole pass.
type expander struct {
	mu sync.Mutex
	accounts
	answers *lru.Cache[[2]string, []string] // by project and question, so that none is paid for twice
}

func newExpander(r *Refiner) *expander {
	answers, _ := lru.New[[2]string, []string](256) // the size is valid
	return &expander{accounts: accounts{engine: r.engine, env: r.env, lent: r.lent}, answers: answers}
}

// expand returns other queries for a question, if the settings ask for them, within their
// deadline. Root is the session that asks, or "".
func (x *expander) expand(ctx context.Context, a Actor, root, question string) ([]string, error) {
	settings, _ := x.engine.Settings.For(a.Dir)
	if !settings.Search.Expand || a.New() {
		return nil, nil
	}
	key := [2]string{a.Project.ID, memory.HashOf(question).String()}
	if queries, ok := x.answers.Get(key); ok {
		return queries, nil
	}
	deadline := time.Duration(settings.Search.ExpandMs) * time.Millisecond
	ctx, cancel := context.WithTimeout(payingFor(ctx, memory.Observation{ProjectID: a.Project.ID, RunID: root}), deadline)
	defer cancel()
	client, err := x.clientFor(root)
	if client == nil && err == nil {
		return nil, errors.New("there is no worker model to expand the query")
	}
	var answer worker.Answer
	if err == nil {
		prompt := worker.Prompt{MaxTokens: 1024}
		prompt.System, prompt.User = consult.ExpandPrompt(question)
		answer, err = client.Complete(ctx, prompt)
	}
	if err != nil && ctx.Err() != nil {
		return nil, fmt.Errorf("the worker model did not expand the query in %v", deadline)
	}
	if x.engine.Health.Report("expanding a query", err); err != nil {
		return nil, errors.New("the worker model failed to expand the query") // the cause names the server's addresses
	}
	queries := consult.Expansions(answer.Text, question)
	x.answers.Add(key, queries)
	return queries, nil
}

// clientFor returns nil if nobody pays for the session's work.
func (x *expander) clientFor(root string) (*worker.Client, error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if !x.refresh() {
		return nil, nil
	}
	if account, paid := x.of(root); paid {
		return x.client(account)
	}
	return nil, nil
}
