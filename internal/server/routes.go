package server

import (
	"context"
	"encoding/json"
	"io"
	"net/http"

	"github.com/lore/lore/internal/gateway"
)

// The routes through which Lore's commands control a server. They need its key.
const (
	statusRoute = "/lore/status"
	flushRoute  = "/lore/flush"
	attachRoute = "/lore/attach"
	keepRoute   = "/lore/keep"
	stopRoute   = "/lore/stop"
)

// stopping is what an attached command reads when the server stops on purpose.
const stopping = "stopping\n"

// Status is what only a running server knows.
type Status struct {
	Problems []string `json:"problems"`
}

func (s *Server) routes() http.Handler {
	control := http.NewServeMux()
	control.HandleFunc("GET "+statusRoute, s.status)
	control.HandleFunc("POST "+flushRoute, func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), flushTime)
		defer cancel()
		s.flush(ctx)
		s.status(w, r)
	})
	control.HandleFunc("GET "+attachRoute, s.attach)
	control.HandleFunc("POST "+keepRoute, func(w http.ResponseWriter, r *http.Request) {
		s.activity.begin() // and never ends
		s.status(w, r)
	})
	control.HandleFunc("POST "+stopRoute, func(http.ResponseWriter, *http.Request) { s.stop() })

	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r, token := withoutToken(r)
		if why := s.forbidden(r); why != "" {
			refuse(w, r, http.StatusForbidden, "forbidden", why)
			return
		}
		if r.URL.Path == "/health" {
			writeJSON(w, http.StatusOK, map[string]string{"status": "ok", "version": s.Info.Version})
			return
		}
		secret := credential(r, token)
		caller, denial := s.authenticate(r.Context(), secret)
		switch _, known := control.Handler(r); {
		case denial != nil:
			refuse(w, r, denial.status, denial.code, denial.why)
		case gateway.Serves(r):
			defer s.activity.begin()()
			s.Gateway.Serve(w, r, caller)
		case known == "":
			refuse(w, r, http.StatusNotFound, "unknown_route", "no such route; base URLs for OpenAI clients end in /v1")
		case !s.isOwnKey(secret):
			refuse(w, r, http.StatusUnauthorized, "unauthorized", "this route is for Lore's own commands")
		default:
			control.ServeHTTP(w, r)
		}
	})
}

func (s *Server) status(w http.ResponseWriter, _ *http.Request) {
	problems := s.Engine.Health.Problems()
	if s.Engine.Stalled() {
		problems = append(problems, "recording: writes are waiting for the database, which is locked or slow")
	}
	for _, p := range s.Engine.Settings.Problems() {
		problems = append(problems, p.String())
	}
	writeJSON(w, http.StatusOK, Status{problems})
}

// attach keeps the server in use for as long as the caller stays connected.
func (s *Server) attach(w http.ResponseWriter, r *http.Request) {
	defer s.activity.begin()()
	_ = http.NewResponseController(w).Flush()
	select {
	case <-r.Context().Done():
	case <-s.stopping.Done():
		_, _ = io.WriteString(w, stopping)
	}
}

// refuse answers in the form that the caller expects errors in.
func refuse(w http.ResponseWriter, r *http.Request, status int, code, text string) {
	if gateway.Serves(r) {
		gateway.Refuse(w, r, status, text)
	} else {
		writeJSON(w, status, map[string]string{"code": code, "message": text})
	}
}

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}
