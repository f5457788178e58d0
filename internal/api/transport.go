package api

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strconv"
)

// Transport returns a RoundTripper that calls handler in this process, so that a
// client needs no server. Answers stream. Closing a body ends its handler, and
// waits for it.
func Transport(handler http.Handler) http.RoundTripper { return transport{handler} }

type transport struct{ handler http.Handler }

func (t transport) RoundTrip(req *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancel(req.Context())
	inner := req.Clone(ctx)
	if inner.RequestURI = req.URL.RequestURI(); inner.Body == nil {
		inner.Body = http.NoBody
	}
	out, in := io.Pipe()
	w := &pipeWriter{PipeWriter: in, header: http.Header{}, started: make(chan struct{})}
	body := &pipeBody{Reader: out, cancel: cancel, done: make(chan struct{})}
	context.AfterFunc(ctx, func() { in.CloseWithError(ctx.Err()) })
	go func() {
		defer close(body.done)
		defer inner.Body.Close()
		defer func() {
			if cause := recover(); cause != nil {
				w.WriteHeader(http.StatusInternalServerError)
				in.CloseWithError(fmt.Errorf("handler panicked: %v", cause))
			}
		}()
		t.handler.ServeHTTP(w, inner)
		w.WriteHeader(http.StatusOK)
		in.CloseWithError(ctx.Err())
	}()
	if <-w.started; ctx.Err() != nil {
		body.Close()
		return nil, ctx.Err()
	}
	w.response.Body, w.response.Request = body, req
	return w.response, nil
}

type pipeWriter struct {
	*io.PipeWriter
	header   http.Header
	response *http.Response
	started  chan struct{} // closed once response is set
}

func (w *pipeWriter) Header() http.Header { return w.header }

func (w *pipeWriter) WriteHeader(status int) {
	if w.response != nil {
		return
	}
	w.response = &http.Response{
		StatusCode: status, Status: strconv.Itoa(status) + " " + http.StatusText(status),
		Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1, Header: w.header.Clone(), ContentLength: -1,
	}
	close(w.started)
}

func (w *pipeWriter) Write(p []byte) (int, error) {
	w.WriteHeader(http.StatusOK)
	return w.PipeWriter.Write(p)
}

func (w *pipeWriter) Flush() { w.WriteHeader(http.StatusOK) }

type pipeBody struct {
	io.Reader
	cancel context.CancelFunc
	done   chan struct{}
}

func (b *pipeBody) Close() error {
	b.cancel()
	<-b.done
	return nil
}
