package main

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/tidwall/gjson"

	"github.com/lore/lore/bench/internal/rig"
	"github.com/lore/lore/internal/servertest"
)

func (b *bench) swaps(ctx context.Context) error {
	table := rig.Table{
		Title:   "Hot swaps on " + b.database(),
		Method:  fmt.Sprintf("%d writers with an agent's key each compare and swap a `hot/` key of their own for %v. Every swap succeeds.", writers, b.period),
		Columns: []string{"Lane", "Swaps/s", "Target", "Median", "p99", "CPU each"},
	}
	defer fmt.Print(&table)
	if err := b.timeSwaps(ctx, &table, b.on("Memory", "Database"), b.on("15,000", "")); err != nil {
		return err
	}
	switch valkey, err := servertest.StartValkey(""); {
	case errors.Is(err, servertest.ErrMissing):
		log.Printf("leaving out Valkey: %v", err)
	case err != nil:
		return err
	default:
		defer valkey.Stop()
		if err := b.timeSwaps(ctx, &table, "Valkey", "", "LORE_VALKEY_URL="+valkey.URL); err != nil {
			return err
		}
	}
	floor, err := newSwaps().against(ctx, b.empty.URL, "", b.floorPeriod())
	if err == nil {
		table.Add("Floor: an empty handler", floor.rate(), "", floor.percentile(50), floor.percentile(99), "")
	}
	return err
}

func (b *bench) timeSwaps(ctx context.Context, table *rig.Table, lane, target string, env ...string) error {
	s, err := b.start(ctx, env...)
	if err != nil {
		return err
	}
	defer s.Kill()
	f, cpu, err := s.measure(ctx, "hot "+lane, newSwaps(), b.period)
	if err == nil {
		table.Add(lane, f.rate(), target, f.percentile(50), f.percentile(99), cpu)
	}
	return err
}

func newSwaps() load {
	var routes [writers]string
	for writer := range routes {
		routes[writer] = fmt.Sprint("PUT /v1/state/hot/lease-", writer)
	}
	return func(c *conn, writer, n int) error {
		version := gjson.GetBytes(c.answer.Bytes(), "version").Int() // 0 at first
		_, err := c.do(routes[writer], "", fmt.Appendf(nil, `{"value":{"holder":"coder","beat":%d},"if_version":%d}`, n, version))
		return err
	}
}
