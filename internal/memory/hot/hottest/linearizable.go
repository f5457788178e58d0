package hottest

import (
	"context"
	cryptorand "crypto/rand"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/anishathalye/porcupine"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/hot"
)

// A call is a Get or, if swap is set, a Swap. An empty value deletes.
type call struct {
	swap  bool
	old   int64
	value string
}

// A cell is what a key holds. It is zero for an absent key.
type cell struct {
	version int64
	value   string
}

type result struct {
	cell
	swapped bool
}

type register struct {
	cell
	highest int64
}

var model = porcupine.Model{
	Init: func() any { return register{} },
	Step: func(state, input, output any) (bool, any) {
		r, in, out := state.(register), input.(call), output.(result)
		switch {
		case !in.swap:
			return out.cell == r.cell, r
		case in.old != r.version:
			return !out.swapped, r
		case in.value == "":
			return out.swapped, register{highest: r.highest}
		}
		return out.swapped && out.version > r.highest, register{cell{out.version, in.value}, out.version}
	},
}

// Linearizable tests that lanes which share their keys, as those of several nodes
// do, act as one.
func Linearizable(t *testing.T, lanes ...hot.Lane) { linearizable(t, cryptorand.Text(), lanes) }

func linearizable(t *testing.T, project string, lanes []hot.Lane) {
	const clients, calls = 6, 150
	var (
		histories [clients][]porcupine.Operation
		clock     atomic.Int64
		wg        sync.WaitGroup
	)
	for client := range clients {
		wg.Go(func() {
			random := rand.New(rand.NewPCG(1, uint64(client)))
			var seen int64
			for i := range calls {
				in := call{swap: random.IntN(2) == 0, old: seen}
				if random.IntN(4) > 0 {
					in.value = fmt.Sprint(client*calls + i)
				}
				began := clock.Add(1)
				out, err := in.send(t.Context(), lanes[client%len(lanes)], project)
				if err != nil {
					t.Error(err)
					return
				}
				histories[client] = append(histories[client],
					porcupine.Operation{ClientId: client, Input: in, Output: out, Call: began, Return: clock.Add(1)})
				seen = out.version
			}
		})
	}
	wg.Wait()
	if history := slices.Concat(histories[:]...); !t.Failed() && !porcupine.CheckOperations(model, history) {
		t.Errorf("not linearizable: %+v", history)
	}
}

func (c call) send(ctx context.Context, lane hot.Lane, project string) (result, error) {
	if c.swap {
		now, swapped, err := lane.Swap(ctx, project, c.old, state("k", c.value), 0)
		return result{cell{now.Version, string(now.Value)}, swapped}, err
	}
	now, err := lane.Get(ctx, project, "k")
	if errors.Is(err, memory.ErrNotFound) {
		return result{}, nil
	}
	return result{cell: cell{now.Version, string(now.Value)}}, err
}
