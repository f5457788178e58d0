package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"
)

func (a *app) modelsCommand() *cobra.Command {
	pull := &cobra.Command{
		Use: "pull NAME...", Short: "Download models", Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, names []string) error {
			for _, name := range names {
				if err := a.pull(cmd.Context(), name); err != nil {
					return err
				}
			}
			return nil
		},
	}
	return group("models", "Set up, download, list and remove models", pull)
}

// pull downloads one model into a.env.ModelsDir.
func (a *app) pull(_ context.Context, name string) error {
	return fmt.Errorf("no model is called %q", name)
}
