package main

import (
	"context"
	"strings"

	"github.com/lore/lore/internal/standin"
)

// The clients that Lore is compared with, in tokens.
const (
	compactAt     = 167_000
	summaryTokens = 2_000
	tailTokens    = 80_000
)

// unlimited sends the whole history every time, to a provider with no limit.
func (u subject) unlimited(ctx context.Context, turns []turn) (tally, error) {
	s := u.direct(0)
	defer s.close()
	err := s.play(ctx, turns...)
	return s.tally(), err
}

// compacting asks for a summary when its history nears the window, and goes on from
// that alone. It is the cheapest such client: its summary is small, it keeps no
// tail, and it never has to read a file again.
func (u subject) compacting(ctx context.Context) (tally, error) {
	s := u.direct(window)
	defer s.close()
	summary := strings.Repeat("sum.", summaryTokens)
	for i, t := range u.turns {
		if i > 0 && s.latest.Load().Tokens+size(u.turns[i-1])/bytesPerToken >= compactAt {
			s.client.User("Summarise this conversation.")
			if err := s.send(ctx, standin.Reply{Text: summary}); err != nil {
				return tally{}, err
			}
			s.client.Rewind(s.client.Len())
			s.client.User(summary)
		}
		if err := s.play(ctx, t); err != nil {
			return tally{}, err
		}
	}
	return s.tally(), nil
}

// sliding sends the latest whole turns that fit in its tail, without their thinking.
func (u subject) sliding(ctx context.Context) (tally, error) {
	s := u.direct(window)
	defer s.close()
	s.client.Thinking = false
	for i, t := range u.turns {
		s.client.Rewind(s.client.Len())
		kept := tail(u.turns[:i], tailTokens*bytesPerToken)
		if len(kept) < i {
			s.client.User("Earlier messages were dropped.")
		}
		s.skip(kept...)
		t.reply.Thinking = ""
		if err := s.play(ctx, t); err != nil {
			return tally{}, err
		}
	}
	return s.tally(), nil
}
