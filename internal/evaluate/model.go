package evaluate

import (
	"context"
	_ "embed"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/lore/lore/internal/model/catalog"
	"github.com/lore/lore/internal/model/worker"
	"github.com/lore/lore/internal/wire"
)

// answerTokens bounds an answer or a verdict, with any thinking before it.
const answerTokens = 4096

//go:embed prompts/agent.txt
var agentPrompt string

// A model is the one under test. Every call to it is the worker client's, with its
// credentials, retries and errors.
type model struct {
	dialect
	catalog.Model
	config worker.Config
}

type transport func(*http.Request) (*http.Response, error)

func (t transport) RoundTrip(r *http.Request) (*http.Response, error) { return t(r) }

func (m model) complete(ctx context.Context, via http.RoundTripper, p worker.Prompt) (string, Spending, error) {
	config := m.config
	config.HTTP = &http.Client{Transport: via}
	client, err := worker.New(config, openPurse{})
	if err != nil {
		return "", Spending{}, err
	}
	answer, err := client.Complete(ctx, p)
	return strings.TrimSpace(answer.Text), Spending{answer.Usage.Prompt(), answer.Usage.Output, answer.Cost}, err
}

// converse sends messages as an agent would. The worker's prompts know no tools, so
// the messages replace a placeholder on the request's way out.
func (m model) converse(ctx context.Context, via http.RoundTripper, messages []string) (string, Spending, error) {
	return m.complete(ctx, transport(func(r *http.Request) (*http.Response, error) {
		body, err := readBody(r.Body)
		if err != nil {
			return nil, err
		}
		own := wire.Raws(gjson.Get(body, "messages"))
		all := slices.Concat(own[:len(own)-1], messages)
		body = wire.Set(wire.Set(body, "tools", m.tools()), "messages", wire.Array(all...))
		return via.RoundTrip(withBody(r, body))
	}), worker.Prompt{System: agentPrompt, User: "(the conversation)", MaxTokens: answerTokens})
}

// A strategy answers a question about the conversation that it was prepared with.
// No question or answer has any effect on the next.
type strategy func(ctx context.Context, question string) (answer string, spent Spending, err error)

// knowing returns the strategy of sending a conversation before each question.
func (m model) knowing(c conversation, via http.RoundTripper) strategy {
	history := slices.Clip(m.history(c))
	return func(ctx context.Context, question string) (string, Spending, error) {
		return m.converse(ctx, via, append(history, m.Say(question)))
	}
}

func readBody(body io.ReadCloser) (string, error) {
	defer body.Close()
	var text strings.Builder
	_, err := io.Copy(&text, body)
	return text.String(), err
}

func withBody(r *http.Request, body string) *http.Request {
	r = r.Clone(r.Context())
	r.Body, r.GetBody, r.ContentLength = io.NopCloser(strings.NewReader(body)), nil, int64(len(body))
	return r
}

// openPurse allows every call. The meter keeps the cap, since it also sees the calls
// that the gateway adds.
type openPurse struct{}

func (openPurse) Reserve(context.Context, string, float64, float64, int) (string, error) {
	return "", nil
}

func (openPurse) Settle(context.Context, string, catalog.Usage, float64) error { return nil }
