package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"time"

	"github.com/lore/lore/bench/internal/rig"
	"github.com/lore/lore/internal/model/catalog"
	"github.com/lore/lore/internal/standin"
)

// window is the provider's limit for every client but the one that goes direct.
const window = 200_000

// instructions stand for an agent's system prompt, of about 1,000 tokens.
var instructions = strings.Repeat("You are a coding agent. Read files before you edit them, and keep answers short.\n", 50)

// A subject is one transcript in one protocol.
type subject struct {
	rig      *rig.Rig
	name     string
	turns    []turn
	protocol standin.Protocol
	model    catalog.Model
}

// A session is a client and a provider of its own, perhaps with Lore between them.
type session struct {
	subject
	client   *standin.Conversation
	provider *standin.Provider
	server   *httptest.Server
	lore     *rig.Lore

	// latest is the last prompt that was accepted. The provider keeps no text.
	latest atomic.Pointer[standin.Request]
}

// direct returns a session without Lore. A limit of 0 is none.
func (u subject) direct(limit int) *session {
	s := &session{subject: u, provider: standin.New(standin.Options{Window: limit, Discard: true})}
	s.server = httptest.NewServer(s.provider)
	s.client = &standin.Conversation{
		URL: s.server.URL, Protocol: u.protocol, Model: u.model.Name, System: instructions,
		Stream: true, Tools: toolsOf(u.turns), Thinking: true,
		Header: http.Header{"X-Session-Id": {"replay"}}, Client: &http.Client{Timeout: 2 * time.Minute},
	}
	if u.protocol == standin.Anthropic {
		s.client.Extra = map[string]any{"max_tokens": 32_000}
	}
	return s
}

// proxied returns a session through a new Lore.
func (u subject) proxied(ctx context.Context) (s *session, err error) {
	s = u.direct(window)
	if s.lore, err = u.rig.Install(s.server.URL); err == nil {
		s.client.System += "\nCurrent working directory: " + s.lore.Project
		err = s.restart(ctx)
	}
	if err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

// restart kills Lore, if it runs, and starts it on the same database.
func (s *session) restart(ctx context.Context) error {
	if err := s.lore.Start(ctx); err != nil {
		return err
	}
	s.client.URL = s.lore.URL
	return nil
}

func (s *session) close() {
	if s.lore != nil {
		s.lore.Kill()
	}
	s.server.Close()
}

// play sends each turn's request, and has the provider give its reply.
func (s *session) play(ctx context.Context, turns ...turn) error {
	for _, t := range turns {
		s.say(t)
		if err := s.send(ctx, t.reply); err != nil {
			return err
		}
		s.report(t)
	}
	return nil
}

// skip adds turns to the history without a request. Thinking is left out, since no
// provider has signed it.
func (s *session) skip(turns ...turn) {
	for _, t := range turns {
		if s.say(t); !t.aborted() {
			s.client.Assistant(standin.Reply{Text: t.reply.Text, Calls: t.reply.Calls})
		}
		s.report(t)
	}
}

func (s *session) say(t turn) {
	for _, p := range t.said {
		s.client.User(p.text)
	}
}

func (s *session) report(t turn) {
	for i, c := range t.reply.Calls {
		s.client.Result(c.ID, t.results[i].text)
	}
}

// send posts the history, and checks that the client gets the reply.
func (s *session) send(ctx context.Context, reply standin.Reply) error {
	if (turn{reply: reply}).aborted() {
		reply.Interrupt = "Request was aborted"
	}
	s.provider.SetScript(func(r *standin.Request) standin.Reply {
		s.latest.Store(r)
		return reply
	})
	answer, err := s.client.Send(ctx)
	if _, broke := errors.AsType[*standin.StreamError](err); broke && reply.Interrupt != "" {
		return nil
	}
	if err == nil && (answer.Text != reply.Text || len(answer.Calls) != len(reply.Calls)) {
		err = errors.New("the reply reached the client changed")
	}
	if err != nil {
		return fmt.Errorf("request %d: %w", len(s.provider.Requests()), err)
	}
	return nil
}

// A tally is the provider's account of a session.
type tally struct {
	requests, rejected int
	// A prompt that does not extend the last is a cut if it is smaller, and else a break.
	cuts, breaks int
	largest      int // prompt, in tokens
	usage        standin.Usage
	// input and output are in dollars, at the model's list prices.
	input, output float64
}

func (s *session) tally() (t tally) {
	var last *standin.Request
	for _, r := range s.provider.Requests() {
		if t.requests++; r.Rejected != "" {
			t.rejected++
			continue
		}
		switch {
		case last == nil || r.Extends(last):
		case r.Tokens < last.Tokens:
			t.cuts++
		default:
			t.breaks++
		}
		u := catalog.Usage{Input: r.Usage.Input, CacheRead: r.Usage.CacheRead, CacheWrite: r.Usage.CacheWrite}
		input := s.model.Cost(u)
		u.Output = r.Usage.Output
		t.input, t.output = t.input+input, t.output+s.model.Cost(u)-input
		t.usage, t.largest, last = t.usage.Add(r.Usage), max(t.largest, r.Tokens), r
	}
	return t
}

// A ledger is Lore's own account of a session.
type ledger struct {
	Cuts   int     `json:"cuts"`
	Billed float64 `json:"billed_usd"`
	Direct float64 `json:"estimated_direct_usd"`
}

func (s *session) ledger(ctx context.Context) (ledger, error) {
	var cost struct{ Total ledger }
	err := s.lore.Ask(ctx, &cost, "cost")
	return cost.Total, err
}
