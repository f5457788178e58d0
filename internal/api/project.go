package api

import (
	"github.com/lore/lore/client"
	"github.com/lore/lore/internal/config"
	"github.com/lore/lore/internal/memory/engine"
	"github.com/lore/lore/internal/memory/store"
)

func (c *call) overview(none) (client.Overview, error) {
	own, err := c.Engine.Inventory(c.ctx, c.actor)
	if err != nil {
		return client.Overview{}, err
	}
	unassigned, err := c.Engine.UnassignedRuns(c.ctx, c.actor)
	settings, _ := c.Engine.Settings.For(c.actor.Dir)
	inventory := inventoryOf(own)
	return client.Overview{
		Project: inventory.Project, Counts: inventory.Counts, UnassignedSessions: unassigned, Version: c.Version,
		Mode: string(settings.Mode), Compacts: settings.Mode == config.Full && settings.Distillation.Enabled, WorkerModel: c.Engine.WorkerModel(settings),
	}, err
}

func (c *call) projects(in client.Newest) (client.Items[client.Inventory], error) {
	list, err := c.Engine.Inventories(c.ctx, c.actor, int(*in.Limit))
	return items(list, inventoryOf), err
}

func inventoryOf(i engine.Inventory) client.Inventory {
	return client.Inventory{Counts: countsOf(i.Counts), Project: client.Project{
		ID: i.ID, Name: i.Name, Kind: string(i.Kind), GitRemote: i.Remote, Path: i.Path, CreatedAt: i.CreatedAt.UTC(),
		LastSeq: i.LastSeq, ExtractedSeq: i.ExtractedSeq, IndexedSeq: i.IndexedSeq,
	}}
}

func countsOf(c store.Counts) client.Counts {
	return client.Counts{Knowledge: c.Facts, Sessions: c.Runs, Messages: c.Events, Distillations: c.Observations}
}

func (c *call) ledger(in client.LedgerQuery) (client.Ledger, error) {
	costs, err := c.Engine.Costs(c.ctx, c.actor, engine.CostQuery{Days: in.Days, Session: in.Session, Everywhere: in.AllProjects})
	return client.Ledger{
		Total: totalOf(costs.Total), Days: each(costs.Days, totalOf), Projects: each(costs.Projects, totalOf),
		Sessions: each(costs.Sessions, totalOf), Models: each(costs.Models, totalOf), Misses: each(costs.Misses, totalOf),
	}, err
}

func totalOf(t store.Total) client.Total {
	return client.Total{
		Key: t.Key, Requests: t.Requests, Unpriced: t.Unpriced, Cuts: t.Cuts, Misses: t.Misses,
		InputTokens: t.Input, CacheReadTokens: t.CacheRead, CacheWriteTokens: t.CacheWrite, OutputTokens: t.Output,
		Billed: t.Billed, Own: t.Own, DirectTokens: t.DirectTokens, Direct: t.Direct, Saved: t.Saved,
	}
}
