package engine

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/curate"
	"github.com/lore/lore/internal/memory/store"
	"github.com/lore/lore/internal/memory/value"
)

// Conflicts lists the conflicts that are "open", which is the default, "resolved" or "all".
func (e *Engine) Conflicts(ctx context.Context, a Actor, status string, p Paging) (Page[memory.Conflict], error) {
	var refused error
	filter := store.ConflictFilter{Open: status == "" || status == "open", Resolved: status == "resolved"}
	if !filter.Open && !filter.Resolved && status != "all" {
		refused = memory.Refuse(memory.InvalidBody, "the status must be open, resolved or all")
	}
	return list(refused, p, func(p Paging) (Page[memory.Conflict], error) {
		page, err := e.Store.Conflicts(ctx, a.Reader(), filter, p)
		e.explained(page.Items...)
		return page, err
	})
}

// explained notes in each open conflict what it waits for.
func (e *Engine) explained(conflicts ...memory.Conflict) []memory.Conflict {
	settings, _ := e.Settings.For("")
	for i := range conflicts {
		switch c := &conflicts[i]; {
		case c.Winner != "" || c.Note != "":
		case c.Strategy == memory.Manual:
			c.Note = "waits for a person"
		case e.hasOwnWorker(settings):
			c.Note = "waits for the worker model, or a person"
		default:
			c.Note = "no worker model is set, so it waits for a person"
		}
	}
	return conflicts
}

// Resolve ends a conflict in favour of one side, or of a third value.
func (e *Engine) Resolve(ctx context.Context, a Actor, id string, winner memory.Winner, third json.RawMessage) (c memory.Conflict, err error) {
	switch {
	case winner == "" && third != nil:
		if third, err = cleanValue(memory.InvalidBody, "the value", third); err != nil {
			return c, err
		}
		winner = memory.ThirdValue
	case third != nil || winner != memory.Incumbent && winner != memory.Challenger:
		return c, memory.Refuse(memory.InvalidBody, `give either a winner, "incumbent" or "challenger", or a value`)
	}
	err = e.write(ctx, a, func(ctx context.Context, tx *store.Tx, a Actor) (err error) {
		c, err = find(memory.InvalidID, "conflict", id, func(id string) (memory.Conflict, error) { return tx.Conflict(ctx, a.Reader(), id) })
		if err != nil {
			return err
		}
		if err := a.mayGovern("resolve a conflict"); err != nil {
			return err
		}
		if c.Winner != "" {
			return memory.Refuse(memory.VersionConflict, "%s has resolved this conflict already", c.ResolvedBy)
		}
		c.Winner, c.Note = winner, ""
		c, err = resolve(ctx, tx, a, c, third)
		return err
	})
	e.wrote()
	return c, err
}

// resolve carries out a conflict's Winner. The loser stays as a version.
func resolve(ctx context.Context, tx *store.Tx, a Actor, c memory.Conflict, third json.RawMessage) (memory.Conflict, error) {
	live, err := tx.Contested(ctx, c)
	if err != nil {
		return c, err
	}
	source, err := tx.Event(ctx, overseer(c.ProjectID), "", c.Challenger.EventID)
	if err != nil {
		return c, err
	}
	c.ResolvedBy, c.ResolvedAt = a.Agent, tx.Now()
	if err := errors.Join(tx.CloseConflict(ctx, c, live.Version), a.audit(ctx, tx, "conflict.resolve", c.ID, "for the "+string(c.Winner))); err != nil {
		return c, err
	}
	challenger := claimDraft(memory.Claim{Entity: c.Entity, Predicate: c.Predicate, Value: c.Challenger.Value})
	if challenger.Content != c.Challenger.Content { // it was a plain statement, and keeps its words
		s := curate.Describe(c.Challenger.Content)
		challenger = draftOf(s, challenger.Claim, gistOf(s))
	}
	challenger = challenger.from(source, "lost a conflict that "+a.Agent+" resolved")
	challenger.ID, challenger.Key = live.ID, live.Key

	if c.Winner != memory.Challenger {
		if err := tx.AddLoser(ctx, challenger.Fact); err != nil {
			return c, err
		}
	}
	if c.Winner == memory.ThirdValue {
		d, err := challenger.valued(value.Member(c.Predicate, third)).stated(ctx, tx, a, memory.Event{Kind: memory.Edit, Scopes: c.Scopes}, "given to resolve a conflict")
		if d.Dir, d.Review = "", memory.Approved; err == nil {
			_, err = replace(ctx, tx, live, d)
		}
		return c, err
	}
	decision, err := notice(ctx, tx, a, live, "the conflict over memory "+live.ID+" went to the "+string(c.Winner))
	if err != nil {
		return c, err
	}
	if c.Winner == memory.Challenger {
		challenger.Reason = "won a conflict that " + a.Agent + " resolved"
		if live, err = replace(ctx, tx, live, challenger); err != nil {
			return c, err
		}
	}
	return c, tx.Mention(ctx, live, decision)
}

// quoted returns text as a JSON string.
func quoted(text string) json.RawMessage {
	raw, _ := json.Marshal(text)
	cleaned, _ := value.Clean(raw)
	return cleaned
}
