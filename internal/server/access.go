package server

import (
	"cmp"
	"context"
	"crypto/subtle"
	"errors"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/lore/lore/internal/gateway"
	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/engine"
)

// forbidden returns why a request may have come from a web page, or "". A page can
// reach a loopback port from its own origin, or by pointing its own name there.
func (s *Server) forbidden(r *http.Request) string {
	host := strings.ToLower((&url.URL{Host: r.Host}).Hostname())
	if s.loopback && host != "localhost" && !net.ParseIP(host).IsLoopback() {
		if settings, _ := s.Engine.Settings.For(""); !slices.Contains(settings.AllowedHosts, host) {
			return "the request's Host is not this machine; add it to allowedHosts if it is meant"
		}
	}
	const crossOrigin = "requests from other sites' pages are not served"
	if origin := r.Header.Get("Origin"); origin != "" {
		if u, err := url.Parse(origin); err != nil || !strings.EqualFold(u.Host, r.Host) {
			return crossOrigin
		}
	}
	if site := r.Header.Get("Sec-Fetch-Site"); site == "cross-site" || site == "same-site" {
		return crossOrigin
	}
	return ""
}

// withoutToken takes /p/TOKEN off the start of a request's path.
func withoutToken(r *http.Request) (_ *http.Request, token string) {
	rest, ok := strings.CutPrefix(r.URL.Path, "/p/")
	if !ok {
		return r, ""
	}
	token, _, _ = strings.Cut(rest, "/")
	u := *r.URL
	u.Path, u.RawPath = rest[len(token):], strings.TrimPrefix(u.RawPath, "/p/"+token)
	r = r.WithContext(r.Context())
	r.URL = &u
	return r, cmp.Or(token, "none")
}

// credential returns the request's key to Lore, if it has one.
func credential(r *http.Request, token string) string {
	secret := cmp.Or(token, strings.TrimSpace(r.Header.Get("X-Lore-Key")))
	if scheme, bearer, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") && strings.HasPrefix(bearer, engine.KeyPrefix) {
		return cmp.Or(secret, bearer)
	}
	return secret
}

func (s *Server) isOwnKey(secret string) bool {
	return subtle.ConstantTimeCompare([]byte(secret), []byte(s.Info.Key)) == 1
}

type denial struct {
	status    int
	code, why string
}

func (s *Server) authenticate(ctx context.Context, secret string) (gateway.Caller, *denial) {
	switch {
	case secret == "" && s.loopback || s.isOwnKey(secret):
		return gateway.Caller{}, nil
	case secret == "":
		return gateway.Caller{}, &denial{http.StatusUnauthorized, "unauthorized", "this address needs a key; start the agent with `lore run`"}
	}
	caller, err := s.keys.caller(ctx, secret)
	switch {
	case errors.Is(err, memory.ErrNotFound):
		return caller, &denial{http.StatusUnauthorized, "unauthorized", "the key is unknown, or the `lore run` that made it has ended"}
	case err != nil:
		return caller, &denial{http.StatusServiceUnavailable, "unavailable", "the key cannot be checked: " + err.Error()}
	}
	return caller, nil
}

// keys checks each request's key in the store, so that a revoked one stops at
// once. While the store cannot be read, the keys that were good stay good.
type keys struct {
	engine *engine.Engine
	good   *lru.Cache[string, gateway.Caller]
}

func newKeys(e *engine.Engine) *keys {
	good, _ := lru.New[string, gateway.Caller](1024) // the size is valid
	return &keys{e, good}
}

func (k *keys) caller(ctx context.Context, secret string) (gateway.Caller, error) {
	ctx = context.WithoutCancel(ctx) // watching it would cost more than the lookup
	caller, known := k.good.Get(secret)
	key, err := k.engine.Store.Key(ctx, secret)
	switch {
	case errors.Is(err, memory.ErrNotFound):
		k.good.Remove(secret)
		return gateway.Caller{}, err
	case known:
		return caller, nil
	case err != nil:
		return caller, err
	}
	project, err := k.engine.Store.Project(ctx, key.ProjectID)
	if err != nil {
		return caller, err
	}
	actor := engine.Place{Project: project, Dir: key.Dir}.As(key.Agent)
	caller = gateway.Caller{Actor: &actor, Upstream: key.Upstream}
	k.engine.KeyUsed(key)
	k.good.Add(secret, caller)
	return caller, nil
}
