package engine

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/store"
)

// A CostQuery chooses part of the ledger.
type CostQuery struct {
	Days       int    // how many back, or 0 for all
	Session    string // empty for all
	Everywhere bool   // every project, for the machine's owner
}

// Costs is the ledger, summed in several ways.
type Costs struct {
	Total                            store.Total
	Days, Projects, Sessions, Models []store.Total
	Misses                           []store.Total // by cause
}

// Costs sums the ledger for an admin.
func (e *Engine) Costs(ctx context.Context, a Actor, q CostQuery) (c Costs, err error) {
	if err := a.mayGovern("read the ledger"); err != nil {
		return c, err
	}
	var filter store.LedgerFilter
	if !q.Everywhere {
		filter.Project = a.Project.ID
	} else if !a.OwnsMachine() {
		return c, memory.Refuse(memory.Forbidden, "only the owner of the server's machine may read every project's ledger")
	}
	if q.Days > 0 {
		filter.Since = time.Now().AddDate(0, 0, 1-q.Days)
	}
	if q.Session != "" {
		run, err := lookUp(a, "session", q.Session, func() (memory.Run, error) { return e.Store.Run(ctx, a.Browser(), q.Session) })
		if filter.Project, filter.Root = run.ProjectID, run.RootID; err != nil {
			return c, err
		}
	}
	var total []store.Total
	for by, totals := range map[store.Grouping]*[]store.Total{
		"": &total, store.ByDay: &c.Days, store.ByProject: &c.Projects, store.ByRun: &c.Sessions, store.ByModel: &c.Models, store.ByMiss: &c.Misses,
	} {
		if *totals, err = e.Store.Totals(ctx, filter, by); err != nil {
			return c, err
		}
	}
	c.Total = cmp.Or(total...)
	c.Misses = slices.DeleteFunc(c.Misses, func(t store.Total) bool { return t.Key == "" })
	for i, t := range c.Projects {
		if project, err := e.Store.Project(ctx, t.Key); err == nil {
			c.Projects[i].Key = project.Name
		}
	}
	return c, nil
}
