package hot

import (
	"math"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

const (
	// maxBuckets bounds the callers that are remembered. The one who has been quiet
	// for longest is forgotten, and so starts again with a full bucket.
	maxBuckets = 1 << 16
	// minRate keeps a wait within what a Duration holds.
	minRate = 1e-9
)

// buckets are the token buckets of one process. limit.lua does the same sums.
type buckets struct {
	mu  sync.Mutex
	lru *simplelru.LRU[string, bucket]
}

type bucket struct {
	tokens float64
	at     time.Time
}

func newBuckets() *buckets {
	lru, _ := simplelru.NewLRU[string, bucket](maxBuckets, nil) // fails only for a size below 1
	return &buckets{lru: lru}
}

func unlimited(perSecond float64) bool {
	return perSecond <= 0 || math.IsInf(perSecond, 1) || math.IsNaN(perSecond)
}

func (b *buckets) take(who string, perSecond float64) time.Duration {
	if unlimited(perSecond) {
		return 0
	}
	perSecond = max(perSecond, minRate)
	b.mu.Lock()
	defer b.mu.Unlock()
	now, tokens := time.Now(), max(perSecond, 1)
	if last, ok := b.lru.Get(who); ok {
		tokens = min(tokens, last.tokens+now.Sub(last.at).Seconds()*perSecond)
	}
	if tokens < 1 {
		return time.Duration(math.Ceil((1 - tokens) / perSecond * float64(time.Second)))
	}
	b.lru.Add(who, bucket{tokens - 1, now})
	return 0
}
