package main

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/lore/lore/internal/standin"
)

// An upstream reads a request without parsing it, and answers with a prepared stream.
type upstream struct {
	mu     sync.Mutex
	stream stream
	body   bytes.Buffer // of the last request
}

// A stream is a reply's events, split where they give the size of the prompt.
type stream []string

var promptSize = regexp.MustCompile(`"(input|prompt)_tokens":\d+`)

// prepare returns the stream in which the strict stand-in gives a reply.
func prepare(ctx context.Context, protocol standin.Protocol, reply standin.Reply) (stream, error) {
	c := standin.Conversation{Protocol: protocol, Stream: true, Tools: tools}
	c.User("Go on.")
	req, err := c.NewRequest(ctx)
	if err != nil {
		return nil, err
	}
	recorder := httptest.NewRecorder()
	standin.New(standin.Options{Script: standin.Sequence(reply)}).ServeHTTP(recorder, req)
	const gap = "\x00"
	return strings.Split(promptSize.ReplaceAllString(recorder.Body.String(), `"${1}_tokens":`+gap), gap), nil
}

func (u *upstream) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.body.Reset()
	size, err := u.body.ReadFrom(r.Body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	const bytesPerToken = 4
	w.Header().Set("Content-Type", "text/event-stream")
	_, _ = io.WriteString(w, strings.Join(u.stream, strconv.FormatInt(size/bytesPerToken, 10)))
}

func (u *upstream) answerWith(s stream) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.stream = s
}

// received returns the last request's body, which the next overwrites.
func (u *upstream) received() []byte {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.body.Bytes()
}
