package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/recall"
	"github.com/lore/lore/internal/memory/store"
)

// An item is one stored thing that can be shown or erased.
type item struct {
	id, project string
	label       string // for a question
	show        func(context.Context) error
	erase       func(context.Context, *store.Erasure) error
}

// find looks up the arguments KIND and ID.
func (a *app) find(ctx context.Context, args []string) (item, error) {
	kind := noun(args[0])
	lookup, ok := map[string]func(context.Context, memory.Reader, string) (item, error){
		"knowledge": a.findFact, "session": a.findSession, "distillation": a.findObservation,
	}[kind]
	if !ok {
		return item{}, usagef("unknown kind %q: use knowledge, session or distillation", args[0])
	}
	_, id := memory.SplitID(args[1])
	if id == "" {
		return item{}, usagef("the id is empty")
	}
	if kind == "session" {
		id = args[1] // a client's own id keeps its case
	}
	owner, err := a.openCurrent(ctx)
	if err != nil {
		return item{}, err
	}
	found, err := lookup(ctx, owner.Reader(), id)
	return found, lookupError(strings.Replace(kind, "knowledge", "fact", 1), args[1], owner, err)
}

func (a *app) showCommand() *cobra.Command {
	return &cobra.Command{
		Use: "show knowledge|session|distillation ID", Short: "Show one thing in full; the start of its id is enough", Args: cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			found, err := a.find(cmd.Context(), args)
			if err != nil {
				return err
			}
			return found.show(cmd.Context())
		},
	}
}

func (a *app) findFact(ctx context.Context, r memory.Reader, id string) (item, error) {
	f, err := a.engine.Store.Fact(ctx, r, id)
	return item{
		id: f.ID, project: f.ProjectID, label: fmt.Sprintf("the fact %q", cell(f.Text())),
		erase: func(ctx context.Context, e *store.Erasure) error { return e.Fact(ctx, f.ID) },
		show: func(ctx context.Context) error {
			sources, err := a.engine.Store.Sources(ctx, r, f)
			if err != nil {
				return err
			}
			return a.print(struct {
				memory.Fact
				Sources []memory.Event `json:"sources"`
			}{f, sources}, func(w io.Writer) {
				fmt.Fprintf(w, "k:%s  %s  version %d, %s\n%s\n%s\n\n", cell(f.ID), describeCategory(f), f.Version, f.Reason, harmless(f.Title), indented(f.Content))
				for _, e := range sources {
					fmt.Fprintf(w, "Source\tt:%s\t%s\t%s\t%s\n", short(e.ID), cell(e.Agent), when(e.Time), cell(e.Text))
				}
			})
		},
	}, err
}

func (a *app) findSession(ctx context.Context, r memory.Reader, id string) (item, error) {
	run, err := a.engine.Store.Run(ctx, r, id)
	if err != nil {
		return item{}, err
	}
	// An erased session keeps its row, so that it is not recorded again.
	if left, err := a.engine.Store.Holds(ctx, r, run); err != nil || !left {
		return item{}, cmp.Or(err, memory.ErrNotFound)
	}
	return item{
		id: run.ID, project: run.ProjectID,
		label: fmt.Sprintf("the %s session of %s, with its forks, sub-agents and the facts learned only there", cell(run.Agent), when(run.CreatedAt)),
		erase: func(ctx context.Context, e *store.Erasure) error { return e.Run(ctx, run.ID) },
		show: func(ctx context.Context) error {
			events, err := a.engine.Store.Events(ctx, r, store.EventFilter{RunID: run.ID})
			if err != nil {
				return err
			}
			return a.print(struct {
				memory.Run
				Events []memory.Event `json:"events"`
			}{run, events}, func(w io.Writer) {
				fmt.Fprintf(w, "%s  %s  %s\n", run.ID, describeAgent(run), when(run.CreatedAt))
				if run.ParentID != "" {
					fmt.Fprintf(w, "It goes on from session %s.\n", short(run.ParentID))
				}
				for _, e := range events {
					shown := recall.OfEvent(e)
					fmt.Fprintf(w, "\nt:%s  %s\n%s\n", short(e.ID), cell(shown.Source), indented(shown.Text))
				}
			})
		},
	}, nil
}

func (a *app) findObservation(ctx context.Context, r memory.Reader, id string) (item, error) {
	o, err := a.engine.Store.Observation(ctx, r, "", id)
	return item{
		id: o.ID, project: o.ProjectID, label: "the distillation of " + when(o.Time),
		erase: func(ctx context.Context, e *store.Erasure) error { return e.Observation(ctx, o.ID) },
		show: func(context.Context) error {
			return a.print(o, func(w io.Writer) {
				fmt.Fprintf(w, "d:%s  session %s  generation %d  by %s\n%s\n", o.ID, short(o.RunID), o.Generation, cmp.Or(cell(o.Author), "Lore"), indented(o.Text))
			})
		},
	}, err
}
