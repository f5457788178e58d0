package standin

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
)

// Conversation plays an agent: it keeps a history, sends all of it with each request, and checks each
// reply strictly. Its fields may change between requests, except Protocol. It is not safe for
// concurrent use.
type Conversation struct {
	URL      string // the base URL, with or without /v1
	Protocol Protocol
	Model    string // if empty, a usual one for the protocol
	System   string
	Header   http.Header // a dummy credential is added unless this holds one, or an empty one
	Stream   bool
	Tools    []string // names
	Thinking bool     // ask for thinking

	Lite   bool           // Responses: send tools and instructions as leading items, as Codex does
	Stored bool           // Responses: send previous_response_id and only what is new
	Extra  map[string]any // members that are added to the body or replace its own; nil removes one
	Client *http.Client   // if nil, http.DefaultClient

	history []step
}

// step is what one call added to the history.
type step struct {
	kind       stepKind
	json       []byte // messages or items, separated by commas; of an Anthropic result, its block
	responseID string
}

type stepKind int

const (
	userStep stepKind = iota
	resultStep
	otherStep
)

// Answer is a reply as the client understood it.
type Answer struct {
	ID       string
	Text     string
	Thinking string
	Calls    []Call
	Stop     string // the stop reason, finish reason or status
	Usage    Usage
	Header   http.Header
	Raw      []byte // the response body
}

// StatusError is a response other than a 200.
type StatusError struct {
	Status int
	Header http.Header
	Body   string
}

func (e *StatusError) Error() string { return fmt.Sprintf("status %d: %s", e.Status, e.Body) }

// StreamError is an error that the provider reported in mid-stream, after a 200.
type StreamError struct {
	Message string
}

func (e *StreamError) Error() string { return "error event: " + e.Message }

// User appends a user message.
func (c *Conversation) User(text string) {
	message := object{"role": "user", "content": text}
	switch c.Protocol {
	case Anthropic:
		message["content"] = []object{{"type": "text", "text": text}}
	case Responses:
		message = inputMessage("user", text)
	}
	c.history = append(c.history, step{kind: userStep, json: encode(message)})
}

// Result appends the result of a tool call. On Anthropic, consecutive results share a message.
func (c *Conversation) Result(callID, text string) {
	var result object
	switch c.Protocol {
	case Anthropic:
		result = object{"type": "tool_result", "tool_use_id": callID, "content": text}
	case Chat:
		result = object{"role": "tool", "tool_call_id": callID, "content": text}
	default:
		result = object{"type": c.callType(callID) + "_output", "call_id": callID, "output": text}
	}
	c.history = append(c.history, step{kind: resultStep, json: encode(result)})
}

// Assistant appends a reply without sending anything, and returns it with the ids of its calls. Its
// thinking is signed as if the history so far had gone straight to a Provider, which takes one pass
// over that history.
func (c *Conversation) Assistant(reply Reply) Answer {
	x := &exchange{Request: Request{Protocol: c.Protocol, Model: c.model(), Header: c.Header}, archive: new(archive)}
	if reply.thinks() && (c.Protocol == Anthropic || x.openRouter()) {
		x.Body = c.Body()
		x.parse() // A history that is refused here is refused again when it is sent.
	}
	x.body = x.body.with("store", false)
	d := dialects[c.Protocol]
	answer, added, err := d.accept(encode(d.reply(x, reply.completed(c.Protocol))))
	if err != nil {
		panic(fmt.Sprintf("standin: %v", err))
	}
	c.history = append(c.history, step{kind: otherStep, json: added})
	return answer
}

// Append appends a message or an item, given as JSON, exactly as it is.
func (c *Conversation) Append(json string) {
	c.history = append(c.history, step{kind: otherStep, json: []byte(json)})
}

// Len returns the number of steps in the history. Each call of User, Result, Assistant or Append is one
// step, and so is each reply that Send accepted.
func (c *Conversation) Len() int { return len(c.history) }

// Rewind drops the last n steps.
func (c *Conversation) Rewind(n int) { c.history = c.history[:len(c.history)-n] }

// Clone returns a conversation that goes on from the same history, independently.
func (c *Conversation) Clone() *Conversation {
	clone := *c
	clone.Header, clone.Tools, clone.Extra = c.Header.Clone(), slices.Clone(c.Tools), maps.Clone(c.Extra)
	clone.history = slices.Clone(c.history)
	return &clone
}

// Ask appends a user message and sends the conversation.
func (c *Conversation) Ask(ctx context.Context, text string) (Answer, error) {
	c.User(text)
	return c.Send(ctx)
}

// Send posts the conversation and appends the reply. On an error the history is unchanged. The error
// is a [*StatusError] or a [*StreamError] if the provider reported it.
func (c *Conversation) Send(ctx context.Context) (Answer, error) {
	req, err := c.NewRequest(ctx)
	if err != nil {
		return Answer{}, err
	}
	resp, err := cmp.Or(c.Client, http.DefaultClient).Do(req)
	if err != nil {
		return Answer{}, err
	}
	defer resp.Body.Close()
	raw, err := io.ReadAll(resp.Body)
	if err != nil {
		return Answer{Header: resp.Header, Raw: raw}, fmt.Errorf("read reply: %w", err)
	}
	if resp.StatusCode != http.StatusOK {
		return Answer{}, &StatusError{Status: resp.StatusCode, Header: resp.Header, Body: string(raw)}
	}
	answer, added, err := c.read(resp.Header.Get("Content-Type"), raw)
	answer.Header, answer.Raw = resp.Header, raw
	if err != nil {
		return answer, fmt.Errorf("%s reply: %w", c.Protocol, err)
	}
	c.history = append(c.history, step{kind: otherStep, json: added, responseID: answer.ID})
	return answer, nil
}

// NewRequest returns the request that Send would post.
func (c *Conversation) NewRequest(ctx context.Context) (*http.Request, error) {
	d, ok := dialects[c.Protocol]
	if !ok {
		return nil, fmt.Errorf("unknown protocol %q", c.Protocol)
	}
	url := strings.TrimSuffix(strings.TrimSuffix(c.URL, "/"), "/v1") + "/v1" + d.path
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(c.Body()))
	if err != nil {
		return nil, err
	}
	for name, values := range c.Header {
		req.Header[http.CanonicalHeaderKey(name)] = values
	}
	fallback := func(name, value string) {
		if _, set := req.Header[name]; !set {
			req.Header.Set(name, value)
		}
	}
	fallback("Content-Type", "application/json")
	if c.Protocol != Anthropic {
		fallback("Authorization", "Bearer standin-key")
		return req, nil
	}
	fallback("Anthropic-Version", "2023-06-01")
	if _, set := req.Header["Authorization"]; !set {
		fallback("X-Api-Key", "standin-key")
	}
	return req, nil
}

func (c *Conversation) read(contentType string, raw []byte) (Answer, []byte, error) {
	d, want := dialects[c.Protocol], "application/json"
	if c.Stream {
		want = "text/event-stream"
	}
	if !strings.HasPrefix(contentType, want) {
		return Answer{}, nil, fmt.Errorf("content type is %q, want %s", contentType, want)
	}
	if !c.Stream {
		return d.accept(raw)
	}
	events, err := parseEvents(raw)
	if err != nil {
		return Answer{}, nil, err
	}
	whole, err := d.assemble(events)
	if err != nil {
		return Answer{}, nil, err
	}
	return d.accept(whole)
}
