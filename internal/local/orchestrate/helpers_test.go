package orchestrate

import (
	"context"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/lore/lore/internal/local/registry"
)

// scripted are models that say what a test wants. The small one is best at extraction.
type scripted struct {
	script func(context.Context, Call) (Reply, error)

	mu      sync.Mutex
	calls   []Call
	notes   []string
	running int
}

func orchestrator(script func(context.Context, Call) (Reply, error)) (*Orchestrator, *scripted) {
	models := &scripted{script: script}
	return &Orchestrator{Models: models, Primary: "big"}, models
}

func saying(text string) func(context.Context, Call) (Reply, error) {
	return func(context.Context, Call) (Reply, error) { return Reply{Text: text}, nil }
}

func (s *scripted) Ask(ctx context.Context, c Call) (Reply, error) {
	s.mu.Lock()
	s.calls, s.running = append(s.calls, c), s.running+1
	s.mu.Unlock()
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.running--
	}()
	return s.script(ctx, c)
}

func (s *scripted) Best(task registry.Task) string {
	if task == registry.Extraction {
		return "small"
	}
	return "big"
}

func (s *scripted) Progress(note string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.notes = append(s.notes, note)
}

// asked lists the calls so far, sorted, as MODEL:PART.
func (s *scripted) asked() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var all []string
	for _, c := range s.calls {
		all = append(all, c.Model+":"+partOf(c))
	}
	slices.Sort(all)
	return strings.Join(all, " ")
}

func partOf(c Call) string { return c.Text[strings.LastIndex(c.Text, " ")+1:] }

func sum(do string, needs ...int) Step  { return Step{do, registry.Math, needs} }
func find(do string, needs ...int) Step { return Step{do, registry.Extraction, needs} }
func code(do string, needs ...int) Step { return Step{do, registry.Code, needs} }

func planOf(t *testing.T, steps ...Step) Plan {
	t.Helper()
	p, err := NewPlan(steps)
	must(t, err)
	return p
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

func fails(t *testing.T, err error, cause string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), cause) {
		t.Errorf("the error is %v, want one with %q", err, cause)
	}
}
