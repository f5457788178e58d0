package main

import (
	"context"
	"slices"
	"time"

	"github.com/lore/lore/bench/internal/rig"
	"github.com/lore/lore/internal/standin"
)

const (
	startCount = 20
	// idleTime is long enough for every background task to have run once.
	idleTime = 3 * time.Second
)

// starts measures starting on a new database, and on one that holds conversations.
func (b *bench) starts(ctx context.Context, table *rig.Table) error {
	err := timeStarts(ctx, table, "new", func() (*rig.Lore, error) { return b.rig.Install(b.direct) })
	if err != nil {
		return err
	}
	history := scenario{load: loads[1], protocol: standin.Anthropic}
	used, err := b.install(ctx, history.settings)
	if err != nil {
		return err
	}
	defer func() { used.Kill() }()
	r, err := b.converse(ctx, history, used)
	if err != nil {
		return err
	}
	if err := used.Ask(ctx, nil, "stop"); err != nil {
		return err
	}
	name := "existing, with " + rig.Size(len(r.first[viaLore])*history.size) + " of conversations"
	return timeStarts(ctx, table, name, func() (*rig.Lore, error) { return used, nil })
}

func timeStarts(ctx context.Context, table *rig.Table, database string, install func() (*rig.Lore, error)) error {
	var ready []time.Duration
	var idle rig.Resources
	for i := range startCount {
		lore, err := install()
		if err != nil {
			return err
		}
		if err := lore.Start(ctx); err != nil {
			return err
		}
		if ready = append(ready, lore.Ready); i == startCount-1 {
			time.Sleep(idleTime)
			idle = lore.Resources()
		}
		lore.Kill()
	}
	table.Add(database, median(ready), slices.Max(ready), rig.Size(idle.Resident))
	return nil
}
