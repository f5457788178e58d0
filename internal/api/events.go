package api

import (
	"github.com/lore/lore/client"
	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/engine"
)

func (c *call) write(in client.Write) (client.Receipt, error) {
	receipts, err := c.writeBatch(client.Batch{Events: []client.Write{in}})
	if err != nil {
		return client.Receipt{}, err
	}
	return receipts.Events[0], nil
}

func (c *call) writeBatch(in client.Batch) (client.BatchReceipt, error) {
	writes := each(in.Events, func(w client.Write) engine.Write {
		return engine.Write{Agent: w.AgentID, RunID: w.RunID, Payload: raw(w.Payload), Scopes: w.Scopes, OccurredAt: w.OccurredAt}
	})
	receipts, err := c.Engine.Write(c.ctx, c.actor, writes, c.r.Header.Get("Idempotency-Key"))
	return client.BatchReceipt{Events: each(receipts, func(r engine.Receipt) client.Receipt {
		return client.Receipt{EventID: r.EventID, Seq: r.Seq, TrustTier: string(r.Trust), MemoryID: r.FactID, Outcome: string(r.Outcome), Version: r.Version}
	})}, err
}

func (c *call) event(none) (client.Event, error) {
	event, err := c.Engine.Event(c.ctx, c.actor, c.param)
	return eventOf(event), err
}

func eventOf(e memory.Event) client.Event {
	return client.Event{
		ID: e.ID, EventID: e.ID, Seq: e.Seq, RunID: e.RunID, AgentID: e.Agent, Kind: string(e.Kind), Origin: string(e.Origin),
		Payload: e.Payload, Text: e.Text, TrustTier: string(e.Trust), ScopeKeys: e.Scopes,
		OccurredAt: e.Time.UTC(), CreatedAt: e.LoggedAt.UTC(),
	}
}

func (c *call) createRun(in client.NewRun) (client.Run, error) {
	run, err := c.Engine.NewRun(c.ctx, c.actor, in.Name)
	return runOf(run), err
}

func (c *call) runs(in client.Paging) (client.RunList, error) {
	page, err := c.Engine.Runs(c.ctx, c.actor, paging(in))
	return client.RunList{Runs: each(page.Items, runOf), More: more(page.Next)}, err
}

func runOf(r memory.Run) client.Run {
	return client.Run{RunID: r.ID, ID: r.ID, Name: r.Name, AgentID: r.Agent, CreatedAt: r.CreatedAt.UTC()}
}
