package ui

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/engine"
)

type knowledgePage struct {
	Query      engine.FactQuery
	Categories []memory.Category
	Facts      []memory.Fact
	Pager      pager
	// Personal is the path of the owner's personal knowledge, if that applies here too.
	Personal string
}

func (v *visit) knowledge() error {
	q := engine.FactQuery{Text: v.query("q"), Category: memory.Category(v.query("category")), Review: memory.Review(v.query("review")), Paging: v.paging("after", 50)}
	found, err := v.Engine.Facts(v.ctx, v.actor, q)
	if err != nil {
		return err
	}
	p := knowledgePage{Query: q, Categories: slices.Clone(memory.Categories), Facts: found.Items, Pager: v.pager("after", found.Next)}
	for _, f := range append(found.Items, memory.Fact{Statement: memory.Statement{Category: q.Category}}) { // files bring their own
		if f.Category != "" && !slices.Contains(p.Categories, f.Category) {
			p.Categories = append(p.Categories, f.Category)
		}
	}
	if v.actor.OwnsMachine() && v.actor.Project.Kind != memory.Personal {
		if own, err := v.Engine.Glance(v.ctx, engine.Personal.As(engine.Owner), 1); err == nil && own.Facts > 0 {
			p.Personal = ProjectPath(engine.Personal.Project.ID) + "knowledge"
		}
	}
	return v.render("knowledge", "Knowledge", p)
}

type factPage struct {
	engine.History
	Changes []change // the newest first
	// More counts the versions and the sources that are left out.
	MoreChanges, MoreSources int
}

// A change is a version, with the one that was in use before it.
type change struct {
	memory.Fact
	Before *memory.Fact
}

func (v *visit) fact() error {
	const mostShown = 50
	h, err := v.Engine.Why(v.ctx, v.actor, v.id())
	if err != nil {
		return err
	}
	if h.Fact.ProjectID != v.actor.Project.ID && v.actor.OwnsMachine() { // a personal one, whose sources are there
		http.Redirect(v.w, v.r, ProjectPath(h.Fact.ProjectID)+v.page(), http.StatusSeeOther)
		return nil
	}
	p := factPage{History: h}
	versions := append(h.Versions, h.Fact)
	slices.SortStableFunc(versions, func(a, b memory.Fact) int { return cmp.Compare(a.Version, b.Version) })
	var before *memory.Fact
	for i, f := range versions {
		if p.Changes = append(p.Changes, change{f, before}); f.Status != memory.Lost {
			before = &versions[i]
		}
	}
	p.Changes, p.MoreChanges = latest(p.Changes, mostShown)
	p.Sources, p.MoreSources = latest(p.Sources, mostShown)
	return v.render("fact", memory.Clip(h.Fact.Title, 80), p)
}

// latest returns the last n of a list, backwards, and how many more it has.
func latest[T any](list []T, n int) ([]T, int) {
	more := max(0, len(list)-n)
	slices.Reverse(list[more:])
	return list[more:], more
}

type factForm struct {
	memory.Statement
	ID         string // empty for a new one
	Version    int
	Categories []memory.Category
	Error      string
}

func (v *visit) showForm(status int, f factForm) error {
	title := "Add knowledge"
	if f.Categories = memory.Categories; f.ID != "" {
		title = "Edit knowledge"
	}
	return v.renderAs(status, "fact-form", title, f)
}

// refuseForm shows a form again, with what was typed.
func (v *visit) refuseForm(f factForm, err error) error {
	p := v.problemOf(err)
	f.Error = p.Text
	return v.showForm(p.Status, f)
}

func (v *visit) typed() factForm {
	return factForm{ID: v.id(), Version: v.version(), Statement: memory.Statement{Category: memory.Category(v.field("category")), Title: v.field("title"), Content: v.field("content")}}
}

func (v *visit) newFact() error { return v.showForm(http.StatusOK, factForm{}) }

func (v *visit) addFact() error {
	form := v.typed()
	f, outcome, err := v.Engine.AddFact(v.ctx, v.actor, engine.Draft{Statement: form.Statement})
	if err != nil {
		return v.refuseForm(form, err)
	}
	return v.done("knowledge/"+f.ID, string(outcome))
}

func (v *visit) editFact() error {
	f, err := v.Engine.Fact(v.ctx, v.actor, v.id())
	if err != nil {
		return err
	}
	return v.showForm(http.StatusOK, factForm{Statement: f.Statement, ID: f.ID, Version: f.Version})
}

func (v *visit) amendFact() error {
	form := v.typed()
	f, err := v.Engine.Fact(v.ctx, v.actor, form.ID)
	switch {
	case err != nil:
	case form.Content == "":
		err = memory.Refuse(memory.InvalidBody, "the text is empty; to remove the entry, delete it")
	case form.Version != f.Version:
		form.Version = f.Version
		err = memory.Refuse(memory.VersionConflict, "the entry has changed meanwhile, to “%s”. Save again to replace that", memory.Clip(f.Content, 300))
	default:
		change := engine.Amendment{Statement: form.Statement, IfVersion: form.Version}
		if change.Title == f.Title {
			change.Title = "" // so that one which only repeats the text follows it
		}
		f, err = v.Engine.Amend(v.ctx, v.actor, f.ID, change)
	}
	if err != nil {
		return v.refuseForm(form, err)
	}
	return v.done("knowledge/"+f.ID, "saved")
}
