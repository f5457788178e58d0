// Package transcript reads a request as a conversation: its hash chain, its
// turns, and who really wrote each piece of it.
package transcript

import (
	"crypto/sha256"
	"slices"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/wire"
)

// A History is the conversation that one request holds.
type History struct {
	*wire.Request
	// Chain has a link for each message: the hash of the conversation up to and
	// including it. Leading instructions do not count, since clients rewrite them.
	Chain []memory.Hash
	// Start is the first message that is not a leading instruction.
	Start int
	// Seed is what the chain starts from: zero, unless the provider holds the
	// conversation's beginning.
	Seed memory.Hash
	// Delegated is set where the user's role is played by a model, as for a sub-agent.
	Delegated bool
}

// New chains a request's messages.
func New(r *wire.Request, delegated bool) *History {
	h := &History{Request: r, Start: r.Leading(), Delegated: delegated}
	var seed memory.Hash
	if id := r.Field("previous_response_id").Str; id != "" {
		seed = StoredLink(id)
	}
	h.ChainFrom(seed)
	return h
}

// ChainFrom chains the messages on from where the provider's part of the
// conversation ends.
func (h *History) ChainFrom(seed memory.Hash) {
	h.Seed, h.Chain = seed, extend(make([]memory.Hash, h.Start, len(h.Messages)), seed, h.Messages[h.Start:])
}

// StoredLink is the link for a response that the provider keeps under an id.
func StoredLink(id string) memory.Hash { return memory.HashOf("response", id) }

func extend(chain []memory.Hash, link memory.Hash, messages []wire.Message) []memory.Hash {
	for _, m := range messages {
		if m.Hash != [16]byte{} {
			var pair [32]byte
			copy(pair[:16], link[:])
			copy(pair[16:], m.Hash[:])
			sum := sha256.Sum256(pair[:])
			link = memory.Hash(sum[:16])
		}
		chain = append(chain, link)
	}
	return chain
}

// Reply returns the history of a reply alone, chained on from h.
func (h *History) Reply(messages []string) *History {
	r := &wire.Request{Protocol: h.Protocol}
	for _, raw := range messages {
		r.Messages = append(r.Messages, wire.NewMessage(h.Protocol, raw))
	}
	return &History{Request: r, Seed: h.Head(), Chain: extend(nil, h.Head(), r.Messages)}
}

// Partial reports whether the provider holds some of the conversation.
func (h *History) Partial() bool { return !h.Seed.IsZero() || h.Field("conversation").Value() != nil }

// Head returns the last link.
func (h *History) Head() memory.Hash { return h.Mark(len(h.Chain)).Link }

// Links returns the seed, if there is one, and the links after it.
func (h *History) Links() []memory.Hash {
	if h.Seed.IsZero() {
		return h.Chain[h.Start:]
	}
	return append([]memory.Hash{h.Seed}, h.Chain[h.Start:]...)
}

// A Mark is a place between messages that can be found again in a later request.
// The zero Mark is nowhere.
type Mark struct {
	Link memory.Hash `json:"link"`
	At   int         `json:"at"` // how many messages came before it; only a hint
}

// Mark marks the place after the first n messages.
func (h *History) Mark(n int) Mark {
	if n <= h.Start {
		return Mark{h.Seed, n}
	}
	return Mark{h.Chain[n-1], n}
}

// Find returns how many messages come before a mark, if the history has it.
func (h *History) Find(m Mark) (n int, ok bool) {
	switch {
	case m.Link.IsZero():
		return 0, false
	case m.Link == h.Seed:
		return h.Start, true
	case m.At > 0 && m.At <= len(h.Chain) && h.Chain[m.At-1] == m.Link:
		return m.At, true
	}
	n = slices.Index(h.Chain, m.Link) + 1
	return n, n > 0
}

// Has reports whether the history passes through a link.
func (h *History) Has(link memory.Hash) bool {
	_, ok := h.Find(Mark{Link: link})
	return ok
}

// Opens reports whether message i starts a reply. Every call before it has had
// its result by then, so a conversation can be cut there.
func (h *History) Opens(i int) bool {
	if h.Messages[i].Role != wire.Assistant {
		return false
	}
	for i--; i >= 0 && h.Messages[i].Role == wire.System; {
		i--
	}
	return i < 0 || h.Messages[i].Role != wire.Assistant
}

// Opening returns where the first reply starts, or the end if there is none.
func (h *History) Opening() int {
	for i := h.Start; i < len(h.Messages); i++ {
		if h.Messages[i].Role == wire.Assistant {
			return i
		}
	}
	return len(h.Messages)
}

// LastReply returns where the last reply starts and ends. Both are Start if there
// is none.
func (h *History) LastReply() (start, end int) {
	for end = len(h.Messages); end > h.Start && h.Messages[end-1].Role != wire.Assistant; {
		end--
	}
	for start = max(end-1, h.Start); start > h.Start && !h.Opens(start); {
		start--
	}
	return start, end
}

// MidTurn reports whether the request brings the results of the last reply's calls.
func (h *History) MidTurn() bool {
	_, end := h.LastReply()
	return slices.ContainsFunc(h.Messages[end:], func(m wire.Message) bool { return m.Results > 0 })
}

// Turn returns where the last turn's first reply starts: the last one that does not
// go on from tool results.
func (h *History) Turn() (start int) {
	start, results := len(h.Messages), true
	for i := len(h.Messages) - 1; i >= h.Start; i-- {
		switch m := h.Messages[i]; {
		case m.Results > 0:
			results = true
		case m.Role == wire.Assistant && !results:
			return start
		case h.Opens(i):
			start, results = i, false
		}
	}
	return start
}

// Open reports whether something can be added after the last message: that is not
// the start of a reply for the model to continue.
func (h *History) Open() bool { return h.Messages[len(h.Messages)-1].Role != wire.Assistant }

// Signed reports whether any message from the given one on has signed thinking.
func (h *History) Signed(from int) bool {
	return slices.ContainsFunc(h.Messages[from:], func(m wire.Message) bool { return m.Signed })
}

// Tokens estimates the messages in [from, to).
func (h *History) Tokens(from, to int) (tokens int) {
	for _, m := range h.Messages[from:to] {
		tokens += m.Tokens
	}
	return tokens
}
