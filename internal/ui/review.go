package ui

import (
	"cmp"
	"encoding/json"
	"errors"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/engine"
	"github.com/lore/lore/internal/memory/recall"
)

type reviewPage struct {
	Conflicts listing[memory.Conflict]
	Writes    listing[pending]
}

// A pending fact comes with what a person needs to judge it.
type pending struct {
	memory.Fact
	Rival  *memory.Fact
	Source *memory.Event
}

// Passage returns the part of its source that it was drawn from, if that says more.
func (p pending) Passage() string {
	if p.Source == nil || p.Source.Text == p.Text() {
		return ""
	}
	return recall.Parse(p.Content).Passage(p.Source.Plain()).Text
}

// Proposed reports whether Lore wrote it, and not an agent in quarantine.
func (p pending) Proposed() bool { return p.Agent == engine.Lore }

func (v *visit) review() error {
	const each = 20
	conflicts, err := v.Engine.Conflicts(v.ctx, v.actor, "open", v.paging("conflicts", each))
	facts, failure := v.Engine.Facts(v.ctx, v.actor, engine.FactQuery{Review: memory.Pending, Paging: v.paging("writes", each)})
	if err := cmp.Or(err, failure); err != nil {
		return err
	}
	p := reviewPage{listed(v, "conflicts", conflicts), listing[pending]{Pager: v.pager("writes", facts.Next)}}
	for _, f := range facts.Items {
		write := pending{Fact: f}
		if write.Rival, err = v.Engine.Rival(v.ctx, v.actor, f); err != nil {
			return err
		}
		if source, err := v.Engine.Event(v.ctx, v.actor, f.SourceID); err == nil {
			write.Source = &source
		} else if !errors.Is(err, memory.ErrNotFound) {
			return err
		}
		p.Writes.Items = append(p.Writes.Items, write)
	}
	return v.render("review", "Review", p)
}

// reviewFact decides on the version that was shown, and on no later one.
func (v *visit) reviewFact() error {
	verdict := memory.Review(v.field("verdict"))
	if verdict == "" {
		return memory.Refuse(memory.InvalidBody, "approve or reject it")
	}
	f, err := v.Engine.Amend(v.ctx, v.actor, v.id(), engine.Amendment{Review: verdict, IfVersion: v.version()})
	if err != nil {
		return err
	} else if f.Disputed && verdict == memory.Approved {
		return v.done("review", string(memory.Disputed))
	}
	return v.done("review", string(verdict))
}

// resolve takes a third value as JSON if it is that, and else as a string.
func (v *visit) resolve() error {
	var third json.RawMessage
	if value := v.field("value"); json.Valid([]byte(value)) {
		third = json.RawMessage(value)
	} else if value != "" {
		third, _ = json.Marshal(value)
	}
	if _, err := v.Engine.Resolve(v.ctx, v.actor, v.id(), memory.Winner(v.field("winner")), third); err != nil {
		return err
	}
	return v.done("review", "resolved")
}
