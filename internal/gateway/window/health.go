package window

import (
	"strings"

	"github.com/lore/lore/internal/gateway/transcript"
	"github.com/lore/lore/internal/wire"
)

// Health is what tells, beside its size, that a prompt has become a burden to a small
// model. Both are shares, from 0 to 1.
type Health struct {
	// Stale is the share of the messages kept as they are that is older than staleTurns.
	Stale float64
	// Repetition is the share of the last reply that it, or one just before, had said already.
	Repetition float64
}

const (
	staleTurns = 10
	// A phrase of this many words counts as repeated if it is in one of so many replies.
	phraseWords, comparedReplies = 4, 4
	// A reply with fewer phrases, such as "Done, and the tests pass", may well recur.
	minPhrases = 10
)

// Worn reports whether a model goes in circles on a prompt that is mostly old.
func (h Health) Worn() bool { return h.Stale >= 0.5 && h.Repetition >= 0.5 }

// Kept returns the first message that the plan's cut, if it has one, has not condensed.
func (p *Plan) Kept(h *transcript.History) int {
	if p.Cut == nil {
		return h.Start
	}
	return p.tail(h)
}

// Health judges a request under the plan.
func (p *Plan) Health(h *transcript.History) Health {
	kept, recent := p.Kept(h), len(h.Messages)
	for turns := 0; recent > kept && turns < staleTurns; {
		if recent--; h.Messages[recent].Role == wire.User && h.Messages[recent].Words {
			turns++
		}
	}
	return Health{float64(h.Tokens(kept, recent)) / float64(max(1, h.Tokens(kept, len(h.Messages)))), repetition(h)}
}

func repetition(h *transcript.History) float64 {
	var replies []string // the latest first
	for i := len(h.Messages) - 1; i >= h.Start && len(replies) < comparedReplies; i-- {
		if m := h.Messages[i]; m.Role == wire.Assistant && m.Words {
			replies = append(replies, wire.Prose(h.Parts(i)))
		}
	}
	seen := map[[phraseWords]string]bool{}
	phrases, repeated := 0, 0
	for i := len(replies) - 1; i >= 0; i-- {
		words := strings.Fields(strings.ToLower(replies[i]))
		for phrases, repeated = 0, 0; phrases+phraseWords <= len(words); phrases++ {
			phrase := [phraseWords]string(words[phrases:])
			if seen[phrase] {
				repeated++
			}
			seen[phrase] = true
		}
	}
	if phrases < minPhrases {
		return 0
	}
	return float64(repeated) / float64(phrases)
}
