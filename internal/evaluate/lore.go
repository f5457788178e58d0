package evaluate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/lore/lore/internal/config"
	"github.com/lore/lore/internal/memory/store"
	"github.com/lore/lore/internal/server"
)

// A sandbox is a real Lore on a temporary database. Its upstream is a relay, which
// plays the transcript's replies for nothing and passes questions to the provider.
type sandbox struct {
	*server.Server
	model    model
	upstream atomic.Pointer[http.Handler] // what the relay does with the current request
	direct   http.Transport               // uses no proxy
}

// inSandbox calls use with a new sandbox, of which nothing is left afterwards.
func inSandbox(ctx context.Context, m model, settings *config.Settings, use func(*sandbox) error) error {
	dir, err := os.MkdirTemp("", "lore-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	listener, err := net.Listen("tcp", net.JoinHostPort(config.DefaultHost, "0"))
	if err != nil {
		return err
	}
	s := &sandbox{model: m}
	relay := &http.Server{ReadHeaderTimeout: time.Minute, Handler: http.HandlerFunc(s.relay)}
	defer relay.Close()
	go func() { _ = relay.Serve(listener) }() // the gateway reports a relay that is gone

	root := "http://" + listener.Addr().String() + "/v1"
	env := config.Env{
		ListenHost: config.DefaultHost, UpstreamAnthropic: root, UpstreamOpenAI: root,
		DBPath: filepath.Join(dir, "lore.db"), ConfigFile: filepath.Join(dir, "config.json"),
	}
	if err := os.WriteFile(env.ConfigFile, tuning(settings, m.config.Model), 0o600); err != nil {
		return err
	}
	if s.Server, err = server.Listen(ctx, server.Options{Env: env}); err != nil {
		return err
	}
	var serving errgroup.Group
	serving.Go(func() error { return s.Serve(context.WithoutCancel(ctx)) })
	err = use(s)
	s.direct.CloseIdleConnections()
	return errors.Join(err, s.Info.Stop(context.WithoutCancel(ctx)), serving.Wait())
}

// tuning returns a settings file with the user's choices of how memory works, and
// none that would make Lore spend of its own accord.
func tuning(s *config.Settings, model string) []byte {
	prices := map[string]config.Price{}
	for name, price := range s.Prices {
		if strings.EqualFold(name, model) { // the gateway sees the name without its provider
			_, name, _ = strings.Cut(model, "/")
		}
		prices[name] = price
	}
	file, _ := json.Marshal(map[string]any{ // such values cannot fail
		"knowledge": s.Knowledge, "budget": s.Budget, "distillation": s.Distillation, "search": s.Search, "prices": prices,
	})
	return file
}

func (s *sandbox) relay(w http.ResponseWriter, r *http.Request) {
	if handler := s.upstream.Load(); handler != nil {
		(*handler).ServeHTTP(w, r)
	}
}

// A privacy is a value of X-Lore-No-Store.
type privacy string

const (
	recorded   privacy = "false"
	unrecorded privacy = "true"
)

// gateway returns a route through the gateway. upstream is given the URL that a
// request was meant for, and returns what the gateway is to find behind it.
func (s *sandbox) gateway(p privacy, upstream func(*url.URL) http.Handler) transport {
	return func(r *http.Request) (*http.Response, error) {
		s.upstream.Store(new(upstream(r.URL)))
		r = r.Clone(r.Context())
		r.URL, r.Host = &url.URL{Scheme: "http", Host: strings.TrimPrefix(s.Info.URL, "http://"), Path: s.model.route()}, ""
		r.Header.Set("X-Lore-Project", "bench")
		r.Header.Set("X-Lore-Session-ID", "bench")
		r.Header.Set("X-Lore-No-Store", string(p))
		return s.direct.RoundTrip(r)
	}
}

// replay sends a conversation request by request, so that Lore records and cuts it
// as it would have at the time. Of a turn of filler it sends only the first request,
// which is several times faster; the next brings the rest.
func (s *sandbox) replay(ctx context.Context, c conversation) error {
	var messages []string
	for i, r := range c {
		before, reply, after := s.model.messages(r)
		messages = append(messages, before...)
		if !r.filler || r.user != "" || i == len(c)-1 {
			if err := s.play(ctx, messages, reply); err != nil {
				return fmt.Errorf("replay request %d: %w", i+1, err)
			}
		}
		messages = append(append(messages, reply), after...)
	}
	return errors.Join(s.Engine.Extract(ctx), s.Engine.Index(ctx), s.Engine.Distill(ctx))
}

// play sends one request, answers it, and waits until both are stored.
func (s *sandbox) play(ctx context.Context, messages []string, reply string) error {
	via := s.gateway(recorded, func(*url.URL) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			w.Header().Set("Content-Type", "application/json")
			_, _ = io.WriteString(w, s.model.response(reply))
		})
	})
	_, _, err := s.model.converse(ctx, via, s.model.marked(messages))
	<-s.Engine.Settled()
	return err
}

// strategy asks each question as a fork of the replayed conversation. The response
// does not show what hidden recall rounds cost, so the figures are the ledger's.
func (s *sandbox) strategy(c conversation, provider http.RoundTripper) strategy {
	ask := s.model.knowing(c, s.gateway(unrecorded, func(target *url.URL) http.Handler {
		return &httputil.ReverseProxy{
			Transport: provider,
			Rewrite:   func(r *httputil.ProxyRequest) { r.Out.URL, r.Out.Host = target, "" },
			ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
				http.Error(w, err.Error(), http.StatusBadGateway)
			},
		}
	}))
	var before store.Total
	return func(ctx context.Context, question string) (string, Spending, error) {
		answer, _, err := ask(ctx, question)
		if err != nil {
			return "", Spending{}, err
		}
		<-s.Engine.Settled()
		totals, err := s.Engine.Store.Totals(ctx, store.LedgerFilter{}, "")
		if len(totals) == 0 {
			return answer, Spending{}, err
		}
		now := totals[0]
		spent := Spending{now.Prompt() - before.Prompt(), now.Output - before.Output, now.Billed - before.Billed}
		before = now
		return answer, spent, err
	}
}
