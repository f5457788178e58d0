package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/lore/lore/internal/memory/store"
)

type costReport struct {
	Total    store.Total   `json:"total"`
	Days     []store.Total `json:"days"`
	Projects []store.Total `json:"projects"`
	Sessions []store.Total `json:"sessions"`
	Models   []store.Total `json:"models"`
	Misses   []store.Total `json:"cache_misses"` // by cause
}

func (a *app) costCommand() *cobra.Command {
	var (
		everywhere bool
		session    string
		days       int
	)
	cmd := &cobra.Command{
		Use: "cost", Short: "Show what was billed, and what it would have cost without Lore", Args: cobra.NoArgs,
		Long: `Shows the ledger: what providers reported for the requests that Lore forwarded,
at list prices, and what Lore's own calls cost. DIRECT and SAVED are estimates of
the same requests without Lore; a negative saving is a loss.`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx := cmd.Context()
			if days < 0 {
				return usagef("--days %d is negative; 0 means all", days)
			}
			owner, err := a.openCurrent(ctx)
			if err != nil {
				return err
			}
			var filter store.LedgerFilter
			if days > 0 {
				filter.Since = time.Now().AddDate(0, 0, 1-days)
			}
			if !everywhere {
				filter.Project = owner.Project.ID
			}
			if session != "" {
				run, err := a.engine.Store.Run(ctx, owner.Reader(), session)
				if filter.Project, filter.Root = run.ProjectID, run.RootID; err != nil {
					return lookupError("session", session, owner, err)
				}
			}
			report, err := a.cost(ctx, filter)
			if err != nil {
				return err
			}
			return a.print(report, report.write)
		},
	}
	cmd.Flags().BoolVar(&everywhere, "all", false, "every project")
	cmd.Flags().StringVar(&session, "session", "", "only the session with this `ID`")
	cmd.Flags().IntVar(&days, "days", 30, "how many days back, or 0 for all")
	return cmd
}

func (a *app) cost(ctx context.Context, filter store.LedgerFilter) (r costReport, err error) {
	var total []store.Total
	for by, totals := range map[store.Grouping]*[]store.Total{
		"": &total, store.ByDay: &r.Days, store.ByProject: &r.Projects, store.ByRun: &r.Sessions, store.ByModel: &r.Models, store.ByMiss: &r.Misses,
	} {
		if *totals, err = a.engine.Store.Totals(ctx, filter, by); err != nil {
			return r, err
		}
	}
	r.Total = cmp.Or(total...)
	r.Misses = slices.DeleteFunc(r.Misses, func(t store.Total) bool { return t.Key == "" })
	for i, t := range r.Projects {
		if project, err := a.engine.Store.Project(ctx, t.Key); err == nil {
			r.Projects[i].Key = project.Name
		}
	}
	return r, nil
}

func dollars(amount float64) string {
	text := fmt.Sprintf("$%.2f", math.Abs(amount))
	if amount != 0 && math.Abs(amount) < 0.1 {
		text = fmt.Sprintf("$%.4f", math.Abs(amount))
	}
	if amount <= -0.00005 {
		return "-" + text
	}
	return text
}

func (r costReport) write(w io.Writer) {
	const rows = 10 // of each table; the JSON has all
	t := r.Total
	if t == (store.Total{}) {
		fmt.Fprintln(w, "Nothing was billed here in that time. --all shows every project.")
		return
	}
	outcome := "Saved"
	if t.Saved < 0 {
		outcome = "Lost"
	}
	fmt.Fprintf(w, "Billed\t%s for %s, with %s\n", dollars(t.Billed), count(t.Requests, "request"), count(t.Cuts, "cut"))
	fmt.Fprintf(w, "Lore's own calls\t%s\nDirect\t%s (estimate)\n%s\t%s (estimate)\n", dollars(t.Own), dollars(t.Direct), outcome, dollars(math.Abs(t.Saved)))
	if t.Unpriced > 0 {
		fmt.Fprintf(w, "Not priced\t%s, whose model has no known price or whose reply had no usage\n", count(t.Unpriced, "request"))
	}
	for _, group := range []struct {
		heading string
		totals  []store.Total
		label   func(string) string
	}{{"DAY", r.Days, cell}, {"PROJECT", r.Projects, cell}, {"SESSION", r.Sessions, func(id string) string { return cmp.Or(short(id), "(side requests)") }}} {
		fmt.Fprintf(w, "\n%s\tREQUESTS\tINPUT\tCACHED\tBILLED\tLORE\tDIRECT (EST.)\tSAVED (EST.)\n", group.heading)
		for _, t := range group.totals[:min(rows, len(group.totals))] {
			fmt.Fprintf(w, "%s\t%d\t%d\t%d%%\t%s\t%s\t%s\t%s\n", group.label(t.Key), t.Requests, t.Prompt(), 100*t.CacheRead/max(t.Prompt(), 1),
				dollars(t.Billed), dollars(t.Own), dollars(t.Direct), dollars(t.Saved))
		}
	}
	if len(r.Misses) > 0 {
		fmt.Fprintln(w, "\nCACHE MISSES\tUNCACHED INPUT\tCAUSE")
	}
	for _, t := range r.Misses {
		fmt.Fprintf(w, "%d\t%d\t%s\n", t.Misses, t.Input+t.CacheWrite, t.Key)
	}
}
