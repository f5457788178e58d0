package worker_test

import (
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/lore/lore/internal/model/worker"
)

const jwt = "eyJhbGciOiJub25lIn0.e30.c2ln"

func TestNewExplainsWhatIsWrong(t *testing.T) {
	for _, c := range []struct {
		config worker.Config
		want   string
	}{
		{worker.Config{Model: "gpt-5", APIKey: secret}, "want provider/model"},
		{worker.Config{Model: "ollama/qwen"}, "set an upstream"},
		{worker.Config{Model: gpt}, "no API key"},
		{worker.Config{Model: claude, APIKey: " sk-ant-oat01-" + secret}, "subscription"},
		{worker.Config{Model: gpt, APIKey: jwt}, "subscription"},
		{worker.Config{Model: gpt, APIKey: "lore_sk_" + secret}, "key to Lore"},
		{worker.Config{Model: gpt, APIKey: "Bearer " + secret}, "a space"},
		{worker.Config{Model: gpt, Upstream: "localhost:8080"}, "http or https"},
		{worker.Config{Model: gpt, Upstream: "http://me:" + secret + "@localhost"}, "user name"},
		{worker.Config{Model: gpt, APIKey: secret, DailyBudget: math.NaN()}, "negative"},
	} {
		_, err := worker.New(c.config, &purse{})
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), secret) {
			t.Errorf("got %v, want %q and no secret", err, c.want)
		}
	}
}

func TestPlainKey(t *testing.T) {
	for _, c := range []struct {
		header http.Header
		want   string
	}{
		{http.Header{"X-Api-Key": {"sk-ant-api03-a"}}, "sk-ant-api03-a"},
		{http.Header{"Authorization": {"bearer sk-proj-a"}}, "sk-proj-a"},
		{http.Header{"Authorization": {"Bearer lore_sk_a"}, "X-Api-Key": {"sk-a"}}, "sk-a"},
		{http.Header{}, ""},
		{http.Header{"Authorization": {"Basic YTpi"}}, ""},
		{http.Header{"Authorization": {"Bearer lore_sk_a"}}, ""},
		{http.Header{"Authorization": {"Bearer " + jwt}}, ""},
		{http.Header{"X-Api-Key": {"sk-ant-oat01-a"}}, ""},
		{http.Header{"Authorization": {"Bearer sk-ant-oat01-a"}, "X-Api-Key": {"placeholder"}}, ""},
		{http.Header{"Authorization": {"Bearer opaque"}, "Chatgpt-Account-Id": {"1"}}, ""},
		{http.Header{"Authorization": {"Bearer opaque"}, "Anthropic-Beta": {"a", "b,oauth-2025-04-20"}}, ""},
	} {
		if key, ok := worker.PlainKey(c.header); key != c.want || ok != (c.want != "") {
			t.Errorf("PlainKey(%v) = %q, %v", c.header, key, ok)
		}
	}
}

func TestRedirectsAreNotFollowed(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
	}))
	defer server.Close()
	c, err := worker.New(worker.Config{Model: claude, APIKey: secret, Upstream: server.URL, DailyBudget: 1}, &purse{settled: map[string]bool{}})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := c.Complete(t.Context(), hello); err == nil || !strings.Contains(err.Error(), "redirect") || requests.Load() != 1 {
		t.Errorf("got %v after %d requests", err, requests.Load())
	}
}

func TestErrorsHoldNoKey(t *testing.T) {
	runBoth(t, func(w *world) {
		w.always(failure(401, "Wrong key "+secret+", or sk-proj-ab***yz.\\n"+strings.Repeat("x", 1e4)))
		for _, err := range []error{w.ask(), w.ask(), w.Health()} {
			if text := err.Error(); strings.Contains(text, secret) || strings.Contains(text, "yz") || len(text) > 400 {
				w.Errorf("error %q", text)
			}
		}
	})
}
