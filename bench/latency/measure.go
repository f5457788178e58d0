package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/lore/lore/bench/internal/rig"
	"github.com/lore/lore/internal/standin"
)

const (
	// block is how many requests in a row take one route.
	block = 10
	// blockPause keeps what one route does behind a reply out of the next one's time.
	blockPause = 20 * time.Millisecond
	// pinned is in every fact, and so in every request that Lore forwards.
	pinned = "belongs to team"
)

// A load is a size of conversation, and how Lore treats it.
type load struct {
	part, name        string
	size              int // of the body, halfway through a conversation
	blocks            int // in a conversation
	anthropic, openAI string
	settings          string
}

var loads = []load{
	{"small", "50 KB", 50_000, 1, "claude-sonnet-4-5", "gpt-5.1", "{}"},
	{"cut", "1.5 MB, cut", 1_500_000, 6, "claude-sonnet-4-5", "gpt-5.1", "{}"},
	{"whole", "1.5 MB, whole", 1_500_000, 6, "claude-sonnet-4-6", "gpt-5.4", `{"distillation": {"cutAbove": 0}}`},
}

type scenario struct {
	load
	protocol standin.Protocol
	pause    time.Duration
}

// The routes to the upstream.
const (
	direct = iota
	viaBare
	viaLore
	routes
)

// timings holds the time of each request, by route.
type timings [routes][]time.Duration

type result struct {
	first, later    timings
	sent, forwarded []int // the bytes that Lore got and passed on, of later requests
}

// install starts a Lore whose project has some knowledge.
func (b *bench) install(ctx context.Context, settings string) (*rig.Lore, error) {
	lore, err := b.rig.Install(b.direct)
	if err != nil {
		return nil, err
	}
	if err := lore.Configure(settings); err != nil {
		return nil, err
	}
	for i, word := range words {
		if err := lore.Ask(ctx, nil, "remember", fmt.Sprintf("The %s package %s %d, who review every change to it.", word, pinned, i)); err != nil {
			return nil, err
		}
	}
	return lore, lore.Start(ctx)
}

func (b *bench) measure(ctx context.Context, c scenario) (result, error) {
	lore, err := b.install(ctx, c.settings)
	if err != nil {
		return result{}, err
	}
	defer lore.Kill()
	return b.converse(ctx, c, lore)
}

// converse plays conversations until enough requests are timed. Lore joins each one
// midway, so it gets time to record the history after the first request.
func (b *bench) converse(ctx context.Context, c scenario, lore *rig.Lore) (r result, err error) {
	t := trial{bench: b, pause: c.pause, urls: [routes]string{b.direct, b.bareProxy.URL, lore.URL}}
	model := c.openAI
	if c.protocol == standin.Anthropic {
		model = c.anthropic
	}
	for seed := uint64(0); len(r.sent) < b.requests; seed++ {
		a := newAgent(c.protocol, model, lore.Project, seed, c.size-(c.blocks*block/2+1)*roundBytes)
		if _, _, err := t.play(ctx, a, 1, &r.first); err != nil {
			return r, err
		}
		if err := lore.Ask(ctx, nil, "cost"); err != nil {
			return r, err
		}
		for range c.blocks {
			sent, forwarded, err := t.play(ctx, a, block, &r.later)
			if err != nil {
				return r, err
			}
			r.sent, r.forwarded = append(r.sent, sent...), append(r.forwarded, forwarded...)
		}
	}
	return r, nil
}

// A trial sends the same requests along every route.
type trial struct {
	*bench
	urls  [routes]string
	pause time.Duration
}

// play times an agent's next n requests along each route in turn, starting with
// another each time. It returns their sizes before and after Lore.
func (t trial) play(ctx context.Context, a *agent, n int, times *timings) (sent, forwarded []int, err error) {
	calls := make([]call, n)
	for i := range calls {
		if calls[i], err = a.next(ctx); err != nil {
			return nil, nil, err
		}
	}
	start := len(times[direct]) / n
	for i := range routes {
		route := (start + i) % routes
		time.Sleep(blockPause)
		for _, c := range calls {
			time.Sleep(t.pause)
			t.upstream.answerWith(c.stream)
			took, err := post(ctx, t.urls[route], c)
			if err != nil {
				return nil, nil, err
			}
			if times[route] = append(times[route], took); route == viaLore {
				sent, forwarded = append(sent, len(c.body)), append(forwarded, len(t.upstream.received()))
			}
		}
		if route == viaLore && !bytes.Contains(t.upstream.received(), []byte(pinned)) {
			return nil, nil, errors.New("no knowledge was added to the request")
		}
	}
	return sent, forwarded, nil
}

// post returns the time from sending a request to the last byte of its reply.
func post(ctx context.Context, url string, c call) (time.Duration, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, url+c.path, bytes.NewReader(c.body))
	if err != nil {
		return 0, err
	}
	req.Header = c.header
	began := time.Now()
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return 0, err
	}
	defer resp.Body.Close()
	if _, err = io.Copy(io.Discard, resp.Body); err == nil && resp.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s answered %s", url, resp.Status)
	}
	return time.Since(began), err
}
