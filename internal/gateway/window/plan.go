// Package window plans prompts. It does no I/O.
//
// A Plan is the stored edits that turn a client's conversation into the prompt
// that is sent upstream. That prompt is a pure function of the request and the
// plan, and between resets a plan only grows, so each prompt extends the last.
package window

import (
	"slices"
	"time"

	"github.com/lore/lore/internal/gateway/transcript"
	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/pack"
)

// A Plan refers to the client's text by marks and never holds it.
type Plan struct {
	// Pin is the knowledge that follows the client's instructions.
	Pin Knowledge `json:"pin"`
	// Tool is set if the model is offered recall.
	Tool bool `json:"tool,omitempty"`
	// Shortlist, if not nil, holds back the client's other tools.
	Shortlist *Shortlist `json:"shortlist,omitempty"`
	Deltas    []Delta    `json:"deltas,omitempty"`
	Rounds    []Round    `json:"rounds,omitempty"`
	Cut       *Cut       `json:"cut,omitempty"`

	// Since is the end of the request at which the plan was last reset or cut.
	Since transcript.Mark `json:"since,omitzero"`
	// Unthink strips the thinking before Since, which was bound to another prompt.
	Unthink bool `json:"unthink,omitempty"`
	// Retell is the first reply of a turn that was under way at Since. A provider
	// refuses to go on with such a turn without its thinking, so it is told as text.
	Retell transcript.Mark `json:"retell,omitzero"`

	// Bare, if not empty, is the provider's reason for refusing this run's edited
	// requests. Lore then adds nothing to them.
	Bare string `json:"bare,omitempty"`
	// Days dates the messages, which carry no time of their own.
	Days []Day `json:"days,omitempty"`
}

// Knowledge is a pack, and the revision that it was read at.
type Knowledge struct {
	pack.Pack
	Revision memory.Revision `json:"revision"`
}

// A Delta is knowledge that arrived later, and stays after the message that was
// the newest then.
type Delta struct {
	After transcript.Mark `json:"after"`
	Knowledge
}

// A Round is a reply as the model really gave it, with the calls of Lore's tools that
// the client never saw and their results.
type Round struct {
	// After and Seen enclose the reply as the client has it.
	After    transcript.Mark `json:"after"`
	Seen     memory.Hash     `json:"seen"`
	Messages []string        `json:"messages"`
	// For is the Dialect of the request. No other can be given these messages.
	For string `json:"for"`
	// Pending are results that go with those of the client's own calls.
	Pending []string `json:"pending,omitempty"`
	// Loads are the tools that its pending results promise.
	Loads []string `json:"loads,omitempty"`
	// Stored is the link of the provider's own copy of the reply, if it keeps one.
	Stored memory.Hash `json:"stored,omitzero"`

	Quotes []string `json:"quotes,omitempty"`
	Tokens int      `json:"tokens"` // that it adds to a prompt
	// Volatile rounds hold text that must not reach the disk.
	Volatile bool `json:"-"`
}

// A Day is the first message of a day.
type Day struct {
	At   int       `json:"at"`
	Date time.Time `json:"date"`
}

// Start returns the plan for a run's first request.
//
// If the history already has thinking that is bound to its prompt, nothing before
// the newest message may change. The knowledge then comes as a delta, and the tool
// waits for the first cut. It is a delta too if the provider holds the history.
func Start(h *transcript.History, k Knowledge, tool bool) Plan {
	if h.Seed.IsZero() && (!h.Protocol.BindsThinking() || !h.Signed(0)) {
		return Plan{Pin: k, Tool: tool}
	}
	p := Plan{Pin: Knowledge{Pack: pack.Pack{Truncated: k.Truncated}}, Tool: tool && !h.Seed.IsZero()}
	p.Add(h, k)
	return p
}

// Reset returns a plan built anew from the client's bytes. It is the one way out
// when a plan is lost, refused or no longer allowed.
func (p Plan) Reset(h *transcript.History, k Knowledge, tool bool) Plan {
	fresh := Plan{Pin: k, Tool: tool, Shortlist: p.Shortlist, Since: h.Mark(len(h.Messages)), Days: p.Days}
	fresh.voidThinking(h)
	return fresh
}

func (p *Plan) voidThinking(h *transcript.History) {
	if p.Unthink = h.Signed(0); !p.Unthink || !h.Protocol.BindsThinking() || !h.MidTurn() {
		return
	}
	if turn := h.Turn(); h.Signed(turn) {
		p.Retell = h.Mark(turn)
	}
}

// Dialect names a request's protocol and model.
func Dialect(h *transcript.History) string { return h.Protocol.Name() + " " + h.Model() }

// Holds reports whether a plan's edits can be repeated in a request: its history
// still has the place where the plan was last reset or cut, and it is for the model
// that gave the hidden rounds.
func (p *Plan) Holds(h *transcript.History) bool {
	if len(p.Rounds) > 0 && p.Rounds[0].For != Dialect(h) {
		return false
	}
	return !p.Unthink && p.Cut == nil || h.Has(p.Since.Link) || h.Partial()
}

// Fork returns the part of a plan that holds for a history which diverged from
// its own. It reports false if what is left cannot be told apart, and the plan
// has to be reset.
func (p Plan) Fork(h *transcript.History) (Plan, bool) {
	if !p.Holds(h) {
		return p, false
	}
	p.Deltas = slices.DeleteFunc(slices.Clone(p.Deltas), func(d Delta) bool { return !h.Has(d.After.Link) })
	p.Rounds = slices.DeleteFunc(slices.Clone(p.Rounds), func(r Round) bool { return !h.Has(r.Seen) && !h.Has(r.Stored) })
	p.Days = slices.DeleteFunc(slices.Clone(p.Days), func(d Day) bool { return d.At >= len(h.Messages) })
	return p, true
}

// Add places knowledge after the newest message. It reports whether there was any.
func (p *Plan) Add(h *transcript.History, k Knowledge) bool {
	if k.Text == "" || !h.Open() {
		return false
	}
	p.Deltas = append(slices.Clip(p.Deltas), Delta{h.Mark(len(h.Messages)), k})
	return true
}

// Date notes that the messages after the last reply came at now. It reports
// whether that is a new day.
func (p *Plan) Date(h *transcript.History, now time.Time) bool {
	today := now.UTC().Truncate(24 * time.Hour)
	if n := len(p.Days); n > 0 && !today.After(p.Days[n-1].Date) {
		return false
	}
	_, at := h.LastReply()
	p.Days = append(slices.Clip(p.Days), Day{at, today})
	return true
}

func (p *Plan) dateOf(i int) (date time.Time) {
	for n, day := range p.Days {
		if n == 0 || day.At <= i {
			date = day.Date
		}
	}
	return date
}

func (p *Plan) knowledge() []Knowledge {
	all := []Knowledge{p.Pin}
	for _, d := range p.Deltas {
		all = append(all, d.Knowledge)
	}
	return all
}

// Revision returns the revision up to which the prompt has been told of changes.
func (p *Plan) Revision() memory.Revision {
	all := p.knowledge()
	return all[len(all)-1].Revision
}

// Incomplete reports whether some knowledge did not fit in the prompt.
func (p *Plan) Incomplete() bool {
	return slices.ContainsFunc(p.knowledge(), func(k Knowledge) bool { return k.Truncated })
}

// Told returns the versions of the facts in the prompt, by their prefixed ids.
func (p *Plan) Told() map[string]int {
	told := map[string]int{}
	for _, k := range p.knowledge() {
		for _, s := range k.Sources {
			told[s.ID] = s.Version
		}
	}
	return told
}

// Quotes returns the prefixed ids of all stored text that the plan holds.
func (p *Plan) Quotes() (ids []string) {
	for id := range p.Told() {
		ids = append(ids, id)
	}
	for _, r := range p.Rounds {
		ids = append(ids, r.Quotes...)
	}
	if p.Cut != nil {
		for _, w := range p.Cut.Written {
			ids = append(ids, memory.ObservationPrefix+w.ID)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// Loans returns those of the quotes that are other projects' facts.
func (p *Plan) Loans() (ids []string) {
	for _, d := range p.Deltas {
		ids = append(ids, d.Loans()...)
	}
	for _, r := range p.Rounds {
		for _, id := range r.Quotes {
			if _, _, lent := memory.SplitLoan(id); lent {
				ids = append(ids, id)
			}
		}
	}
	return ids
}

// Edits reports whether the plan changes a request at all.
func (p *Plan) Edits() bool {
	return p.Pin.Text != "" || p.Tool || p.Shortlist != nil || p.Unthink || p.Cut != nil || len(p.Deltas)+len(p.Rounds) > 0
}

// Storable returns the plan without what must stay in memory.
func (p Plan) Storable() Plan {
	p.Rounds = slices.DeleteFunc(slices.Clone(p.Rounds), func(r Round) bool { return r.Volatile })
	return p
}
