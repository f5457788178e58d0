package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/engine"
	"github.com/lore/lore/internal/memory/store"
)

func (a *app) dataCommand() *cobra.Command {
	return group("data", "List, show and erase what is stored", a.listCommand(), a.showCommand(), a.deleteCommand(), a.clearCommand(), a.syncCommand())
}

// noun folds the singular and the plural.
func noun(word string) string { return strings.TrimSuffix(strings.ToLower(word), "s") }

func (a *app) listCommand() *cobra.Command {
	var limit int
	lists := map[string]func(context.Context, memory.Reader, int) error{
		"project": a.listProjects, "session": a.listSessions, "distillation": a.listDistillations, "knowledge": a.listKnowledge,
	}
	cmd := &cobra.Command{
		Use: "list projects|sessions|distillations|knowledge", Short: "List what is stored, the newest first", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			list, ok := lists[noun(args[0])]
			if !ok {
				return usagef("cannot list %q: use projects, sessions, distillations or knowledge", args[0])
			}
			if err := checkLimit(limit); err != nil {
				return err
			}
			owner, err := a.openCurrent(cmd.Context())
			if err != nil {
				return err
			}
			return list(cmd.Context(), owner.Reader(), limit)
		},
	}
	cmd.Flags().IntVar(&limit, "limit", 50, "the most rows, or 0 for all")
	return cmd
}

// table prints rows under a heading of columns, or what to do if there are none.
func table[T any](a *app, rows []T, err error, limit int, heading, empty string, row func(T) []any) error {
	if err != nil {
		return err
	}
	return a.print(rows, func(w io.Writer) {
		if len(rows) == 0 {
			fmt.Fprintln(w, empty)
			return
		}
		fmt.Fprintln(w, heading)
		for _, r := range rows {
			cells := row(r)
			fmt.Fprintf(w, strings.Repeat("%v\t", len(cells)-1)+"%v\n", cells...)
		}
		if len(rows) == limit {
			fmt.Fprintln(w, "There may be more; --limit 0 lists all.")
		}
	})
}

func (a *app) listProjects(ctx context.Context, _ memory.Reader, limit int) error {
	type row struct {
		memory.Project
		store.Counts
	}
	projects, err := a.engine.Store.Projects(ctx)
	rows := []row{}
	for _, p := range projects[:min(len(projects), cmp.Or(limit, len(projects)))] {
		counts, err := a.engine.Store.Count(ctx, engine.Place{Project: p}.As(engine.Owner).Reader())
		if err != nil {
			return err
		}
		rows = append(rows, row{p, counts})
	}
	return table(a, rows, err, limit, "NAME\tFACTS\tSESSIONS\tWHERE", "No projects yet. `lore run` in a repository makes it one.", func(r row) []any {
		return []any{cell(r.Name), r.Facts, r.Runs, memory.OneLine(cmp.Or(r.Remote, r.Path))}
	})
}

func (a *app) listSessions(ctx context.Context, r memory.Reader, limit int) error {
	runs, err := a.engine.Store.Runs(ctx, r, limit)
	return table(a, runs, err, limit, "ID\tAGENT\tLAST ACTIVE\tMESSAGES\tSTARTS WITH", "No sessions in this project yet. `lore run` starts one.", func(s memory.RunSummary) []any {
		return []any{short(s.ID), describeAgent(s.Run), when(s.UpdatedAt), s.Events, cell(s.Title)}
	})
}

func describeAgent(r memory.Run) string {
	switch {
	case r.Thread != "":
		return cell(r.Agent) + " (sub-agent)"
	case r.ParentID != "":
		return cell(r.Agent) + " (fork)"
	}
	return cell(r.Agent)
}

func (a *app) listDistillations(ctx context.Context, r memory.Reader, limit int) error {
	observations, err := a.engine.Store.Observations(ctx, r, limit)
	return table(a, observations, err, limit, "ID\tSESSION\tTIME\tGENERATION\tACTIONS", "No distillations yet. A session gets one for about every 12,000 tokens.", func(o memory.Observation) []any {
		return []any{short(o.ID), short(o.RunID), when(o.Time), o.Generation, o.Tags}
	})
}

func (a *app) listKnowledge(ctx context.Context, r memory.Reader, limit int) error {
	facts, err := a.engine.Store.Facts(ctx, r, store.FactFilter{}, limit)
	return table(a, facts, err, limit, "ID\tCATEGORY\tFACT", "No knowledge yet. Tell an agent a rule, or use `lore remember`.", func(f memory.Fact) []any {
		return []any{short(f.ID), describeCategory(f), cell(f.Text())}
	})
}

func describeCategory(f memory.Fact) string {
	if f.Personal {
		return cell(string(f.Category)) + " (global)"
	}
	return cell(string(f.Category))
}
