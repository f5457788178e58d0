package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lore/lore/internal/local/llama"
	"github.com/lore/lore/internal/local/registry"
	"github.com/lore/lore/internal/model/hub"
)

func (a *app) upgradesCommand() *cobra.Command {
	var refresh bool
	cmd := &cobra.Command{
		Use: "upgrades", Short: "Search the hub for better models that fit this machine", Args: cobra.NoArgs,
		Long: `Searches the Hugging Face hub for models that score higher than your primary or your
specialist on the benchmarks that both have, and fit in its place. It downloads
nothing, and remembers the answer for a day.`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, stop := untilSignal(cmd.Context())
			defer stop()
			return a.upgrades(ctx, refresh)
		},
	}
	cmd.Flags().BoolVar(&refresh, "refresh", false, "search again, even within a day")
	return cmd
}

// upgrades prints the models that could replace the primary or the specialist.
func (a *app) upgrades(ctx context.Context, refresh bool) error {
	report, err := registry.Upgrades(ctx, registry.Search{
		Env: a.env, Hub: hub.FromEnv(os.Getenv), Catalog: a.catalog(), Limit: llama.New(a.env).Machine().Limit(), Refresh: refresh,
	})
	if err != nil {
		return err
	}
	return a.print(report, func(w io.Writer) { fmt.Fprint(w, harmless(report.String())) })
}

func (a *app) bestCommand() *cobra.Command {
	return &cobra.Command{
		Use: "best", Short: "Show the best installed model for each kind of task", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			scores, err := registry.Open(a.env)
			if err != nil {
				return err
			}
			installed := registry.Installed(a.catalog())
			if len(installed) == 0 {
				return errors.New("no model is installed; `lore models setup` downloads two")
			}
			var choices []registry.Choice
			for _, task := range registry.Tasks {
				choices = append(choices, scores.Best(task, installed))
			}
			return table(a, choices, nil, "TASK\tMODEL\tGROUNDS\tSCORES", "", choiceRow)
		},
	}
}

func choiceRow(c registry.Choice) []any {
	var scores []string
	for _, s := range c.Shared {
		scores = append(scores, fmt.Sprintf("%s %.1f (%s %.1f)", s.Benchmark, s.Percent, c.Over, s.Against))
	}
	if scores == nil {
		scores = []string{"none shared"}
	}
	return []any{c.Task, cell(c.Model), c.Grounds, cell(strings.Join(scores, ", "))}
}
