// Package client is the Go client of Lore's coordination API. It needs only the
// standard library.
//
// Its request and response types are the ones that the server reads and writes,
// and their tags are the source of the OpenAPI document.
package client

import (
	"cmp"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"time"
)

// DefaultBaseURL is where `lore start` listens.
const DefaultBaseURL = "http://127.0.0.1:3207"

// A Client talks to one project of one Lore. It is safe for concurrent use.
type Client struct {
	base    string
	header  http.Header
	http    http.Client
	retries int
	backoff time.Duration
	seq     atomic.Int64
}

// An Option configures a Client.
type Option func(*Client)

// WithKey authenticates with a key from `lore keys create`. A key fixes the
// project, and an agent's key also fixes the agent.
func WithKey(key string) Option {
	if key = strings.TrimSpace(key); key != "" {
		key = "Bearer " + key
	}
	return withHeader("Authorization", key)
}

// WithProject chooses the owner's project, by name or by folder.
func WithProject(project string) Option { return withHeader("X-Lore-Project", project) }

// WithGitRemote chooses the owner's project by its repository, in place of a name.
func WithGitRemote(remote string) Option { return withHeader("X-Lore-Git-Remote", remote) }

// WithAgent makes the owner or an admin key read and write as the named agent,
// with no more than that agent's rights.
func WithAgent(agent string) Option { return withHeader("X-Lore-Agent", agent) }

func withHeader(name, value string) Option {
	return func(c *Client) {
		if c.header.Del(name); value != "" {
			c.header.Set(name, value)
		}
	}
}

// WithHTTPClient sends requests through a copy of h, which follows no redirects.
// A Timeout on h also cuts long polls and streams short; prefer a context.
func WithHTTPClient(h *http.Client) Option { return func(c *Client) { c.http = *h } }

// WithRetries sets how often a request is repeated, and the first wait, which
// then doubles. The default is 3 times from 100 ms; 0 turns retries off.
//
// Reads, packs and writes of events are repeated after a connection error or a
// 503. Any request is repeated after a 429, since it was refused unread.
func WithRetries(n int, backoff time.Duration) Option {
	return func(c *Client) { c.retries, c.backoff = n, max(backoff, 0) }
}

// New returns a client of the Lore at baseURL, which may end in /v1. It makes no
// request: a malformed URL is reported by the first call.
func New(baseURL string, options ...Option) *Client {
	c := &Client{
		base:    strings.TrimSuffix(strings.TrimRight(strings.TrimSpace(baseURL), "/"), "/v1"),
		header:  http.Header{},
		retries: 3,
		backoff: 100 * time.Millisecond,
	}
	for _, option := range options {
		option(c)
	}
	// A redirect would hand the key, and the memory, to whoever it names.
	c.http.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return c
}

// FromEnv returns a client of LORE_BASE_URL, or else of DefaultBaseURL, with the
// key in LORE_API_KEY.
func FromEnv(options ...Option) *Client {
	options = append([]Option{WithKey(os.Getenv("LORE_API_KEY"))}, options...)
	return New(cmp.Or(os.Getenv("LORE_BASE_URL"), DefaultBaseURL), options...)
}

// Seq returns the highest seq of this client's writes, or 0 before the first.
func (c *Client) Seq() int64 { return c.seq.Load() }

func (c *Client) wrote(seq int64) {
	for old := c.seq.Load(); seq > old && !c.seq.CompareAndSwap(old, seq); {
		old = c.seq.Load()
	}
}
