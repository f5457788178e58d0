package cli

import (
	"github.com/spf13/cobra"

	"github.com/lore/lore/internal/api/mcp"
)

func (a *app) mcpCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "mcp", Short: "Serve the memory as MCP tools on standard input and output", Args: cobra.NoArgs,
		Long: `Serves the Model Context Protocol to the program that starts it. It needs no
running server. The project is that of the folder that it is started in, so give
--project to a client that has no such folder.`,
		Example: "  claude mcp add lore -- lore mcp --agent claude",
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, stop := untilSignal(cmd.Context())
			defer stop()
			c, err := a.connectCurrent(ctx)
			if err != nil {
				return err
			}
			// A wrong address, key or name shows now, and not in a model's first call.
			if _, err := c.Status(ctx); err != nil {
				return err
			}
			if err := mcp.ServeStdio(ctx, c, a.agent, Version(), a.stdin, a.stdout); ctx.Err() == nil {
				return err
			}
			return nil
		},
	}
	a.agentFlag(cmd.Flags())
	return cmd
}
