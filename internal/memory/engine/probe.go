package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/recall"
	"github.com/lore/lore/internal/memory/redact"
	"github.com/lore/lore/internal/model/embed"
	"github.com/lore/lore/internal/model/encoder"
)

const (
	// Embedding and probing are the subjects of the model's failures.
	Embedding = "embedding"
	probing   = "embedding a question"
	// rest is how long questions go without an embedder that failed.
	rest = 10 * time.Second
	// maxProbed is how much of a question is embedded, in bytes.
	maxProbed = 600
)

// probe returns the vector of a question to a project. An endpoint may serve another model
// under the old name. If that shows, all is embedded again.
func (e *Engine) probe(ctx context.Context, project string, spec embed.Spec, question string) (*memory.Probe, error) {
	p, err := e.vectorOf(ctx, spec, question)
	if err != nil || spec.URL == "" {
		return p, err
	}
	width, err := e.Store.VectorWidth(ctx, project, p.Model)
	if err != nil || width == 0 || width == len(p.Vector) {
		return p, nil //nolint:nilerr // the search meets the same failure
	}
	e.senses.probes.Purge() // this one may be the older
	e.senses.embedder.close()
	if p, err = e.vectorOf(ctx, spec, question); err != nil || width == len(p.Vector) {
		return p, err
	}
	e.Health.Report(Embedding, e.dropVectors(ctx))
	return nil, errors.New("the endpoint serves another model now, so all is being embedded again")
}

// vectorOf embeds a question, within the deadline of the settings. The work goes on past that,
// so that a model that is slow to start serves the next question.
func (e *Engine) vectorOf(ctx context.Context, spec embed.Spec, question string) (*memory.Probe, error) {
	s, question := e.senses, redact.Text(question) // before it is cut, which could hide what a secret is
	key := [2]string{spec.ID() + spec.QueryPrefix, question[:memory.CharStart(question, maxProbed)]}
	if p, ok := s.probes.Get(key); ok {
		return p, nil
	}
	s.mu.Lock()
	resting := time.Now().Before(s.resting)
	s.mu.Unlock()
	if resting {
		return nil, errors.New("the embedding model is failing")
	}
	settings, _ := e.Settings.For("")
	deadline := time.Duration(settings.Search.EmbedMs) * time.Millisecond
	ctx, cancel := context.WithTimeout(ctx, deadline)
	defer cancel()
	late := fmt.Errorf("the embedding model took more than %v", deadline)
	select {
	case s.probing <- struct{}{}:
	case <-ctx.Done():
		return nil, late
	}
	done := make(chan *memory.Probe, 1)
	go func() {
		defer func() { <-s.probing }()
		done <- e.embedQuestion(spec, key)
	}()
	select {
	case p := <-done:
		if p == nil {
			return nil, errors.New("the embedding model is failing") // the cause names the server's files and addresses
		}
		return p, nil
	case <-ctx.Done():
		return nil, late
	}
}

// tryProbe is probe for work that words can do alone. It returns nil if there is no vector to be had.
func (e *Engine) tryProbe(ctx context.Context, project, dir, question string) (p *memory.Probe) {
	if spec, absence := e.embedderFor(dir); absence == "" && !blank(question) {
		p, _ = e.probe(ctx, project, spec, question) // it reports the model's failures
	}
	return p
}

func (e *Engine) embedQuestion(spec embed.Spec, key [2]string) (p *memory.Probe) {
	ctx, cancel := context.WithTimeout(e.backlog.ctx, time.Minute)
	defer cancel()
	s := e.senses
	err := guarded(func() error {
		embedder, err := s.open(spec)
		if err != nil {
			return err
		}
		floor, err := embedder.Floor(ctx)
		if err != nil {
			return err
		}
		vector, err := embedder.Query(ctx, key[1])
		if err == nil {
			p = &memory.Probe{Model: spec.ID(), Vector: memory.Quantise(vector), Floor: floor}
			s.probes.Add(key, p)
		}
		return err
	})
	if errors.Is(err, embed.ErrRefused) {
		return nil // the question's fault
	}
	if e.Health.Report(probing, err); err != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.resting = time.Now().Add(rest)
	}
	return p
}

// reranked is how many results the reranker judges, unless more are asked for.
const reranked = 25

// reranks reports whether results in a folder are reranked.
func (e *Engine) reranks(dir string) bool {
	settings, _ := e.Settings.For(dir)
	if !settings.Search.Rerank {
		return false
	}
	_, whole := embed.Size(e.senses.env.ModelsDir, cmp.Or(settings.Search.Reranker, embed.DefaultReranker))
	return whole
}

// rerank orders the first results anew, as many as it gets to within the deadline of the settings.
func (e *Engine) rerank(ctx context.Context, question string, results []recall.Result) error {
	settings, _ := e.Settings.For("")
	s, name, deadline := e.senses, settings.Search.Reranker, time.Duration(settings.Search.RerankMs)*time.Millisecond
	ctx, cancel := context.WithTimeout(ctx, deadline)
	defer cancel()
	select {
	case s.judging <- struct{}{}:
		defer func() { <-s.judging }()
	case <-ctx.Done():
		return errors.New("the reranker is busy")
	}
	model, err := s.reranker.get(name, func() (*encoder.Model, error) { return embed.OpenReranker(s.env.ModelsDir, name) })
	judged := 0
	if err == nil {
		judged, err = recall.Rerank(results[:min(len(results), reranked)], func(passage string) (float64, error) {
			logit, err := model.Score(ctx, question[:memory.CharStart(question, maxProbed/2)], passage)
			return float64(logit), err
		})
	}
	if err != nil && ctx.Err() != nil {
		return fmt.Errorf("the reranker judged only %d results in %v", judged, deadline)
	}
	if e.Health.Report("reranking", err); err != nil {
		return errors.New("the reranker is failing")
	}
	return nil
}
