package engine

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/curate"
	"github.com/lore/lore/internal/memory/redact"
	"github.com/lore/lore/internal/memory/store"
)

// The longest parts of a statement that is given as a fact, in bytes.
const (
	MaxContent  = 64 << 10
	MaxTitle    = 500
	MaxCategory = 60
)

// A Draft is a fact as someone gives it. Only the content is required: a missing
// title or category is made up from it.
type Draft struct {
	memory.Statement
	Kind   memory.FactKind
	Agent  string // whom an admin writes as, if not themselves
	RunID  string
	Scopes []string
}

// AddFact stores a statement as a fact at once, and returns the fact that is then
// live. One that the project has already gains a source, and takes the title,
// category or kind that an admin gives.
func (e *Engine) AddFact(ctx context.Context, a Actor, given Draft) (fact memory.Fact, outcome memory.Outcome, err error) {
	if given.Statement, err = clean(given.Statement, given.Kind); err != nil {
		return fact, "", err
	}
	if given.Scopes, err = cleanScopes(given.Scopes); err != nil {
		return fact, "", err
	}
	run, err := e.runOf(ctx, a, given.RunID)
	if err != nil {
		return fact, "", err
	}
	d := newDraft(over(given.Statement, curate.Describe(given.Content)))
	d.Kind = cmp.Or(given.Kind, d.Kind)
	err = e.write(ctx, a, func(ctx context.Context, tx *store.Tx, a Actor) error {
		if !a.mayRead(given.Scopes) {
			return memory.Refuse(memory.Forbidden, "no access rule lets %q read all of these scopes; an event can be written there all the same", a.Agent)
		}
		author, err := a.author(ctx, tx, cmp.Or(given.Agent, a.Agent), given.Scopes)
		if err != nil {
			return err
		}
		d, err := d.stated(ctx, tx, author, memory.Event{Kind: memory.Stated, RunID: run.ID, Scopes: given.Scopes}, "remembered")
		if err != nil {
			return err
		}
		meet := assert
		if author.Admin {
			meet = settle
		}
		if fact, outcome, err = meet(ctx, tx, d); err != nil || outcome != memory.Unchanged || !a.Admin {
			return err
		}
		retitled := reworded(fact, memory.Statement{Category: given.Category, Title: given.Title}, given.Kind)
		if retitled.Statement != fact.Statement || retitled.Kind != fact.Kind {
			retitled.Dir = d.Dir
			fact, err = replace(ctx, tx, fact, retitled.from(d.source(), "remembered"))
		}
		return err
	})
	e.wrote()
	return fact, outcome, err
}

// stated logs a draft's words as the actor's, in an event like the given one, and
// returns the draft with that as its source.
func (d draft) stated(ctx context.Context, tx *store.Tx, a Actor, event memory.Event, reason string) (draft, error) {
	event.Origin, event.Text, event.Agent, event.Trust, event.Settled = memory.FromAgent, d.Text(), a.Agent, a.Trust, true
	if a.Admin {
		event.Origin = memory.FromPerson
	}
	err := tx.Append(ctx, a.Project.ID, &event)
	d = d.from(event, reason)
	if d.Personal = a.Project.Kind == memory.Personal; a.Admin && len(d.Scopes) == 0 {
		d = d.in(a.Dir)
	}
	return d, err
}

// source returns what from took of the draft's source.
func (d draft) source() memory.Event {
	return memory.Event{ID: d.SourceID, ProjectID: d.ProjectID, Seq: d.Seq, RunID: d.RunID, Agent: d.Agent, Trust: d.Trust, Scopes: d.Scopes}
}

// reworded returns a draft of a fact with the parts that are given in place of its own.
func reworded(f memory.Fact, s memory.Statement, kind memory.FactKind) (d draft) {
	if s.Content == "" || s.Content == f.Content {
		s.Content = f.Content
		d = draftOf(over(s, f.Statement), f.Claim, f.Gist)
		d.Key = f.Key
	} else {
		// A title that only repeated the old words would contradict the new ones.
		if s.Title == "" && f.Text() == f.Content {
			s.Title = curate.Describe(s.Content).Title
		}
		d = newDraft(over(s, f.Statement))
	}
	d.Kind = cmp.Or(kind, f.Kind)
	return d
}

// over fills in what a statement lacks from another.
func over(s, base memory.Statement) memory.Statement {
	return memory.Statement{Category: cmp.Or(s.Category, base.Category), Title: cmp.Or(s.Title, base.Title), Content: s.Content}
}

func clean(s memory.Statement, kind memory.FactKind) (memory.Statement, error) {
	if err := checkStatement(s, kind); err != nil {
		return s, err
	}
	if s = redacted(s); blank(s.Content) {
		return s, memory.Refuse(memory.InvalidBody, "there is nothing to remember: the text is empty, private or a credential")
	}
	return s, nil
}

func checkStatement(s memory.Statement, kind memory.FactKind) error {
	switch {
	case len(s.Content) > MaxContent:
		return memory.Refuse(memory.TooLarge, "the text has %d bytes, and a fact at most %d", len(s.Content), MaxContent)
	case len(s.Title) > MaxTitle:
		return memory.Refuse(memory.TooLarge, "the title has %d bytes, and may have at most %d", len(s.Title), MaxTitle)
	case len(s.Category) > MaxCategory:
		return memory.Refuse(memory.TooLarge, "the category has %d bytes, and may have at most %d", len(s.Category), MaxCategory)
	case !slices.Contains([]memory.FactKind{"", memory.Semantic, memory.Episodic, memory.Procedural}, kind):
		return memory.Refuse(memory.InvalidBody, "the kind must be semantic, episodic or procedural")
	}
	return nil
}

var markers = strings.NewReplacer(redact.Redacted, "", redact.Private, "")

// blank reports whether redaction has left nothing of a text.
func blank(text string) bool {
	const longest = 256 // of a text that is only markers
	return len(text) <= longest && (memory.OneLine(markers.Replace(text)) == "" || text == "{}")
}

func redacted(s memory.Statement) memory.Statement {
	return memory.Statement{
		Category: memory.Category(strings.ToLower(memory.OneLine(redact.Text(string(s.Category))))),
		Title:    memory.OneLine(redact.Text(s.Title)),
		Content:  strings.TrimSpace(redact.Text(s.Content)),
	}
}
