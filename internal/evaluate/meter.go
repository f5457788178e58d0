package evaluate

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/lore/lore/internal/model/catalog"
)

// ErrCap means that a run stopped because its next call might have passed the cap.
var ErrCap = errors.New("the next call could have passed the spending cap")

// A meter is the only way to the provider. It books the most that a call can cost
// before sending it, and stops the run if that would pass the cap.
type meter struct {
	model model
	cap   float64
	stop  context.CancelCauseFunc

	mu    sync.Mutex
	spent float64 // a call whose bill is unknown counts at its most
}

func (m *meter) RoundTrip(r *http.Request) (*http.Response, error) {
	request, err := readBody(r.Body)
	if err != nil {
		return nil, err
	}
	output := cmp.Or(gjson.Get(request, "max_tokens").Int(), gjson.Get(request, "max_completion_tokens").Int())
	booked := m.model.worstCost(len(request), int(output))
	if !m.book(booked) {
		m.stop(ErrCap)
		return nil, ErrCap
	}
	r = withBody(r, request)
	r.Header.Set("Accept-Encoding", "identity")
	resp, err := http.DefaultTransport.RoundTrip(r)
	if err != nil {
		if failed, ok := errors.AsType[*net.OpError](err); ok && failed.Op == "dial" {
			m.settle(booked, 0)
		}
		return nil, err
	}
	response, err := readBody(resp.Body)
	if err != nil {
		return nil, err
	}
	reply, _ := m.model.Reply(response)
	switch u := reply.Usage; {
	case u.Prompt() > 0:
		m.settle(booked, cmp.Or(u.Cost, m.model.Cost(catalog.Usage{
			Input: u.Input, CacheRead: u.CacheRead, CacheWrite: u.CacheWrite, LongWrite: u.LongWrite, Output: u.Output,
		})))
	case resp.StatusCode != http.StatusOK && resp.StatusCode != http.StatusGatewayTimeout:
		m.settle(booked, 0)
	}
	resp.Body = io.NopCloser(strings.NewReader(response))
	return resp, nil
}

// worstCost is the price of a request if each of its bytes were a token, none were
// cached, and the reply were as long as allowed.
func (m model) worstCost(bytes, output int) float64 {
	tokens := min(bytes, cmp.Or(m.Window, bytes))
	return max(m.Cost(catalog.Usage{Input: tokens, Output: output}), m.Cost(catalog.Usage{CacheWrite: tokens, Output: output}))
}

func (m *meter) book(dollars float64) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	fits := m.spent+dollars <= m.cap
	if fits {
		m.spent += dollars
	}
	return fits
}

func (m *meter) settle(booked, billed float64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.spent += billed - booked
}

func (m *meter) total() float64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	return max(m.spent, 0)
}
