package cli

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/engine"
	"github.com/lore/lore/internal/source/lorefile"
)

func (a *app) rememberCommand() *cobra.Command {
	var (
		title, category string
		global          bool
	)
	cmd := &cobra.Command{
		Use: "remember TEXT", Short: "Add a fact", Args: cobra.MinimumNArgs(1),
		Long:    "Adds a fact to the project's knowledge and its .lore.md. Conversations under way\nget it with their next request.",
		Example: "  lore remember \"Always run the tests with -race\"\n  lore remember --global \"I prefer short answers\"",
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			s := memory.Statement{Title: title, Category: memory.Category(strings.ToLower(strings.TrimSpace(category))), Content: strings.Join(args, " ")}
			if strings.TrimSpace(s.Content) == "" {
				return usagef("the text is empty")
			}
			if s.Category != "" && !slices.Contains(memory.Categories, s.Category) {
				return usagef("unknown category %q: use one of %v", category, memory.Categories)
			}
			owner, err := a.open(ctx)
			if err != nil {
				return err
			}
			if global {
				owner = engine.Personal.As(engine.Owner)
			}
			a.warnOfSettings(owner.Dir)
			if settings, _ := a.engine.Settings.For(owner.Dir); !settings.Knowledge.Enabled {
				a.warnf("knowledge.enabled is false here, so agents will not be told this")
			}
			// First the file, which may say the same already.
			files := lorefile.NewSyncer(a.engine)
			if files.Stale(owner.Place) {
				_ = files.Sync(ctx, owner.Place) // the second sync reports what is wrong
			}
			fact, outcome, err := a.engine.AddFact(ctx, owner, engine.Draft{Statement: s})
			if err != nil {
				return err
			}
			if err := files.Sync(ctx, owner.Place); err != nil {
				a.warnf("the fact is stored, but not written to the project's file: %v", err)
			}
			return a.print(fact, func(w io.Writer) {
				verb := cmp.Or(map[memory.Outcome]string{
					memory.Unchanged: "Already known", memory.Superseded: "Updated", memory.Disputed: "Held for `lore review`, since it conflicts with",
				}[outcome], "Remembered")
				fmt.Fprintf(w, "%s: k:%s (%s) %s\n", verb, short(fact.ID), cell(string(fact.Category)), cell(fact.Text()))
			})
		},
	}
	cmd.Flags().StringVar(&title, "title", "", "a short title (default: taken from the text)")
	cmd.Flags().StringVar(&category, "category", "", "architecture, decision, gotcha, pattern or preference (default: guessed)")
	cmd.Flags().BoolVar(&global, "global", false, "keep it for you in every project, and in no file")
	return cmd
}
