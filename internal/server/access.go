package server

import (
	"cmp"
	"context"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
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

type tokenKey struct{}

// withoutToken moves /p/TOKEN from the start of a request's path into its context.
func withoutToken(r *http.Request) *http.Request {
	rest, ok := strings.CutPrefix(r.URL.Path, "/p/")
	if !ok {
		return r
	}
	token, _, _ := strings.Cut(rest, "/")
	u := *r.URL
	u.Path, u.RawPath = rest[len(token):], strings.TrimPrefix(u.RawPath, "/p/"+token)
	r = r.WithContext(context.WithValue(r.Context(), tokenKey{}, cmp.Or(token, "none")))
	r.URL = &u
	return r
}
