package hot_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/hot"
	"github.com/lore/lore/internal/memory/hot/hottest"
	"github.com/lore/lore/internal/servertest"
)

// hourly is so slow a rate that no bucket refills during a test.
const hourly = 1.0 / 3600

type backend interface {
	hot.Lane
	hot.Limiter
}

var backends = map[string]func(testing.TB) backend{
	"memory": func(testing.TB) backend { return hot.NewMemory() },
	"valkey": func(t testing.TB) backend { return open(t, servertest.Valkey(t).URL) },
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// set swaps in project p and returns the new version. An empty value deletes.
func set(t testing.TB, lane hot.Lane, key string, old int64, value string, ttl time.Duration) int64 {
	t.Helper()
	next := memory.State{Key: key}
	if value != "" {
		next.Value = json.RawMessage(value)
	}
	now, swapped, err := lane.Swap(t.Context(), "p", old, next, ttl)
	if err != nil || !swapped {
		t.Fatalf("swap of %s from %d: swapped %v, %v", key, old, swapped, err)
	}
	return now.Version
}

func wantGet(t *testing.T, lane hot.Lane, key string, want error) {
	t.Helper()
	if got, err := lane.Get(t.Context(), "p", key); !errors.Is(err, want) {
		t.Fatalf("get %s: %+v, %v; want the error %v", key, got, err, want)
	}
}

func TestLanes(t *testing.T) {
	for name, open := range backends {
		t.Run(name, func(t *testing.T) { hottest.Run(t, open(t)) })
	}
}

func TestLimiters(t *testing.T) {
	for name, open := range backends {
		t.Run(name, func(t *testing.T) {
			l, ctx := open(t), t.Context()
			for _, who := range []string{"a", "b"} {
				if wait := l.Wait(ctx, who, hourly); wait != 0 {
					t.Errorf("%s's first request waits %v", who, wait)
				}
				for range 3 { // a refused request takes no token
					if wait := l.Wait(ctx, who, hourly); wait < 50*time.Minute || wait > time.Hour {
						t.Errorf("%s's second request in an hour waits %v", who, wait)
					}
				}
			}
			for _, rate := range []float64{0, -1, math.Inf(1), math.NaN(), math.MaxFloat64} {
				if wait := l.Wait(ctx, "a", rate); wait != 0 {
					t.Errorf("at a rate of %v it waits %v", rate, wait)
				}
			}
			if first, second := l.Wait(ctx, "c", 1e-300), l.Wait(ctx, "c", 1e-300); first != 0 || second <= 0 {
				t.Errorf("at a tiny rate it waits %v, then %v", first, second)
			}

			passed, wait := -1, time.Duration(0)
			for ; wait == 0; passed++ {
				wait = l.Wait(ctx, "d", 20)
			}
			time.Sleep(wait + time.Millisecond)
			if after := l.Wait(ctx, "d", 20); passed < 20 || wait > time.Second/20 || after != 0 {
				t.Errorf("at 20 a second %d passed, the next waited %v, and then %v", passed, wait, after)
			}
		})
	}
}

// BenchmarkSwap reads a key and swaps it, from 32 writers with a key each.
func BenchmarkSwap(b *testing.B) {
	for name, open := range backends {
		b.Run(name, func(b *testing.B) {
			lane, ctx := open(b), context.Background()
			var writers atomic.Int64
			b.SetParallelism(max(32/runtime.GOMAXPROCS(0), 1))
			b.ResetTimer()
			b.RunParallel(func(pb *testing.PB) {
				next := memory.State{Key: fmt.Sprint(writers.Add(1)), Value: json.RawMessage(`{"n":1}`)}
				for pb.Next() {
					old, _ := lane.Get(ctx, "p", next.Key)
					if _, swapped, err := lane.Swap(ctx, "p", old.Version, next, 0); !swapped {
						b.Errorf("not swapped: %v", err)
						return
					}
				}
			})
		})
	}
}
