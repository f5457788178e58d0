package window

import (
	"math"

	"github.com/lore/lore/internal/gateway/transcript"
	"github.com/lore/lore/internal/wire"
)

// Limits are what decides when to cut, and how deep.
type Limits struct {
	// Window is the most tokens that the model takes, or 0 if that is not known.
	Window int
	// Scale is how many of the model's tokens one estimated token is.
	Scale float64
	// Worn is set if the prompt's Health says that the model would do better with less.
	Worn bool

	// Read and Write are the prices of a cached token and of caching one, relative
	// to a plain one. Cold is set if none of the messages are cached anyway.
	Read, Write float64
	Cold        bool

	// These are in estimated tokens.
	Floor        int // messages up to this size are never cut to save money; 0 never does
	Tail         int // what a cut keeps as it is
	Observations int // the most that a cut's observations take
}

// A Reason is why a prompt is cut.
type Reason string

// The reasons.
const (
	Uncut   Reason = ""
	Full    Reason = "cut to fit the window"
	Paying  Reason = "cut to save on later requests"
	Worn    Reason = "cut as the model was repeating itself"
	Expired Reason = "cut while nothing was cached"
)

const (
	// Clients compact from about 90% of the window, and a reply needs room too.
	cutAt = 0.8
	// A cut leaves this much of the window in use, so that the next is far off.
	cutTo = 0.5
	// A worn prompt is cut from here on.
	wornAt = 0.6
	// A cut for money must remove this share of the messages.
	minGain = 0.4
	// In mid-turn a cut also loses the model's thinking, so it waits this much longer.
	midTurnPatience = 1.5
	// A conversation may end right after a cut, which then never pays. This is the
	// most that one may cost, as a share of what going direct has cost so far.
	maxRegret = 0.04
)

func (l Limits) share(of float64) int {
	if l.Window == 0 {
		return math.MaxInt32
	}
	return int(of * float64(l.Window) / l.Scale)
}

func (l Limits) most() int { return l.share(cutAt) }
func (l Limits) goal() int { return l.share(cutTo) }

// Fits reports whether a prompt of the estimated size is within the window.
func (l Limits) Fits(tokens int) bool { return tokens <= l.share(1) }

// Room returns how many estimated tokens can still be added to a prompt.
func (l Limits) Room(tokens int) int { return max(0, l.share(0.95)-tokens) }

// Due returns why a prompt should be cut now, if it should.
//
// Old messages are rented, at the cache's read price on every request, and a cut
// buys them out for one cache write. With no way to know how long a conversation
// will last, the best rule is to buy when the rent paid has reached the price.
func Due(h *transcript.History, p *Plan, prompt Prompt, l Limits) Reason {
	since, _ := h.Find(p.Since)
	if h.Partial() || p.Bare != "" || p.Cut != nil && since == len(h.Messages) {
		return Uncut
	}
	fixed := h.Overhead() - prompt.Edits.Withheld.Tokens + h.Tokens(0, h.Start) + wire.Estimate(p.Pin.Text)
	messages := prompt.Tokens - fixed
	if prompt.Tokens > l.most() {
		// Where the instructions alone nearly fill the window, cutting at every request
		// would gain little and lose the cache each time.
		if fixed > l.goal() && l.Fits(prompt.Tokens+prompt.Tokens/20) {
			return Uncut
		}
		return Full
	}
	if l.Worn && prompt.Tokens > l.share(wornAt) {
		return Worn
	}
	if l.Floor == 0 || messages <= l.Floor {
		return Uncut
	}
	after := remainder(h, p, l)
	switch {
	case float64(messages-after) < minGain*float64(messages):
		return Uncut
	case l.Cold:
		return Expired
	}

	var rent, direct float64
	sent, whole := messages, fixed+h.Tokens(h.Start, len(h.Messages))
	direct = float64(whole) * l.Write
	for i := len(h.Messages) - 1; i >= h.Start; i-- {
		if sent, whole = sent-h.Messages[i].Tokens, whole-h.Messages[i].Tokens; h.Opens(i) {
			direct += float64(whole) * l.Read
			if i >= since {
				rent += float64(max(sent-after, 0)) * l.Read
			}
		}
	}
	price := float64(after) * (l.Write - l.Read)
	regret := price - float64(messages-after)*l.Read
	if h.MidTurn() {
		price *= midTurnPatience
	}
	if rent >= price && regret <= maxRegret*direct {
		return Paying
	}
	return Uncut
}

// remainder guesses how many tokens of the messages a cut would leave.
func remainder(h *transcript.History, p *Plan, l Limits) int {
	s := l.attempts(l.goal())[0]
	tail, raw := divide(h, s, p.tail(h))
	tokens := h.Tokens(h.Start, h.Opening()) + s.budget(h, tail) + h.Tokens(raw, len(h.Messages))
	for i := tail; i < raw; i++ {
		tokens += noted(h, i)
	}
	return tokens
}
