package worker_test

import (
	"context"
	"errors"
	"math"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/google/go-cmp/cmp"

	"github.com/lore/lore/internal/model/catalog"
	"github.com/lore/lore/internal/model/worker"
	"github.com/lore/lore/internal/standin"
)

const (
	claude = "anthropic/claude-haiku-4-5"
	gpt    = "openai/gpt-6-luna"
	secret = "a-secret-key"
)

var hello = worker.Prompt{System: "Be brief.", User: "Hello.", MaxTokens: 100}

// purse keeps one endless day in memory.
type purse struct {
	mu      sync.Mutex
	costs   []float64
	settled map[string]bool
}

func (p *purse) Reserve(_ context.Context, _ string, estimate, budget float64, maxCalls int) (string, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.total()+estimate > budget || len(p.costs) >= maxCalls {
		return "", worker.ErrCap
	}
	p.costs = append(p.costs, estimate)
	return strconv.Itoa(len(p.costs) - 1), nil
}

func (p *purse) Settle(ctx context.Context, id string, _ catalog.Usage, cost float64) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	i, err := strconv.Atoi(id)
	if err = errors.Join(err, ctx.Err()); err == nil {
		p.costs[i], p.settled[id] = cost, true
	}
	return err
}

func (p *purse) total() (sum float64) {
	for _, cost := range p.costs {
		sum += cost
	}
	return sum
}

// world joins a client to a stand-in provider without a socket, so that time can be fake.
type world struct {
	*testing.T
	*worker.Client
	config   worker.Config
	provider *standin.Provider
	purse    *purse
	// intercept may answer in the provider's place, or fail the request.
	intercept func(http.ResponseWriter, *http.Request) (handled bool, err error)
}

func (w *world) RoundTrip(r *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	if w.intercept != nil {
		if handled, err := w.intercept(recorder, r); err != nil {
			return nil, err
		} else if handled {
			return recorder.Result(), nil
		}
	}
	w.provider.ServeHTTP(recorder, r)
	if err := r.Context().Err(); err != nil {
		return nil, err
	}
	return recorder.Result(), nil
}

// run runs a subtest on a fake clock.
func run(t *testing.T, name, model string, test func(*world)) {
	t.Run(name, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			w := &world{T: t, provider: standin.New(standin.Options{Window: 1000}), purse: &purse{settled: map[string]bool{}}}
			w.config = worker.Config{Model: model, APIKey: secret, Upstream: "http://127.0.0.1/v1", DailyBudget: 1, HTTP: &http.Client{Transport: w}}
			w.restart()
			test(w)
		})
	})
}

func runBoth(t *testing.T, test func(*world)) {
	run(t, "anthropic", claude, test)
	run(t, "openai", gpt, test)
}

// restart replaces the client with one made from w.config. The purse lasts.
func (w *world) restart() {
	w.Helper()
	var err error
	if w.Client, err = worker.New(w.config, w.purse); err != nil {
		w.Fatal(err)
	}
}

func (w *world) always(reply standin.Reply) {
	w.provider.SetScript(func(*standin.Request) standin.Reply { return reply })
}

func (w *world) ask() error {
	_, err := w.Complete(w.Context(), hello)
	return err
}

func (w *world) sent() int { return len(w.provider.Requests()) }

func (w *world) equal(what string, got, want any) {
	w.Helper()
	near := cmp.Comparer(func(a, b float64) bool { return math.Abs(a-b) < 1e-12 })
	if diff := cmp.Diff(want, got, near); diff != "" {
		w.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func (w *world) is(err, want error) {
	w.Helper()
	if !errors.Is(err, want) {
		w.Fatalf("got error %v, want %v", err, want)
	}
}

func failure(status int, message string, header ...string) standin.Reply {
	r := standin.Reply{Status: status, Header: http.Header{}, Body: `{"error":{"message":"` + message + `"}}`}
	for i := 0; i < len(header); i += 2 {
		r.Header.Set(header[i], header[i+1])
	}
	return r
}
