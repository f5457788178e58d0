package cli

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/lore/lore/internal/doctor"
	"github.com/lore/lore/internal/memory"
)

func (a *app) doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use: "doctor", Short: "Check the database, port, settings, upstreams, agents and models", Args: cobra.NoArgs,
		Long: `Checks what Lore needs, and says how to mend each thing that is wrong. It sends each
upstream one request with no credential. The exit status is 1 if something is broken.`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			findings := a.examine(cmd.Context())
			broken := slices.ContainsFunc(findings, func(f doctor.Finding) bool { return f.Level == doctor.Broken })
			err := a.print(map[string]any{"ok": !broken, "findings": findings}, func(w io.Writer) {
				for _, f := range findings {
					if fmt.Fprintf(w, "%s\t%s\t%s\n", f.Level, f.Subject, memory.OneLine(f.Text)); f.Mend != "" {
						fmt.Fprintf(w, "\t\t→ %s\n", memory.OneLine(f.Mend))
					}
				}
			})
			if err == nil && broken {
				return exitStatus(1)
			}
			return err
		},
	}
}

func (a *app) examine(ctx context.Context) []doctor.Finding {
	c, err := a.connect(ctx)
	patient := doctor.Patient{Env: a.env, Version: Version(), Engine: a.engine, Dir: a.owner.Dir}
	if a.remote() && err == nil {
		patient.Remote, err = c.Status(ctx)
	}
	if err != nil {
		patient.Failure = a.explain(err)
	}
	return patient.Examine(ctx)
}
