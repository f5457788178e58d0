package local

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"runtime/debug"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/lore/lore/internal/local/bridge"
	"github.com/lore/lore/internal/local/llama"
	"github.com/lore/lore/internal/local/route"
	"github.com/lore/lore/internal/wire"
)

func (u *Upstream) newJob(r Request) (j *job, w bridge.Writer, err error) {
	j = &job{Upstream: u, Request: r, began: time.Now()}
	model := gjson.Get(r.Body, "model").Str
	if j.prompt, w, err = bridge.Read(r.Protocol.Name(), r.Body, newID(), cmp.Or(model, Auto)); err != nil {
		return nil, nil, invalid(err)
	}
	j.options = gjson.Get(r.Body, "lore").Raw
	if j.wish, err = readWish(j.options); err != nil {
		return nil, nil, invalid(err)
	}
	j.decide(model)
	return j, w, nil
}

// Respond answers a request as its provider would, errors included. The work ends with
// ctx, or when the response's body is closed.
func (u *Upstream) Respond(ctx context.Context, r Request) *http.Response {
	j, w, err := u.newJob(r)
	if err != nil {
		return failure(r.Protocol, err)
	}
	if gjson.Get(r.Body, "stream").Bool() {
		return j.stream(ctx, w)
	}
	reply, lore, err := j.safely(ctx)
	if err != nil {
		return failure(r.Protocol, err)
	}
	return JSON(http.StatusOK, w.Whole(reply, lore))
}

// contain, when deferred, makes an error of a panic, which may be on a goroutine that
// nothing else guards.
func contain(err *error) {
	if p := recover(); p != nil {
		slog.Error("a request to a local model panicked", "panic", p, "stack", string(debug.Stack()))
		*err = errors.New("the request failed on a fault of Lore's; its log has more")
	}
}

// safely is run with the job's info as JSON.
func (j *job) safely(ctx context.Context) (reply bridge.Reply, lore string, err error) {
	defer contain(&err)
	reply, err = j.run(ctx)
	info, _ := json.Marshal(j.info) // its values cannot fail
	return reply, string(info), err
}

// stream returns once there is something to send, so that a failure before that is an
// error response, which clients and the gateway can act on.
func (j *job) stream(ctx context.Context, w bridge.Writer) *http.Response {
	ctx, cancel := context.WithCancel(ctx)
	body, pipe := io.Pipe()
	context.AfterFunc(ctx, func() { pipe.CloseWithError(context.Cause(ctx)) })
	j.voice = newVoice(w, pipe, j.Pulse, gjson.Get(j.options, "progress").Bool())
	failed := make(chan error, 1)
	go func() {
		defer cancel()
		defer pipe.Close()
		if reply, lore, err := j.safely(ctx); err == nil {
			j.voice.end(reply, lore)
		} else if _, body := errorBody(j.Protocol, err); !j.voice.fail(body) {
			failed <- err
		}
	}()
	select {
	case err := <-failed:
		return failure(j.Protocol, err)
	case <-j.voice.begun:
		header := http.Header{"Content-Type": {"text/event-stream"}, "Cache-Control": {"no-cache"}}
		return &http.Response{StatusCode: http.StatusOK, Header: header, ContentLength: -1, Body: cancelling{body, cancel}}
	}
}

type cancelling struct {
	io.Reader
	cancel context.CancelFunc
}

func (c cancelling) Close() error {
	c.cancel()
	return nil
}

// JSON returns a response with a body.
func JSON(status int, body string) *http.Response {
	header := http.Header{"Content-Type": {"application/json"}}
	return &http.Response{StatusCode: status, Header: header, ContentLength: int64(len(body)), Body: io.NopCloser(strings.NewReader(body))}
}

func failure(protocol wire.Protocol, err error) *http.Response {
	resp := JSON(errorBody(protocol, err))
	if !errors.Is(err, llama.ErrClosed) {
		resp.Header.Set("X-Should-Retry", "false") // Lore has, where that could help
	}
	return resp
}

// Count answers a request for a prompt's size with an estimate, and loads no model.
func (u *Upstream) Count(r Request) *http.Response {
	prompt, _, err := bridge.Read(r.Protocol.Name(), r.Body, "", "")
	if err != nil {
		return failure(r.Protocol, invalid(err))
	}
	return JSON(http.StatusOK, fmt.Sprintf(`{"input_tokens":%d}`, prompt.Tokens()))
}

// SaveRoute takes a conversation of Chat Completions that ends with a reply, and saves
// the model's KV cache of it.
const SaveRoute = "/v1/chat/completions/save"

// Saved is the answer to a request to save a conversation's cache.
type Saved struct {
	Tokens int `json:"tokens"`
	// Reason is why nothing was saved, if nothing was.
	Reason string `json:"reason,omitempty"`
}

// Response returns it as the body of one.
func (s Saved) Response() *http.Response {
	body, _ := json.Marshal(s) // its values cannot fail
	return JSON(http.StatusOK, string(body))
}

// Save stores the KV cache of a conversation that ends with a reply, for the model that
// gave it. The file holds the prompt's tokens, so the caller must know that it may be stored.
func (u *Upstream) Save(ctx context.Context, r Request) *http.Response {
	j, _, err := u.newJob(r)
	if err != nil {
		return failure(r.Protocol, err)
	}
	s := step{model: j.model, prompt: j.prompt}
	if specialist, ok := j.specialist(); ok {
		s.model, j.err = specialist, nil
	} else if j.decision.Route == route.ToolOnly {
		return Saved{Reason: "no model has read it"}.Response()
	} else if name, held := u.holders.Get(r.Conversation); held && !j.named {
		s.model, j.err = u.models.Describe(name)
	}
	tokens, err := j.save(ctx, s)
	if errors.Is(err, llama.ErrNotSaved) {
		return Saved{Reason: err.Error()}.Response()
	} else if err != nil {
		return failure(r.Protocol, err)
	}
	return Saved{Tokens: tokens}.Response()
}

func (j *job) save(ctx context.Context, s step) (tokens int, err error) {
	if j.err != nil {
		return 0, j.err
	}
	lease, err := j.acquire(ctx, s)
	if err != nil {
		return 0, err
	}
	defer lease.Release()
	prompt, err := s.sent(lease.Facts)
	if err != nil {
		return 0, err
	}
	lease.Restore(ctx, j.Conversation)
	return lease.Save(ctx, j.Conversation, []byte(prompt.Body()))
}
