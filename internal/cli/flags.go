package cli

import (
	"errors"
	"strconv"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/lore/lore/client"
)

func (a *app) agentFlag(flags *pflag.FlagSet) {
	flags.StringVar(&a.agent, "agent", "", "act as the agent with this `name`, with its rights (default: yourself)")
}

func (a *app) yesFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVarP(&a.yes, "yes", "y", false, "do not ask")
}

func (a *app) limitFlag(cmd *cobra.Command) {
	cmd.Flags().IntVar(&a.limit, "limit", 50, "the most rows, or 0 for all")
}

func checkLimit(limit int) error {
	if limit < 0 {
		return usagef("--limit %d is negative; 0 means all", limit)
	}
	return nil
}

// versionFlag adds --if-version, for which 0 is not the same as leaving it out.
func versionFlag(cmd *cobra.Command, version **int64, usage string) {
	cmd.Flags().Func("if-version", usage, func(text string) error {
		n, err := strconv.ParseInt(text, 10, 64)
		if *version = &n; err != nil || n < 0 {
			return errors.New("a version is a whole number, 0 or more")
		}
		return nil
	})
}

// filled refuses an empty first argument, which is often an unset variable.
func filled(_ *cobra.Command, args []string) error {
	if len(args) > 0 && args[0] == "" {
		return errors.New("the first argument is empty")
	}
	return nil
}

// withClient returns the body of a command that needs a client from its start.
func (a *app) withClient(run func(*cobra.Command, *client.Client, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		if err := checkLimit(a.limit); err != nil {
			return err
		}
		c, err := a.connect(cmd.Context())
		if err != nil {
			return err
		}
		return run(cmd, c, args)
	}
}

// byDefault makes a group do, when it is given no command, what its first one does.
func byDefault(use, short string, first *cobra.Command, others ...*cobra.Command) *cobra.Command {
	cmd := group(use, short, append([]*cobra.Command{first}, others...)...)
	cmd.RunE = first.RunE
	cmd.Flags().AddFlagSet(first.Flags())
	return cmd
}
