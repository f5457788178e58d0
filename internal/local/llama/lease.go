package llama

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/sjson"

	"github.com/lore/lore/internal/local/plan"
)

// URL stands for the API root of whichever model a request is sent to. Only the path
// of a request's URL counts.
const URL = "http://localhost/v1"

// exitTime is how long a broken connection waits for news of the engine's end.
const exitTime = 2 * time.Second

var errReleased = errors.New("the model's lease was released")

// A grant is what a lease needs to know, in this process or another.
type grant struct {
	Facts    Facts
	Endpoint endpoint
	Model    string // a remote server's name for it
	Identity string
	Holds    string
}

// A Lease is the sole use of a model, which stays loaded for as long. It is an
// [http.RoundTripper].
type Lease struct {
	Facts

	grant     grant
	ctx       context.Context // ends with the lease, for the reason why
	transport *http.Transport
	caches    caches
	release   func()

	mu           sync.Mutex
	conversation string // that the caller has named
	holds        string // the conversation in the slot, if known
}

// newLease calls giveBack once, when the lease has ended for whatever reason.
func (s *Supervisor) newLease(ctx context.Context, cancel context.CancelCauseFunc, l *layout, g grant, giveBack func(holds string)) *Lease {
	lease := &Lease{
		Facts: g.Facts, grant: g, ctx: ctx, transport: g.Endpoint.transport(), holds: g.Holds,
		caches: caches{dir: cachesDir(s.env), limit: plan.Bytes(l.local.SavedCaches * float64(plan.GB))},
	}
	lease.release = sync.OnceFunc(func() {
		cancel(errReleased)
		lease.mu.Lock()
		defer lease.mu.Unlock()
		giveBack(lease.holds)
	})
	context.AfterFunc(ctx, lease.release)
	return lease
}

// Release gives the model back, and ends any request still in progress. It may be
// called again.
func (l *Lease) Release() { l.release() }

// Client returns a client whose requests all go to the model.
func (l *Lease) Client() *http.Client { return &http.Client{Transport: l} }

// RoundTrip sends a request to the model, without the caller's credentials. For a
// remote server it also sets the body's model. If the lease ends early, the request or
// the reading of its reply fails with the reason: [ErrYielded], [ErrCrashed] or [ErrClosed].
func (l *Lease) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Method == http.MethodPost && !strings.Contains(req.URL.Path, "token") {
		l.mu.Lock()
		l.holds = l.conversation
		l.mu.Unlock()
	}
	return l.send(req)
}

func (l *Lease) send(req *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancelCause(req.Context())
	unhook := context.AfterFunc(l.ctx, func() { cancel(context.Cause(l.ctx)) })
	if l.ctx.Err() != nil {
		cancel(context.Cause(l.ctx))
	}
	r := &reply{lease: l, ctx: ctx, done: func() { unhook(); cancel(nil) }}
	out, err := l.address(req.Clone(ctx))
	if err != nil {
		r.done()
		return nil, err
	}
	resp, err := l.transport.RoundTrip(out)
	if err != nil {
		defer r.done()
		return nil, r.explain(err)
	}
	r.body, resp.Body = resp.Body, r
	return resp, nil
}

func (l *Lease) address(req *http.Request) (_ *http.Request, err error) {
	root, query := l.grant.Endpoint.URL, req.URL.RawQuery
	path, versioned := strings.CutPrefix(req.URL.EscapedPath(), "/v1/")
	if !versioned {
		root, path = strings.TrimSuffix(root, "/v1"), strings.TrimPrefix(path, "/")
	}
	if req.URL, err = url.Parse(root + "/" + path); err != nil {
		return nil, err
	}
	req.URL.RawQuery, req.Host, req.RequestURI = query, "", ""
	if req.Header == nil {
		req.Header = http.Header{}
	}
	for _, name := range []string{"Authorization", "X-Api-Key", "Cookie"} {
		req.Header.Del(name)
	}
	if key := l.grant.Endpoint.Key; key != "" {
		req.Header.Set("Authorization", "Bearer "+key)
	}
	if l.grant.Model == "" || req.Body == nil {
		return req, nil
	}
	body, err := readBody(req)
	if err == nil && bytes.HasPrefix(bytes.TrimSpace(body), []byte("{")) {
		body, err = sjson.SetBytes(body, "model", l.grant.Model)
	}
	return withBody(req, body), err
}

func readBody(req *http.Request) ([]byte, error) {
	if req.Body == nil {
		return nil, nil
	}
	defer req.Body.Close()
	return io.ReadAll(req.Body)
}

func withBody(req *http.Request, body []byte) *http.Request {
	req.Body, req.ContentLength, req.GetBody, req.TransferEncoding = http.NoBody, int64(len(body)), nil, nil
	if len(body) > 0 {
		req.Body = io.NopCloser(bytes.NewReader(body))
	}
	return req
}

// A reply is a body whose errors give the cause.
type reply struct {
	lease *Lease
	ctx   context.Context
	body  io.ReadCloser
	done  func()
}

func (r *reply) Read(p []byte) (int, error) {
	n, err := r.body.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = r.explain(err)
	}
	return n, err
}

func (r *reply) Close() error {
	defer r.done()
	return r.body.Close()
}

func (r *reply) explain(err error) error {
	if !r.lease.Remote {
		select {
		case <-r.ctx.Done():
		case <-time.After(exitTime):
		}
	}
	if r.ctx.Err() != nil {
		return context.Cause(r.ctx)
	}
	if r.lease.Remote {
		return fmt.Errorf("the server of the model %s, at %s: %w", r.lease.Name, r.lease.grant.Endpoint.URL, err)
	}
	return fmt.Errorf("the model %s: %w", r.lease.Name, err)
}
