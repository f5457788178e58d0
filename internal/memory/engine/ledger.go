package engine

import (
	"context"
	"errors"
	"time"

	"github.com/lore/lore/internal/config"
	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/store"
	"github.com/lore/lore/internal/model/catalog"
	"github.com/lore/lore/internal/model/worker"
)

// ErrSpent means that a daily cap leaves no room for a call.
var ErrSpent = errors.New("the daily cap is reached")

// Overrides returns the user's own figures for models, for the catalog.
func Overrides(s *config.Settings) map[string]catalog.Override {
	set := func(price float64) *float64 {
		if price < 0 {
			return nil
		}
		return &price
	}
	overrides := make(map[string]catalog.Override, len(s.Prices))
	for name, p := range s.Prices {
		overrides[name] = catalog.Override{
			Window: p.Window, Input: set(p.Input), Output: set(p.Output),
			CacheRead: set(p.CacheRead), CacheWrite: set(p.CacheWrite), CacheWrite1h: set(p.CacheWrite1h),
		}
	}
	return overrides
}

// Bill adds calls that belong to no recording to the ledger.
func (e *Engine) Bill(ctx context.Context, a Actor, bills []memory.Bill) error {
	return e.write(ctx, a, func(ctx context.Context, tx *store.Tx, _ Actor) error { return addBills(ctx, tx, bills) })
}

// addBills stores each bill once, also if a commit that was in doubt is made again.
func addBills(ctx context.Context, tx *store.Tx, bills []memory.Bill) error {
	for _, b := range bills {
		if err := tx.AddBill(ctx, b); err != nil {
			return err
		}
	}
	return nil
}

// Reserve books the estimated cost of one of Lore's own calls before it is made,
// and returns the bill's id. It fails with ErrSpent if that would take today's
// spending on the bill's purpose past the cap, so no crash or restart can.
func (e *Engine) Reserve(ctx context.Context, b memory.Bill, limit store.Spending) (string, error) {
	b.ID, b.Time, b.Priced = memory.NewID(), time.Now(), true
	return b.ID, e.Store.Write(ctx, "", func(ctx context.Context, tx *store.Tx) error {
		spent, err := tx.Spent(ctx, b.Purpose, b.Time)
		if err != nil {
			return err
		}
		if b.Cost > 0 && spent.Cost+b.Cost > limit.Cost || spent.Calls >= limit.Calls {
			return ErrSpent
		}
		return tx.AddBill(ctx, b)
	})
}

// Settle replaces a reservation with what the call really used.
func (e *Engine) Settle(ctx context.Context, id string, u catalog.Usage, cost float64) error {
	used := memory.Usage{Input: u.Input, CacheRead: u.CacheRead, CacheWrite: u.CacheWrite, Output: u.Output}
	return e.Store.Write(ctx, "", func(ctx context.Context, tx *store.Tx) error { return tx.SettleBill(ctx, id, used, cost) })
}

// purse is the ledger as a worker client sees it.
type purse struct{ *Engine }

type payerKey struct{}

// payingFor names the run whose work the calls made with the context are for.
func payingFor(ctx context.Context, o memory.Observation) context.Context {
	return context.WithValue(ctx, payerKey{}, memory.Bill{ProjectID: o.ProjectID, RunID: o.RunID})
}

func (p purse) Reserve(ctx context.Context, model string, estimate, budget float64, maxCalls int) (string, error) {
	b, _ := ctx.Value(payerKey{}).(memory.Bill)
	b.Model, b.Purpose, b.Cost = model, memory.ForWorker, estimate
	id, err := p.Engine.Reserve(ctx, b, store.Spending{Calls: maxCalls, Cost: budget})
	if errors.Is(err, ErrSpent) {
		err = worker.ErrCap
	}
	return id, err
}
