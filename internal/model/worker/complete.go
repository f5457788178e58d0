package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lore/lore/internal/model/catalog"
)

const (
	defaultMaxTokens = 4096
	maxPrompt        = 16 << 20 // bytes, several times what any window holds
)

// Prompt is a request for text.
type Prompt struct {
	System  string
	History []Turn // what came before User
	User    string
	// MaxTokens bounds the answer and any thinking before it, which current models do unasked. 0 means 4,096.
	MaxTokens int
	// JSON is set if the answer is to be one object, which a client may then enforce.
	JSON bool
}

// Turn is an earlier question with its answer.
type Turn struct{ User, Assistant string }

// Answer is a model's reply.
type Answer struct {
	Text      string
	Usage     catalog.Usage
	Cost      float64 // in dollars, as the purse has it
	Truncated bool    // stopped at a limit; Text is empty if thinking took it all
}

func (p Prompt) limit() int { return cmp.Or(p.MaxTokens, defaultMaxTokens) }

// size returns the length of the prompt's text in bytes.
func (p Prompt) size() int {
	n := len(p.System) + len(p.User)
	for _, t := range p.History {
		n += len(t.User) + len(t.Assistant)
	}
	return n
}

var errMalformed = fmt.Errorf("%w: a message is blank, or a size is out of range", ErrPrompt)

// malformed reports whether a provider is sure to refuse the prompt.
func (p Prompt) malformed() bool {
	blank := func(s string) bool { return strings.TrimSpace(s) == "" }
	return blank(p.User) || p.MaxTokens < 0 || p.size() > maxPrompt ||
		slices.ContainsFunc(p.History, func(t Turn) bool { return blank(t.User) || blank(t.Assistant) })
}

// Complete returns the model's answer. It makes up to three attempts, each booked in the purse. An
// answer that the model declined to give comes with its cost, and with [ErrPrompt].
func (c *Client) Complete(ctx context.Context, p Prompt) (Answer, error) {
	if p.malformed() {
		return Answer{}, errMalformed
	}
	if err := cmp.Or(ctx.Err(), c.calls.admit()); err != nil {
		return Answer{}, err
	}
	req, estimate := post(c.dialect.path(), c.dialect.body(c.model, p)), c.estimate(p)
	for attempt := 1; ; attempt++ {
		b, err := c.reserve(ctx, estimate)
		if err != nil {
			return Answer{}, err
		}
		answer, err := c.attempt(ctx, req, b)
		delay, retry := retryDelay(err, attempt)
		if !retry {
			c.calls.record(ctx, err)
			return answer, err
		}
		if err := sleep(ctx, delay); err != nil {
			return Answer{}, err
		}
	}
}

func (c *Client) attempt(ctx context.Context, req request, b booking) (Answer, error) {
	body, err := c.link.send(ctx, req)
	if err != nil {
		if unbilled(err) {
			c.refund(ctx, b)
		}
		return Answer{}, err
	}
	r, err := c.dialect.read(c.link, body)
	if err != nil && !errors.Is(err, errDeclined) {
		return Answer{}, err
	}
	return c.charge(ctx, b, r, c.price(c.config.Model), 1), err
}
