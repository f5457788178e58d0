// Package hottest is the behaviour that every [hot.Lane] must show.
package hottest

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/hot"
)

// Run tests a lane, in projects whose names it makes up.
func Run(t *testing.T, lane hot.Lane) {
	for _, c := range []struct {
		name string
		test func(project)
	}{
		{"keeps what it is given", keepsWhatItIsGiven},
		{"swaps only from the current version", swapsOnlyFromCurrent},
		{"never repeats a version", neverRepeatsAVersion},
		{"expires", expires},
		{"keeps projects apart", keepsProjectsApart},
		{"clears one project", clearsOneProject},
		{"is linearizable", func(p project) { linearizable(p.T, p.name, []hot.Lane{lane}) }},
	} {
		t.Run(c.name, func(t *testing.T) { c.test(project{t, lane, rand.Text()}) })
	}
}

// alike compares values as text, since cmp takes seconds over a megabyte of bytes.
var alike = cmp.Options{
	cmp.Transformer("text", func(value json.RawMessage) string { return string(value) }),
	cmp.FilterPath(func(p cmp.Path) bool { return p.String() == "Scopes" }, cmpopts.EquateEmpty()),
}

// A project is one test's part of a lane.
type project struct {
	*testing.T
	lane hot.Lane
	name string
}

// state returns a key with a value, or with none if value is empty.
func state(key, value string) memory.State {
	s := memory.State{Key: key}
	if value != "" {
		s.Value = json.RawMessage(value)
	}
	return s
}

func (p project) swap(old int64, next memory.State, ttl time.Duration) memory.State {
	p.Helper()
	now, swapped, err := p.lane.Swap(p.Context(), p.name, old, next, ttl)
	if err != nil || !swapped {
		p.Fatalf("swap of %q from %d: swapped %v, %v", next.Key, old, swapped, err)
	}
	if next.Value != nil && (now.Version <= old || now.Version >= 1<<53) {
		p.Fatalf("version %d follows %d", now.Version, old)
	}
	return now
}

func (p project) refuses(old int64, next memory.State) {
	p.Helper()
	if _, swapped, err := p.lane.Swap(p.Context(), p.name, old, next, 0); swapped || err != nil {
		p.Fatalf("swap of %q from the wrong version %d: swapped %v, %v", next.Key, old, swapped, err)
	}
}

func (p project) holds(want memory.State) {
	p.Helper()
	got, err := p.lane.Get(p.Context(), p.name, want.Key)
	if diff := cmp.Diff(want, got, alike); diff != "" || err != nil {
		p.Fatalf("%v (-want +got):\n%s", err, diff)
	}
}

func (p project) lacks(key string) {
	p.Helper()
	if got, err := p.lane.Get(p.Context(), p.name, key); !errors.Is(err, memory.ErrNotFound) {
		p.Fatalf("%q should be absent: %+v, %v", key, got, err)
	}
}

// awaitExpiry polls, since a lane's clock may be another process's.
func (p project) awaitExpiry(key string) {
	p.Helper()
	for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		if _, err := p.lane.Get(p.Context(), p.name, key); err != nil {
			break
		}
	}
	p.lacks(key)
}

func keepsWhatItIsGiven(p project) {
	for _, value := range []string{
		`null`, `""`, `{"b": 12345678901234567890, "a": [], "c": {}}`, `"\u0000 <é>"`, `"` + strings.Repeat("x", 1<<20) + `"`,
	} {
		next := state("hot/a b/é:{"+rand.Text(), value)
		next.Agent, next.Scopes = "coder", []string{"team:a,b", `"c"`}
		p.lacks(next.Key)
		now := p.swap(0, next, 0)
		next.Version = now.Version
		if diff := cmp.Diff(next, now, alike); diff != "" {
			p.Fatalf("-want +got:\n%s", diff)
		}
		p.holds(next)
		p.holds(p.swap(now.Version, state(next.Key, "1"), 0)) // without the agent and scopes
	}
}

func swapsOnlyFromCurrent(p project) {
	p.refuses(1, state("k", "0"))
	p.refuses(1, state("k", ""))
	p.swap(0, state("k", ""), 0)
	p.lacks("k")

	first := p.swap(0, state("k", "1"), 0)
	second := p.swap(first.Version, state("k", "2"), 0)
	for _, old := range []int64{0, -1, first.Version, second.Version + 1} {
		p.refuses(old, state("k", "3"))
		p.refuses(old, state("k", ""))
	}
	p.holds(second)

	p.swap(second.Version, state("k", ""), 0)
	p.lacks("k")
	p.refuses(second.Version, state("k", "3"))
}

func neverRepeatsAVersion(p project) {
	var highest int64
	for range 20 {
		now := p.swap(0, state("k", "1"), 0)
		if now.Version <= highest {
			p.Fatalf("a new life starts at %d, after %d", now.Version, highest)
		}
		for range 5 {
			now = p.swap(now.Version, state("k", "1"), 0)
		}
		highest = now.Version
		p.swap(highest, state("k", ""), 0)
	}
}

func expires(p project) {
	lease := p.swap(0, state("lease", "1"), time.Hour)
	if left := time.Until(lease.ExpiresAt); left < 50*time.Minute || left > 70*time.Minute {
		p.Fatalf("a lease of an hour has %v left", left)
	}
	p.holds(lease)
	lease = p.swap(lease.Version, lease, 0)
	if !lease.ExpiresAt.IsZero() {
		p.Fatalf("with no ttl it expires at %v", lease.ExpiresAt)
	}
	p.holds(lease)

	lease = p.swap(lease.Version, lease, time.Microsecond)
	p.awaitExpiry("lease")
	p.refuses(lease.Version, state("lease", "2"))
	next := p.swap(0, state("lease", "2"), 0)
	if next.Version <= lease.Version {
		p.Fatalf("a new life starts at %d, after %d", next.Version, lease.Version)
	}
	p.holds(next)
}

func keepsProjectsApart(p project) {
	for _, glue := range []string{"", ":", "/"} {
		// Joined by glue, project and key read the same in both.
		other := project{p.T, p.lane, p.name + glue + "a"}
		mine := p.swap(0, state("a"+glue+"b", "1"), 0)
		other.lacks(mine.Key)
		other.holds(other.swap(0, state("b", "2"), 0))
		p.holds(mine)
	}
}

func clearsOneProject(p project) {
	other := project{p.T, p.lane, p.name + ":a"}
	kept, before := other.swap(0, state("k", "1"), 0), p.swap(0, state("k", "1"), 0)
	p.swap(0, state("lease", "1"), time.Hour)
	if err := p.lane.Clear(p.Context(), p.name); err != nil {
		p.Fatal(err)
	}
	p.lacks("k")
	p.lacks("lease")
	other.holds(kept)
	if after := p.swap(0, state("k", "2"), 0); after.Version <= before.Version {
		p.Fatalf("a new life starts at %d, after %d", after.Version, before.Version)
	}
}
