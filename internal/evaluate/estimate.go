package evaluate

import (
	"math"

	"github.com/lore/lore/internal/model/catalog"
)

// An Estimate is what a run is expected to take.
type Estimate struct {
	Model     string `json:"model"`
	Scenarios int    `json:"scenarios"`
	Tokens    int    `json:"conversation_tokens"`
	Questions int    `json:"questions"`
	// Tail and CompactAt are the baselines' sizes, as far as the model's window allows.
	Tail      int     `json:"tail_tokens"`
	CompactAt int     `json:"compact_at_tokens"`
	Summaries int     `json:"summaries"`
	Cost      float64 `json:"estimated_usd"`
	// Cap is the most that the run may spend. It starts at twice Cost, plus the room
	// that the meter needs to allow the largest call.
	Cap float64 `json:"max_cost_usd"`
}

// What an estimate assumes, in tokens.
const (
	usualLorePrompt = 80_000
	usualRecall     = 3000
	usualOverhead   = 500 // instructions, tools and a question
	usualAnswer     = 400
	usualSummary    = 3000
	bytesPerToken   = 5 // of a request, with its JSON
)

// Estimate returns what the run should cost if the provider's cache works and Lore
// searches once for each question. It makes no request.
func (b *Bench) Estimate() Estimate {
	m := b.model
	e := Estimate{Model: m.config.Model, Scenarios: len(b.scenarios), Tail: b.tail, CompactAt: b.compactAt}
	largest := 0
	// calls adds requests that share a prefix and each have some tokens of their own.
	calls := func(n, shared, own, output int) {
		first := catalog.Usage{CacheWrite: shared, Input: own, Output: output}
		later := catalog.Usage{CacheRead: shared, Input: own, Output: output}
		if m.CacheRead == 0 {
			first = catalog.Usage{Input: shared + own, Output: output}
			later = first
		}
		e.Cost += m.Cost(first) + float64(n-1)*m.Cost(later)
		largest = max(largest, shared+own)
	}
	for _, s := range b.scenarios {
		c, n := s.conversation, len(s.questions)
		passes, rest := c.passes(b.compactAt)
		e.Tokens, e.Questions, e.Summaries = e.Tokens+c.tokens(), e.Questions+n, e.Summaries+len(passes)
		for _, pass := range passes {
			calls(1, 0, usualSummary+pass.tokens(), usualSummary)
		}
		calls(n, usualSummary*min(len(passes), 1)+rest.tokens(), usualOverhead, usualAnswer)
		calls(n, c.last(b.tail).tokens(), usualOverhead, usualAnswer)
		calls(2*n, min(c.tokens(), m.fit(usualLorePrompt)), usualOverhead+usualRecall/2, usualAnswer)
		for _, q := range s.questions {
			if len(q.Expect) == 0 {
				calls(3, 0, usualOverhead, usualAnswer)
			}
		}
	}
	e.Cap = math.Ceil(100*(2*e.Cost+m.worstCost(largest*bytesPerToken, summaryTokens))) / 100
	return e
}
