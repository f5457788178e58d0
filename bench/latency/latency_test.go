package main

import (
	"net/http/httptest"
	"testing"

	"github.com/lore/lore/bench/internal/rig"
	"github.com/lore/lore/internal/standin"
)

func TestPercentile(t *testing.T) {
	values := []int{5, 1, 4, 2, 3}
	if mid, top := median(values), rig.Percentile(values, 99); mid != 3 || top != 5 {
		t.Errorf("the median is %d and the p99 %d, want 3 and 5", mid, top)
	}
}

func TestAgentGrowsAValidConversation(t *testing.T) {
	for _, protocol := range standin.Protocols {
		provider := standin.New(standin.Options{})
		server := httptest.NewServer(provider)
		defer server.Close()
		const size = 30_000
		a := newAgent(protocol, "", "/src/shop", 1, size)
		if got := len(a.Body()); got < size || got > size+2*roundBytes {
			t.Errorf("%s: the first body has %d bytes, want about %d", protocol, got, size)
		}
		for i := range roundsPerTurn {
			last := provider.Last()
			c, err := a.next(t.Context())
			if err == nil {
				_, err = post(t.Context(), server.URL, c)
			}
			if err != nil || last != nil && !provider.Last().Extends(last) {
				t.Fatalf("%s: request %d was refused or does not extend the last: %v %v", protocol, i, err, provider.Rejections())
			}
		}
	}
}

func TestUpstreamStreamsTheReplyWithTheRequestsSize(t *testing.T) {
	for _, protocol := range standin.Protocols {
		s, err := prepare(t.Context(), protocol, standin.Reply{Text: "Hello."})
		if err != nil {
			t.Fatal(err)
		}
		server := httptest.NewServer(&upstream{stream: s})
		defer server.Close()
		a := newAgent(protocol, "", "/src/shop", 1, 10_000)
		a.URL = server.URL
		want := len(a.Body()) / 4
		if answer, err := a.Send(t.Context()); err != nil || answer.Text != "Hello." || answer.Usage.Prompt() != want {
			t.Errorf("%s: error %v, text %q, usage %+v; want a prompt of %d", protocol, err, answer.Text, answer.Usage, want)
		}
	}
}
