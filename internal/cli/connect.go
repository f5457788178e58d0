package cli

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/lore/lore/client"
	"github.com/lore/lore/internal/api"
	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/engine"
	"github.com/lore/lore/internal/server"
	"github.com/lore/lore/internal/source/lorefile"
)

// connect returns a client of the memory that the command works on: the server at
// LORE_BASE_URL, or else the local database, as its owner. It acts as --agent if
// the command has that flag.
func (a *app) connect(ctx context.Context) (_ *client.Client, err error) {
	if a.remote() {
		return a.dial(ctx)
	}
	if a.engine, err = engine.Open(ctx, a.env); err != nil {
		return nil, err
	}
	a.engine.Tended = len(server.Running(a.env)) > 0
	place, err := a.place(ctx)
	if err != nil {
		return nil, err
	}
	a.owner, a.files = place.As(engine.Owner), lorefile.NewSyncer(a.engine)
	routes := api.New(api.Options{Engine: a.engine, Version: Version(), Caller: a.caller, Candid: true})
	transport := inProcess{a, api.Transport(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if routes.ServeHTTP(w, r); changesFacts(r) {
			a.settle(context.WithoutCancel(r.Context()))
		}
	}))}
	return client.New(client.DefaultBaseURL, client.WithHTTPClient(&http.Client{Transport: transport}), client.WithAgent(a.agent), client.WithRetries(0, 0)), nil
}

// connectCurrent is connect for a command that reads what derives from the log and
// from the project's file.
func (a *app) connectCurrent(ctx context.Context) (*client.Client, error) {
	c, err := a.connect(ctx)
	if err == nil && !a.remote() {
		a.refresh(ctx)
	}
	return c, err
}

func (a *app) refresh(ctx context.Context) {
	if a.catchUp(ctx) && a.files.Stale(a.owner.Place) {
		if err := a.files.Sync(ctx, a.owner.Place); err != nil {
			a.warnf("%v", err)
		}
	}
}

func (a *app) caller(r *http.Request) (engine.Actor, error) {
	return a.engine.Named(r.Context(), a.owner, cmp.Or(r.Header.Get("X-Lore-Agent"), engine.Owner))
}

func changesFacts(r *http.Request) bool {
	return r.Method != http.MethodGet && slices.ContainsFunc([]string{"/v1/events", "/v1/memories", "/v1/conflicts", "/v1/state"},
		func(prefix string) bool { return strings.HasPrefix(r.URL.Path, prefix) })
}

// settle does what a server would do after a write, since there may be none. The
// write is on disk already, so what fails here is a warning.
func (a *app) settle(ctx context.Context) {
	if err := cmp.Or(a.engine.Extract(ctx), a.engine.Index(ctx)); err != nil {
		a.warnf("it is stored, but not yet extracted: %v", err)
	}
	if err := a.files.SyncProject(ctx, a.owner.Place); err != nil {
		a.warnf("it is stored, but not written to the project's file: %v", err)
	}
}

// catchUp brings the local memory up to date with the servers and the log, and reports
// whether it could. What fails is a warning: what is stored can still be read.
func (a *app) catchUp(ctx context.Context) bool {
	for _, s := range server.Running(a.env) {
		if _, err := s.Flush(ctx); err != nil {
			a.warnf("%v", err)
		}
	}
	a.warnOfNewProject(ctx)
	curate := func(ctx context.Context) error { return a.engine.Curate(ctx, true) }
	for _, work := range []func(context.Context) error{a.engine.Extract, curate, a.engine.Index, a.engine.Distill} {
		if err := work(ctx); err != nil {
			a.warnf("the latest messages may be missing: %v", err)
			return false
		}
	}
	return true
}

// inProcess answers requests in this process, apart from those that touch hot keys, which
// live in a server's memory unless Valkey or Postgres holds them, and searches, which a
// server has its indexes ready for.
type inProcess struct {
	*app
	routes http.RoundTripper
}

func (l inProcess) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL.Path == "/v1/recall" && l.engine.Tended {
		for _, s := range server.Running(l.env) {
			if response, err := l.forward(r, s, cmp.Or(l.owner.Dir, nameOf(l.owner.Place))); err == nil {
				return response, nil
			}
		}
	}
	clears := r.URL.Path == "/v1/data/clear"
	if !clears && !strings.HasPrefix(r.URL.Path, "/v1/state/"+memory.HotPrefix) {
		return l.routes.RoundTrip(r)
	}
	running := server.Running(l.env)
	switch {
	case len(running) > 0:
		return l.forward(r, running[0], nameOf(l.owner.Place))
	case clears, l.env.ValkeyURL != "", l.env.DatabaseURL != "":
		return l.routes.RoundTrip(r)
	}
	return api.Transport(http.HandlerFunc(noHotLane)).RoundTrip(r)
}

// forward sends a request to a server on this machine, as its owner.
func (l inProcess) forward(r *http.Request, to server.Info, project string) (_ *http.Response, err error) {
	r = r.Clone(r.Context())
	if r.URL, err = url.Parse(to.URL + r.URL.RequestURI()); err != nil {
		return nil, err
	}
	r.Host = ""
	r.Header.Set("X-Lore-Key", to.Key)
	r.Header.Set("X-Lore-Project", project)
	return to.Transport().RoundTrip(r)
}

func noHotLane(w http.ResponseWriter, _ *http.Request) {
	w.WriteHeader(http.StatusServiceUnavailable)
	_ = writeJSON(w, client.Error{Code: string(memory.Unavailable), Message: "hot/ keys live in a server's memory, and none is running; `lore start --bg` starts one"})
}

// nameOf returns what a server on this machine knows a place by.
func nameOf(p engine.Place) string {
	if p.New() {
		return cmp.Or(p.Dir, p.Project.Name)
	}
	return p.Project.ID
}
