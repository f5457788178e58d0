package evaluate

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/lore/lore/internal/model/worker"
)

const (
	// TailTokens is how much of a conversation the tail keeps.
	TailTokens = 80_000
	// CompactTokens is the usual size at which a client compacts.
	CompactTokens = 167_000
	// summaryTokens bounds a summary, with any thinking before it.
	summaryTokens = 8192
)

//go:embed prompts/summary.txt
var summaryPrompt string

// fit lowers a size to what the model's window takes, allowing for estimates that
// run low and for the reply.
func (m model) fit(tokens int) int {
	if m.Window == 0 {
		return tokens
	}
	return min(tokens, m.Window*7/10)
}

func (c conversation) tail(tokens int) conversation {
	if tail := c.last(tokens); len(tail) < len(c) {
		return tail.after("(Earlier messages were dropped.)")
	}
	return c
}

// passes divides a conversation as a client does that compacts whenever its history
// would pass a threshold, keeping the latest eighth of that as it is. It returns what
// each pass adds to the summary, and what is left.
func (c conversation) passes(threshold int) (passes []conversation, rest conversation) {
	start, size := 0, 0
	for i, r := range c {
		if size += r.tokens(); size <= threshold || i == start {
			continue
		}
		end := i + 1 - len(c[start+1:i+1].last(threshold/8))
		passes, start = append(passes, c[start:end]), end
		size = min(summaryTokens, threshold/4) + c[start:i+1].tokens()
	}
	return passes, c[start:]
}

// compact returns what is left of a conversation after every pass, each of which
// summarises the last summary and what followed it.
func (m model) compact(ctx context.Context, via http.RoundTripper, c conversation, threshold int) (conversation, Spending, error) {
	passes, rest := c.passes(threshold)
	var summary string
	var total Spending
	for i, pass := range passes {
		var history strings.Builder
		for _, r := range pass.after(summary) {
			history.WriteString(r.String())
		}
		prompt := "<conversation>\n" + history.String() + "</conversation>\n\n" + summaryPrompt
		text, spent, err := m.complete(ctx, via, worker.Prompt{User: prompt, MaxTokens: summaryTokens})
		if total.add(spent); err == nil && text == "" {
			err = errors.New("the model wrote nothing")
		}
		if err != nil {
			return nil, total, fmt.Errorf("summary %d of %d: %w", i+1, len(passes), err)
		}
		summary = "A summary of the conversation so far:\n\n" + text
	}
	return rest.after(summary), total, nil
}
