package api

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/lore/lore/client"
)

type discard struct {
	header http.Header
	status int
}

func (d *discard) Header() http.Header         { return d.header }
func (d *discard) WriteHeader(status int)      { d.status = status }
func (d *discard) Write(p []byte) (int, error) { return len(p), nil }

func canned[In, Out any](pattern string, out Out) route {
	return on(pattern, http.StatusOK, "", "", func(*call, In) (Out, error) { return out, nil })
}

// BenchmarkOverhead measures what the API adds to the engine's work on the busiest
// routes: routing, reading the body and writing a typical answer.
func BenchmarkOverhead(b *testing.B) {
	const id = "019e25c5-5716-77a0-bcf9-d65f321e5736"
	sources := make([]client.Source, 10)
	for i := range sources {
		sources[i] = client.Source{ID: id, Kind: "semantic", Score: 0.731, Section: "records"}
	}
	pack := client.Pack{Text: strings.Repeat("[1] The payment service retries three times, and then gives up. (coder)\n", 10), Sources: sources}
	a := &api{router: newRouter(append(routes(),
		canned[client.Write]("POST /v1/events", client.Receipt{EventID: id, Seq: 12345, TrustTier: client.Normal}),
		canned[client.StateChange]("PUT /v1/state/{key}", client.State{Key: "hot/n", Value: []byte("42"), Version: time.Now().UnixNano()}),
		canned[client.PackRequest]("POST /v1/pack", pack),
	))}
	for _, test := range []struct{ name, method, path, body string }{
		{"write", http.MethodPost, "/v1/events", `{"agent_id":"coder","run_id":"` + id + `","payload":{"content":"The payment service retries three times."}}`},
		{"swap", http.MethodPut, "/v1/state/hot/n", `{"value":42,"if_version":41}`},
		{"pack", http.MethodPost, "/v1/pack", `{"query":"how do payments retry","min_seq":12345,"token_budget":2000}`},
	} {
		b.Run(test.name, func(b *testing.B) {
			b.ReportAllocs()
			body, w := strings.NewReader(test.body), &discard{header: http.Header{}}
			r := httptest.NewRequest(test.method, test.path, body)
			for b.Loop() {
				body.Seek(0, io.SeekStart)
				if (&call{api: a, ctx: r.Context(), w: w, r: r}).dispatch(); w.status != http.StatusOK {
					b.Fatal(w.status)
				}
			}
		})
	}
}
