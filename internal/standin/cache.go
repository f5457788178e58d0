package standin

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	shortTTL       = 5 * time.Minute
	longTTL        = time.Hour
	maxBreakpoints = 4
	lookback       = 20 // blocks searched from a breakpoint, its own included

	automaticMinimum = 1024
	automaticStep    = 128 // OpenAI reports hits in whole steps
)

// markBreakpoints checks the cache_control markers and gives each marked block its TTL.
func (x *exchange) markBreakpoints() *refusal {
	blocks := x.prompt.blocks
	found, short := 0, false
	mark := func(b *block, control object) *refusal {
		b.ttl = shortTTL
		switch ttl := control.str("ttl"); {
		case control.str("type") != "ephemeral":
			return invalid("%v.cache_control.type: Input should be 'ephemeral'", b.place)
		case b.kind == thinkingBlock:
			return invalid("%v.%s.cache_control: Extra inputs are not permitted", b.place, b.source.str("type"))
		case ttl == "" || ttl == "5m":
			short = true
		case ttl != "1h":
			return invalid("%v.cache_control.ttl: Input should be '5m' or '1h'", b.place)
		case short:
			return invalid("%v.cache_control.ttl: a ttl='1h' cache_control block must not come after a ttl='5m' "+
				"cache_control block. Note that blocks are processed in the following order: `tools`, `system`, `messages`.", b.place)
		default:
			b.ttl = longTTL
		}
		found++
		return nil
	}
	for i := range blocks {
		b := &blocks[i]
		control := b.source.obj("cache_control")
		if control == nil && i == len(blocks)-1 {
			control = x.body.obj("cache_control")
		}
		if control == nil {
			continue
		}
		if refused := mark(b, control); refused != nil {
			return refused
		}
	}
	if found > maxBreakpoints {
		return invalid("A maximum of %d blocks with cache_control may be provided. Found %d.", maxBreakpoints, found)
	}
	return nil
}

// cache holds the prompt prefixes that the provider has seen lately. Its zero value is empty.
type cache struct {
	mu      sync.Mutex
	entries map[shortDigest]cacheEntry
}

type cacheEntry struct {
	used time.Time
	ttl  time.Duration
}

// prefix is the prompt up to and including one block.
type prefix struct {
	key    shortDigest
	tokens int
	ttl    time.Duration
}

// cacheKeys returns each prefix of the prompt. Every model has its own cache, and on Anthropic a change
// of tool_choice or of the thinking mode loses the cached messages.
func (x *exchange) cacheKeys() []prefix {
	prefixes := make([]prefix, len(x.prompt.blocks))
	key, tokens := digestOf(x.Model), 0
	settings := x.Protocol == Anthropic
	for i, b := range x.prompt.blocks {
		if settings && b.section == "messages" {
			thinking := x.body.obj("thinking")
			key = key.then(digestOf(x.body["tool_choice"], thinking["type"], thinking["budget_tokens"]))
			settings = false
		}
		key, tokens = key.then(b.digest), tokens+b.tokens
		prefixes[i] = prefix{key.short(), tokens, b.ttl}
	}
	return prefixes
}

// bill reads and writes the cache for a prompt, and returns its input usage.
func (c *cache) bill(x *exchange) Usage {
	prefixes := x.cacheKeys()
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries == nil {
		c.entries = map[shortDigest]cacheEntry{}
	}
	var u Usage
	if x.Protocol == Anthropic || x.openRouter() {
		u = c.explicit(prefixes, minimumCacheable(x.Model), x.start)
	} else {
		u = c.automatic(prefixes, billsWrites(x.Model), x.start)
	}
	u.Input = x.Tokens - u.CacheRead - u.CacheWrite
	return u
}

// touch reports whether the prefix is cached, and if so renews it.
func (c *cache) touch(p prefix, now time.Time) bool {
	entry, ok := c.entries[p.key]
	if !ok || now.Sub(entry.used) >= entry.ttl {
		delete(c.entries, p.key)
		return false
	}
	c.entries[p.key] = cacheEntry{now, entry.ttl}
	return true
}

// explicit is Anthropic's cache: entries are written only at breakpoints, and found only at a
// breakpoint or shortly before one.
func (c *cache) explicit(prefixes []prefix, minimum int, now time.Time) Usage {
	var u Usage
	for i, p := range prefixes {
		if p.ttl == 0 {
			continue
		}
		for _, earlier := range slices.Backward(prefixes[max(0, i+1-lookback) : i+1]) {
			if c.touch(earlier, now) {
				u.CacheRead = max(u.CacheRead, earlier.tokens)
				break
			}
		}
	}
	for _, p := range prefixes {
		if p.ttl == 0 || p.tokens < minimum || c.touch(p, now) {
			continue
		}
		c.entries[p.key] = cacheEntry{now, p.ttl}
		u.CacheWrite = max(0, p.tokens-u.CacheRead)
		if p.ttl == longTTL {
			u.CacheWrite1h = u.CacheWrite
		}
	}
	return u
}

// automatic is OpenAI's cache: any prefix that is long enough is kept, and the longest one is read.
func (c *cache) automatic(prefixes []prefix, billed bool, now time.Time) Usage {
	ttl := 10 * time.Minute
	if billed {
		ttl = 30 * time.Minute
	}
	var u Usage
	for _, p := range prefixes {
		cached := p.tokens - p.tokens%automaticStep
		switch {
		case p.tokens < automaticMinimum:
		case c.touch(p, now):
			u.CacheRead = cached
		default:
			c.entries[p.key] = cacheEntry{now, ttl}
			if billed {
				u.CacheWrite = cached - u.CacheRead
			}
		}
	}
	return u
}

var minimums = []struct {
	models *regexp.Regexp
	tokens int
}{
	{regexp.MustCompile(`(opus|fable)-5`), 512},
	{regexp.MustCompile(`opus-4[-.]7`), 2048},
	{regexp.MustCompile(`opus-4[-.][56]|haiku-4[-.]5`), 4096},
}

// minimumCacheable returns the size of the shortest prefix that a Claude model caches.
func minimumCacheable(model string) int {
	for _, m := range minimums {
		if m.models.MatchString(model) {
			return m.tokens
		}
	}
	return 1024
}

// billsWrites reports whether an OpenAI model charges for cache writes, as they do from GPT-5.6.
func billsWrites(model string) bool {
	var major, minor int
	_, version, _ := strings.Cut(model, "gpt-")
	if n, _ := fmt.Sscanf(version, "%d.%d", &major, &minor); n == 0 {
		return false
	}
	return major > 5 || major == 5 && minor >= 6
}
