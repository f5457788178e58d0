// Package hot keeps what is volatile: the hot/ keys of working memory, and the
// rate limits. [Memory] keeps them for one process and [Valkey] for many. Neither
// knows who may read or write a key.
package hot

import (
	"context"
	"errors"
	"time"

	"github.com/lore/lore/internal/memory"
)

var (
	// ErrDown means that the lane's server did not serve a call. A swap that fails
	// with it may or may not have happened, and may yet happen.
	ErrDown = errors.New("the hot lane is down")
	// ErrFull means that a swap was refused for lack of room.
	ErrFull = errors.New("the hot lane is full")
)

// A Lane holds the volatile keys of every project. A key's versions rise, stay
// below 2^53 and never repeat, also after it was deleted, expired or lost in a
// restart. Across a restart this rests on the clock not being set back by more
// than the restart took.
type Lane interface {
	// Get returns memory.ErrNotFound if the key is absent or expired.
	Get(ctx context.Context, project, key string) (memory.State, error)

	// Swap replaces the key next.Key only if its version is still old, where 0
	// stands for absent. A nil next.Value deletes it, and a ttl of 0 keeps it for good.
	// It returns next with its Version and ExpiresAt filled in or, if it did not
	// swap, the state that it met, which is zero for an absent key.
	Swap(ctx context.Context, project string, old int64, next memory.State, ttl time.Duration) (now memory.State, swapped bool, err error)

	// Clear deletes a project's keys. One that is set meanwhile may stay.
	Clear(ctx context.Context, project string) error
}

// A Limiter keeps a token bucket for each caller. A bucket holds one second's
// worth of requests, and at least one.
type Limiter interface {
	// Wait takes a token and returns 0, or takes none and returns how long it is
	// until there is one. It does not sleep. A rate of 0 or less is no limit.
	Wait(ctx context.Context, who string, perSecond float64) time.Duration
}

// NextVersion returns the version that follows old. An absent key starts at the
// clock's microseconds, which is past the versions of its earlier lives as long as
// it changed less than once a microsecond.
func NextVersion(old int64, now time.Time) int64 {
	if old == 0 {
		return now.UnixMicro()
	}
	return old + 1
}
