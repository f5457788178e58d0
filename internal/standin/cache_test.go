package standin_test

import (
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/lore/lore/internal/standin"
)

// cached returns a conversation with a system prompt of 2,000 tokens, and a way to pass time.
func cached(t *testing.T, form string) (*standin.Provider, *standin.Conversation, func(time.Duration)) {
	var now atomic.Int64
	provider, c := start(t, form, standin.Options{Now: func() time.Time { return time.Unix(0, now.Load()) }})
	c.System = strings.Repeat("word", 2000)
	return provider, c, func(d time.Duration) { now.Add(int64(d)) }
}

func TestExplicitCache(t *testing.T) {
	for _, form := range []string{"anthropic", "openrouter"} {
		t.Run(form, func(t *testing.T) {
			_, c, wait := cached(t, form)
			first := ask(t, c, "one").Usage
			equal(t, "first", first, standin.Usage{CacheWrite: first.Prompt(), Output: first.Output})

			previous := first
			for range 2 {
				wait(4 * time.Minute)
				u := ask(t, c, "more").Usage
				equal(t, "read", u.CacheRead, previous.Prompt())
				equal(t, "uncached", u.Input, 0)
				previous = u
			}
			wait(5 * time.Minute)
			equal(t, "read after expiry", ask(t, c, "late").Usage.CacheRead, 0)

			c.Tools = []string{"bash", "read"}
			equal(t, "read after reordering tools", ask(t, c, "again").Usage.CacheRead, 0)
		})
	}
}

func TestReadingRenewsAnEntry(t *testing.T) {
	_, c, wait := cached(t, "anthropic")
	written := ask(t, c, "one").Usage.CacheWrite
	for range 3 {
		wait(4 * time.Minute)
		c.Rewind(1)
		equal(t, "read", send(t, c).Usage.CacheRead, written)
	}
}

func TestLookback(t *testing.T) {
	for added, found := range map[int]bool{19: true, 20: false} {
		_, c, _ := cached(t, "anthropic")
		written := ask(t, c, "one").Usage.CacheWrite
		for range added - 1 {
			c.User("more")
		}
		equal(t, "the last write is found", send(t, c).Usage.CacheRead == written, found)
	}
}

func TestLookbackFindsOnlyWrites(t *testing.T) {
	_, c, _ := cached(t, "anthropic")
	c.User(strings.Repeat("word", 5000))
	ask(t, c, "one")
	c.Rewind(2)
	if read := ask(t, c, "other").Usage.CacheRead; read < 2000 || read > 2200 {
		t.Errorf("read %d tokens, want only the tools and the system prompt", read)
	}
}

func TestExplicitCacheSettings(t *testing.T) {
	provider, c, wait := cached(t, "anthropic")
	c.User("one")
	usage := func(edits ...edit) standin.Usage {
		post(provider, "/v1/messages", all(edits...)(string(c.Body())))
		verdict(t, provider, "")
		return provider.Last().Usage
	}
	unmarked := drop("tools.1.cache_control", "system.0.cache_control", "messages.0.content.0.cache_control")
	size := usage(unmarked).Input
	equal(t, "without markers", usage(unmarked).InputCost(), float64(size))
	equal(t, "below the model's minimum", usage(put("model", `"claude-haiku-4-5"`)).Input, size)

	automatic := all(unmarked, put("cache_control", longMarker))
	equal(t, "an hour's write", usage(automatic).InputCost(), 2*float64(size))
	wait(59 * time.Minute)
	equal(t, "a read", usage(automatic).InputCost(), 0.1*float64(size))
	equal(t, "with another tool_choice", usage(automatic, put("tool_choice", `{"type":"none"}`)).CacheRead, 0)
	equal(t, "another model's write", usage(put("model", `"claude-opus-5"`)).InputCost(), 1.25*float64(size))
}

func TestAutomaticCache(t *testing.T) {
	for _, form := range []string{"chat", "responses", "lite", "stored"} {
		t.Run(form, func(t *testing.T) {
			_, c, wait := cached(t, form)
			first := ask(t, c, strings.Repeat("word", 1000)).Usage
			equal(t, "first", first.Input, first.Prompt())
			equal(t, "read", ask(t, c, "two").Usage.CacheRead, first.Prompt()/128*128)

			c.Rewind(4)
			equal(t, "read of a shared prefix", ask(t, c, "other").Usage.CacheRead, 2048)
			wait(time.Hour)
			equal(t, "read after expiry", ask(t, c, "late").Usage.CacheRead, 0)

			c.Model = "gpt-5.6"
			equal(t, "a billed write", ask(t, c, "newer").Usage.CacheWrite, 2048)

			c.Rewind(c.Len())
			c.System = "Short."
			ask(t, c, "one")
			equal(t, "read of a short prompt", ask(t, c, "two").Usage.CacheRead, 0)
		})
	}
}

func TestOpenRouterReportsCost(t *testing.T) {
	_, c, _ := cached(t, "openrouter")
	cost := func() float64 { return gjson.GetBytes(ask(t, c, "Hi.").Raw, "usage.cost").Num }
	if first, second := cost(), cost(); second <= 0 || second > first/5 {
		t.Errorf("cost %v and then %v, want a cheap cache read", first, second)
	}
}
