package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/curate"
	"github.com/lore/lore/internal/memory/recall"
	"github.com/lore/lore/internal/memory/redact"
	"github.com/lore/lore/internal/memory/store"
)

// The longest parts of a statement, in bytes.
const (
	MaxContent  = 64 << 10
	MaxTitle    = 500
	MaxCategory = 60
)

// Remember stores a statement as a fact. A missing title or category is made up
// from the content. If the project already has the fact, that gains a source, and
// takes a title or category that was given; created is then false.
func (e *Engine) Remember(ctx context.Context, a Actor, given memory.Statement) (fact memory.Fact, created bool, err error) {
	if given, err = clean(given); err != nil {
		return fact, false, err
	}
	err = e.write(ctx, a, func(ctx context.Context, tx *store.Tx, a Actor) error {
		draft, err := state(ctx, tx, a, memory.Stated, over(given, curate.Describe(given.Content)), "remembered")
		if err != nil {
			return err
		}
		if fact, created, err = assert(ctx, tx, draft); err != nil || created {
			return err
		}
		if given.Content = fact.Content; over(given, fact.Statement) == fact.Statement {
			return nil
		}
		draft.ID, draft.Statement = fact.ID, over(given, fact.Statement)
		fact = draft
		return addVersion(ctx, tx, &fact)
	})
	return fact, created, err
}

// over fills in what a statement lacks from another.
func over(s, base memory.Statement) memory.Statement {
	return memory.Statement{Category: cmp.Or(s.Category, base.Category), Title: cmp.Or(s.Title, base.Title), Content: s.Content}
}

func clean(s memory.Statement) (memory.Statement, error) {
	switch {
	case len(s.Content) > MaxContent:
		return s, fmt.Errorf("the text has %d bytes, and a fact at most %d", len(s.Content), MaxContent)
	case len(s.Title) > MaxTitle:
		return s, fmt.Errorf("the title has %d bytes, and may have at most %d", len(s.Title), MaxTitle)
	case len(s.Category) > MaxCategory:
		return s, fmt.Errorf("the category has %d bytes, and may have at most %d", len(s.Category), MaxCategory)
	}
	s = redacted(s)
	if strings.NewReplacer(redact.Redacted, "", redact.Private, "").Replace(memory.OneLine(s.Content)) == "" {
		return s, errors.New("there is nothing to remember: the text is empty, private or a credential")
	}
	return s, nil
}

func redacted(s memory.Statement) memory.Statement {
	return memory.Statement{
		Category: memory.Category(strings.ToLower(memory.OneLine(redact.Text(string(s.Category))))),
		Title:    memory.OneLine(redact.Text(s.Title)),
		Content:  strings.TrimSpace(redact.Text(s.Content)),
	}
}

// state logs a person's statement and returns the fact that it would make.
func state(ctx context.Context, tx *store.Tx, a Actor, kind memory.Kind, s memory.Statement, reason string) (memory.Fact, error) {
	events := []memory.Event{{Kind: kind, Origin: memory.FromPerson, Text: s.Text(), Agent: a.Agent, Trust: a.Trust}}
	if err := tx.Append(ctx, a.Project.ID, events); err != nil {
		return memory.Fact{}, err
	}
	fact := derive(events[0], s, reason)
	fact.Dir, fact.Personal = a.Dir, a.Project.Kind == memory.Personal
	return fact, nil
}

// derive returns a new fact that carries its source's tier and scopes.
func derive(source memory.Event, s memory.Statement, reason string) memory.Fact {
	return memory.Fact{
		ID: memory.NewID(), Statement: s, Key: keyOf(s), Reason: reason,
		ProjectID: source.ProjectID, Agent: source.Agent, RunID: source.RunID, SourceID: source.ID, Seq: source.Seq,
		Trust: source.Trust, Scopes: append([]string{}, source.Scopes...),
	}
}

// keyOf is a hash, so that a key is short whatever the fact's length.
func keyOf(s memory.Statement) string {
	return memory.HashOf(curate.Key(cmp.Or(s.Content, s.Title))).String()
}

// assert stores a fact, or adds its source to the live one that says the same.
func assert(ctx context.Context, tx *store.Tx, f memory.Fact) (live memory.Fact, created bool, err error) {
	switch live, err = tx.Incumbent(ctx, f); {
	case errors.Is(err, memory.ErrNotFound):
		err = addVersion(ctx, tx, &f)
		return f, true, err
	case err != nil:
		return live, false, err
	}
	return live, false, tx.AddSource(ctx, live, f.SourceID, f.Seq)
}

func addVersion(ctx context.Context, tx *store.Tx, f *memory.Fact) error {
	return tx.AddVersion(ctx, f, new(recall.Analyzer).Index(f.Text()))
}
