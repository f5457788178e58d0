package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/engine"
	"github.com/lore/lore/internal/memory/store"
	"github.com/lore/lore/internal/source/lorefile"
)

const notErased = "nothing was erased"

func (a *app) deleteCommand() *cobra.Command {
	var yes bool
	cmd := &cobra.Command{
		Use: "delete knowledge|session|distillation ID", Short: "Erase one thing, and what derives from it alone", Args: cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			found, err := a.find(ctx, args)
			if err != nil {
				return err
			}
			project, err := a.engine.Store.Project(ctx, found.project)
			if err != nil {
				return err
			}
			if err := a.confirm(yes, "Erase "+found.label+"?", notErased); err != nil {
				return err
			}
			return a.erase(ctx, []memory.Project{project}, noun(args[0])+" "+found.id, found.erase)
		},
	}
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask")
	return cmd
}

func (a *app) clearCommand() *cobra.Command {
	var yes, everywhere bool
	parts := []struct {
		flag, what string
		erase      func(*store.Erasure, context.Context) error
		chosen     bool
	}{
		{flag: "knowledge", what: "the knowledge, also in .lore.md", erase: (*store.Erasure).AllFacts},
		{flag: "temporal", what: "the sessions, with their distillations and the facts learned only there", erase: (*store.Erasure).AllRuns},
		{flag: "distillations", what: "the distillations", erase: (*store.Erasure).AllObservations},
	}
	cmd := &cobra.Command{
		Use: "clear", Short: "Erase a project's memory, or parts of it", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx := cmd.Context()
			if everywhere && a.project != "" {
				return usagef("give --all or --project, not both")
			}
			owner, err := a.openCurrent(ctx)
			if err != nil {
				return err
			}
			projects, where := []memory.Project{owner.Project}, "project "+describeProject(owner.Project)
			if everywhere {
				if projects, err = a.engine.Store.Projects(ctx); err != nil {
					return err
				}
				where = "every project"
			}
			var chosen []string
			for _, part := range parts {
				if part.chosen {
					chosen = append(chosen, part.what)
				}
			}
			what := strings.Join(chosen, "; and ")
			if chosen == nil {
				what = "everything, also the entries of .lore.md"
			}
			if err := a.confirm(yes, fmt.Sprintf("In %s, erase %s?", where, what), notErased); err != nil {
				return err
			}
			return a.erase(ctx, projects, what, func(ctx context.Context, e *store.Erasure) error {
				if chosen == nil {
					return e.Everything(ctx)
				}
				for _, part := range parts {
					if part.chosen {
						if err := part.erase(e, ctx); err != nil {
							return err
						}
					}
				}
				return nil
			})
		},
	}
	for i := range parts {
		cmd.Flags().BoolVar(&parts[i].chosen, parts[i].flag, false, "only "+parts[i].what)
	}
	cmd.Flags().BoolVar(&everywhere, "all", false, "in every project, and your global facts too")
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask")
	return cmd
}

// erase runs an erasure in each project, and takes the text out of its knowledge
// files and the database's.
func (a *app) erase(ctx context.Context, projects []memory.Project, subject string, erasure func(context.Context, *store.Erasure) error) error {
	var total store.Counts
	var failures []error
	files := lorefile.NewSyncer(a.engine)
	for _, p := range projects {
		gone, err := a.engine.Erase(ctx, engine.Place{Project: p}.As(engine.Owner), subject, erasure)
		if err == nil {
			total = store.Counts{Facts: total.Facts + gone.Facts, Runs: total.Runs + gone.Runs, Events: total.Events + gone.Events, Observations: total.Observations + gone.Observations}
			err = files.SyncProject(ctx, engine.Place{Project: p})
		}
		failures = append(failures, err)
	}
	failures = append(failures, a.engine.Store.Scrub(ctx))
	return errors.Join(append(failures, a.print(map[string]any{"erased": total}, func(w io.Writer) {
		fmt.Fprintf(w, "Erased %s.\n", describeCounts(total))
	}))...)
}
