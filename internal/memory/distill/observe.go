package distill

import (
	"cmp"
	"slices"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/tooluse"
)

// Observe returns the notes on a range of events, usually a segment. It leaves
// out what a client or Lore itself added to the conversation.
func Observe(events []memory.Event) *Notes {
	o := observer{calls: map[string]tooluse.Call{}}
	digest := make([]byte, 0, len(events)*len(memory.Hash{}))
	for i := range events {
		e := &events[i]
		o.previous, o.hash, o.date = o.hash, e.Hash(), dateOf(e)
		digest = append(digest, o.hash[:]...)
		o.size += Tokens(e.Text)
		if !isDistilled(e) {
			continue
		}
		o.first, o.last = cmp.Or(o.first, o.hash), o.hash
		o.from, o.to = cmp.Or(o.from, o.date), cmp.Or(o.date, o.to)
		switch e.Kind {
		case memory.ToolCall:
			o.called(e)
		case memory.ToolResult:
			o.answered(e)
		default:
			o.message(e, endsTurn(events[i+1:]))
		}
	}
	o.abandon()

	n := o.Notes
	n.Digest, n.items = memory.HashOf("events", string(digest)), nil
	n.keep([]*Notes{&o.Notes})
	return &n
}

func isDistilled(e *memory.Event) bool {
	return e.Origin != memory.FromClient && e.Origin != memory.FromLore
}

// endsTurn reports whether a message that these events follow is a turn's last.
func endsTurn(following []memory.Event) bool {
	for i := range following {
		if e := &following[i]; isDistilled(e) {
			return e.Kind != memory.ToolCall
		}
	}
	return true
}

// An observer gathers every item of a range, for Notes to keep the best.
type observer struct {
	Notes
	calls map[string]tooluse.Call // those that wait for a result, by id
	order []string

	hash, previous memory.Hash // of this event and the one before
	turn           memory.Hash // of the person's last message
	date           string
}

// add records an item of the current event. Items with the same identity are
// repetitions of one thing.
func (o *observer) add(it item, identity ...string) {
	if it.text == "" {
		return
	}
	it.key, it.source, it.date = memory.HashOf(identity...), o.hash, o.date
	o.items = append(o.items, it)
}

func (o *observer) tag(action string) {
	if !slices.Contains(o.Tags, action) {
		o.Tags = append(o.Tags, action)
	}
}

// cited returns the citation of the current event, to follow other text.
func (o *observer) cited() string { return " (" + cite(o.hash) + ")" }

func (o *observer) message(e *memory.Event, final bool) {
	switch {
	case e.Origin == memory.FromPerson:
		o.abandon()
		o.person(e.Text)
	case e.Origin == memory.FromAgent:
		o.prose("Agent", e.Text, worthAnswer)
	case e.Origin != memory.FromModel:
		o.prose("- note", e.Text, worthRemark)
	case o.first == o.hash && len(e.Text) > maxWhole:
		// Perhaps a sub-agent's task, or the summary that a client compacted to.
		o.prose("Assistant", e.Text, worthAnswer+bonusTask)
	case final:
		o.prose("Assistant", e.Text, worthAnswer)
	default:
		o.prose("Assistant", e.Text, worthRemark)
	}
}

const personLabel = "User"

func (o *observer) person(text string) {
	o.turn = o.hash
	for _, it := range personsItems(text) {
		it.label = personLabel
		if it.piece > 0 {
			it.label += o.cited()
		}
		switch {
		case it.worth == worthRule:
			o.tag("rule")
			o.add(it, "rule", it.text)
		case it.worth == worthFiller && it.piece == 0: // each "yes" answers something else
			o.add(it, "said", it.text, string(o.previous[:]))
		default:
			o.add(it, "said", it.text)
		}
	}
}

func (o *observer) prose(speaker, text string, best int) {
	label := speaker + o.cited()
	for _, it := range toldItems(text, best) {
		it.label = label
		o.add(it, "told", it.text)
	}
}

func (o *observer) called(e *memory.Event) {
	c := tooluse.ParseCall(e)
	o.calls[e.CallID], o.order = c, append(o.order, e.CallID)
	if c.Plan != "" {
		o.tag("plan")
		o.prose("Assistant's plan", c.Plan, worthAnswer+bonusTask)
	}
}

// abandon records the calls that were left without a result.
func (o *observer) abandon() {
	for _, id := range o.order {
		if c, ok := o.calls[id]; ok {
			delete(o.calls, id)
			worth := worthLookup
			if c.Changes != nil {
				worth = worthTouched
			}
			o.add(item{kind: did, label: "-", text: c.String() + " got no result (" + cite(c.Hash) + ")", worth: worth}, "abandoned", c.String())
		}
	}
	o.order = o.order[:0]
}
