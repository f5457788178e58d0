package ui

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/engine"
)

// A confirmation is a page whose form, sent to its own address, does what cannot be undone.
type confirmation struct {
	Verb    string
	Subject string // stored text
	Effects []string
	Back    string
	// Phrase, if not empty, has to be typed.
	Phrase, Error string
}

func (v *visit) confirm(c confirmation) error {
	status := http.StatusOK
	if c.Error != "" {
		status = http.StatusBadRequest
	}
	return v.renderAs(status, "confirm", c.Verb+"?", c)
}

func (v *visit) mayErase() error {
	if !v.actor.Admin {
		return memory.Refuse(memory.Forbidden, "only the project's admin may erase")
	}
	return nil
}

func (v *visit) askToDeleteFact() error {
	f, err := v.Engine.Fact(v.ctx, v.actor, v.id())
	if err != nil {
		return err
	}
	return v.confirm(confirmation{Verb: "Delete this entry", Subject: f.Text(), Back: "knowledge/" + f.ID, Effects: []string{
		"All of its versions are erased, and it leaves `.lore.md` and every prompt.",
		"Conversations that mention it stay, and Lore will not learn it from them again.",
	}})
}

func (v *visit) deleteFact() error {
	if err := v.Engine.Forget(v.ctx, v.actor, v.id()); err != nil {
		return err
	}
	return v.done("knowledge", "erased")
}

func (v *visit) askToDeleteConversation() error {
	t, err := v.Engine.Timeline(v.ctx, v.actor, v.id(), 0, false)
	if err := cmp.Or(v.mayErase(), err); err != nil {
		return err
	}
	c := confirmation{Verb: "Delete this conversation", Subject: t.Run.ID, Back: "conversations/" + t.Run.ID, Effects: []string{
		"Its messages and observations are erased, with those of the forks and sub-agents that came of it.",
		"Knowledge that was learned only there is erased too.",
		"It will not be recorded or imported again. What it cost stays in the ledger.",
	}}
	if i := slices.IndexFunc(t.Threads, func(thread engine.Thread) bool { return thread.ID == t.Run.ID }); i >= 0 {
		c.Subject = line(160, cmp.Or(t.Run.Name, t.Threads[i].Title))
	}
	return v.confirm(c)
}

func (v *visit) deleteConversation() error {
	if _, err := v.Engine.EraseSession(v.ctx, v.actor, v.id()); err != nil {
		return err
	}
	return v.done("conversations", "erased")
}

func (v *visit) askToDeleteObservation() error {
	o, err := v.Engine.Observation(v.ctx, v.actor, v.id())
	if err := cmp.Or(v.mayErase(), err); err != nil {
		return err
	}
	return v.confirm(confirmation{Verb: "Delete this observation", Subject: o.Text, Back: "observations/" + o.ID,
		Effects: []string{"It is erased, and can no longer be searched. The messages that it covers stay."}})
}

func (v *visit) deleteObservation() error {
	o, err := v.Engine.Observation(v.ctx, v.actor, v.id())
	if err == nil {
		_, err = v.Engine.EraseObservation(v.ctx, v.actor, o.ID)
	}
	if err != nil {
		return err
	}
	return v.done("conversations/"+o.RunID, "erased")
}

// A part is a share of a project that can be cleared.
type part struct {
	Part         engine.Part
	Name, Effect string
}

var parts = []part{
	{"knowledge", "Knowledge", "Every entry is erased, also from `.lore.md`."},
	{"sessions", "Conversations", "Every conversation is erased, with its observations and the knowledge that was learned only there."},
	{"distillations", "Observations", "Every observation is erased. The messages stay."},
	{"everything", "Everything", "All knowledge, conversations, working memory and pack traces are erased. Keys, agents, the policy, the audit log and the ledger stay."},
}

func (v *visit) erase() error {
	if err := v.mayErase(); err != nil {
		return err
	}
	return v.render("erase", "Erase data", parts)
}

// clearing returns the parts that the address names, and how to confirm them.
func (v *visit) clearing() (chosen []engine.Part, c confirmation, err error) {
	c = confirmation{Verb: "Erase this project's data", Back: "erase", Phrase: v.actor.Project.Name}
	for _, p := range parts {
		if slices.Contains(v.r.URL.Query()["part"], string(p.Part)) {
			chosen, c.Effects = append(chosen, p.Part), append(c.Effects, p.Effect)
		}
	}
	if chosen == nil {
		err = memory.Refuse(memory.InvalidBody, "choose what to erase")
	}
	return chosen, c, cmp.Or(v.mayErase(), err)
}

func (v *visit) askToClear() error {
	_, c, err := v.clearing()
	if err != nil {
		return err
	}
	return v.confirm(c)
}

func (v *visit) clear() error {
	chosen, c, err := v.clearing()
	if err != nil {
		return err
	}
	if v.field("phrase") != memory.OneLine(c.Phrase) {
		c.Error = "That is not the project's name. Nothing was erased."
		return v.confirm(c)
	}
	if _, err := v.Engine.Clear(v.ctx, v.actor, chosen, false); err != nil {
		return err
	}
	return v.done("", "erased")
}
