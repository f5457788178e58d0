package hot_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/hot"
)

func TestMemoryBoundsEachProject(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m, big := hot.NewMemory(), strings.Repeat("1", 30<<20)
		third := memory.State{Key: "c", Value: json.RawMessage(big)}
		a := set(t, m, "a", 0, big, 0)
		set(t, m, "b", 0, big, time.Minute)
		if _, swapped, err := m.Swap(t.Context(), "p", 0, third, 0); swapped || !errors.Is(err, hot.ErrFull) {
			t.Fatalf("over the bound: swapped %v, %v", swapped, err)
		}
		if _, swapped, err := m.Swap(t.Context(), "other", 0, third, 0); !swapped {
			t.Fatalf("another project has no room: %v", err)
		}
		a = set(t, m, "a", a, big, 0) // in the room of what it replaces
		time.Sleep(time.Minute)
		set(t, m, "c", 0, big, 0) // in the room of b, which nobody has read since
		set(t, m, "a", a, "", 0)
		set(t, m, "d", 0, big, 0)
	})
}

func TestMemoryExpiresByTheLatestTTL(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := hot.NewMemory()
		for _, seconds := range []time.Duration{3, 1, 5, 2, 4, 0} {
			key := fmt.Sprint(int(seconds))
			set(t, m, key, set(t, m, key, 0, "1", 2500*time.Millisecond), "1", seconds*time.Second)
		}
		for second := 1; second <= 5; second++ {
			time.Sleep(time.Second - time.Nanosecond)
			wantGet(t, m, fmt.Sprint(second), nil)
			time.Sleep(time.Nanosecond)
			wantGet(t, m, fmt.Sprint(second), memory.ErrNotFound)
		}
		wantGet(t, m, "0", nil)
	})
}

func TestMemoryVersionsRiseOnAStoppedClockAndOverARestart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := hot.NewMemory()
		first := set(t, m, "k", set(t, m, "k", 0, "1", 0), "2", 0)
		set(t, m, "k", first, "", 0)
		second := set(t, m, "k", 0, "3", 0)
		time.Sleep(time.Millisecond)
		if third := set(t, hot.NewMemory(), "k", 0, "4", 0); second <= first || third <= second {
			t.Errorf("versions %d, %d, %d", first, second, third)
		}
	})
}

func TestMemorySharesNoBytesWithCallers(t *testing.T) {
	m := hot.NewMemory()
	s := memory.State{Key: "k", Value: json.RawMessage("1"), Scopes: []string{"a"}}
	m.Swap(t.Context(), "p", 0, s, 0)
	for range 2 {
		s.Value[0], s.Scopes[0] = '2', "b"
		if s, _ = m.Get(t.Context(), "p", "k"); string(s.Value) != "1" || s.Scopes[0] != "a" {
			t.Fatalf("it changed to %+v", s)
		}
	}
}

func TestMemoryBurstIsOneSecondsWorth(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := hot.NewMemory()
		for range 2 {
			for i := range 4 {
				if wait := m.Wait(t.Context(), "a", 4); wait != 0 {
					t.Fatalf("request %d waits %v", i, wait)
				}
			}
			if wait := m.Wait(t.Context(), "a", 4); wait != time.Second/4 {
				t.Fatalf("the fifth waits %v", wait)
			}
			time.Sleep(time.Hour)
		}
	})
}

func TestMemoryForgetsOnlyQuietCallers(t *testing.T) {
	m, ctx := hot.NewMemory(), t.Context()
	m.Wait(ctx, "quiet", hourly)
	m.Wait(ctx, "busy", hourly)
	for i := range 1 << 16 {
		m.Wait(ctx, fmt.Sprint(i), hourly)
		if m.Wait(ctx, "busy", hourly) == 0 {
			t.Fatalf("the busy caller was forgotten after %d others", i)
		}
	}
	if m.Wait(ctx, "quiet", hourly) != 0 {
		t.Error("the quiet caller is still remembered")
	}
}
