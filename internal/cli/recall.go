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
	"github.com/lore/lore/internal/memory/recall"
)

func (a *app) recallCommand() *cobra.Command {
	var (
		scope, session string
		limit          int
	)
	cmd := &cobra.Command{
		Use: "recall QUERY", Short: "Search the project's memory", Args: cobra.MinimumNArgs(1),
		Long: `Searches knowledge, distillations and messages. The query is plain text: no
character has a special meaning. An id from a result shows that item in full.`,
		Example: "  lore recall why did we drop Redis\n  lore recall parseSentryUrl --scope messages\n  lore recall -- --frozen-lockfile",
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			q := engine.Question{Query: strings.Join(args, " "), Limit: limit}
			if q.Scope, err = recall.ParseScope(scope); err != nil {
				return usageError{err}
			}
			if err := checkLimit(limit); err != nil {
				return err
			}
			results, err := a.recall(cmd.Context(), q, session)
			if err != nil {
				return err
			}
			return a.print(map[string]any{"results": results}, func(w io.Writer) {
				if len(results) == 0 {
					fmt.Fprintln(w, "Nothing found.")
				}
				for _, r := range results {
					fmt.Fprintf(w, "%s%s  %s  %s\n%s\n\n", r.ID[:2], short(r.ID[2:]), cell(r.Source), when(r.Time), indented(r.Text))
				}
			})
		},
	}
	cmd.Flags().StringVar(&scope, "scope", "all", "all, session, project, knowledge or messages")
	cmd.Flags().StringVar(&session, "session", "", "only this session's messages, by its `ID` (with --scope session: the latest)")
	cmd.Flags().IntVar(&limit, "limit", 10, "the most results, or 0 for all")
	return cmd
}

func checkLimit(limit int) error {
	if limit < 0 {
		return usagef("--limit %d is negative; 0 means all", limit)
	}
	return nil
}

func (a *app) recall(ctx context.Context, q engine.Question, session string) ([]recall.Result, error) {
	owner, err := a.openCurrent(ctx)
	if err != nil {
		return nil, err
	}
	return a.engine.Search(ctx, owner, q.Query, q.Scope, session, q.Limit)
}

func lookupError(noun, id string, owner engine.Actor, err error) error {
	switch {
	case errors.Is(err, memory.ErrNotFound):
		return fmt.Errorf("project %s has no %s %q; --project looks in another", owner.Project.Name, noun, id)
	case errors.Is(err, memory.ErrAmbiguous):
		return fmt.Errorf("%q is ambiguous: more than one %s starts with it", id, noun)
	}
	return err
}
