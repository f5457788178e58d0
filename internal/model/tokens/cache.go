package tokens

import (
	"hash/maphash"
	"math/rand/v2"
	"sync/atomic"
)

// At most buckets × ways words of up to maxCached bytes are held, in 1 MB.
const (
	buckets   = 32 << 10
	ways      = 4
	maxCached = 128
)

// A cache holds the counts of words, and takes no lock. A word is known by 56 bits of
// its hash, whose seed is secret; the other eight hold the count. A full bucket forgets
// one at random. The zero cache is empty.
type cache [buckets][ways]atomic.Uint64

const countBits = 0xff

var seed = maphash.MakeSeed()

func (c *cache) bucket(word string) (bucket *[ways]atomic.Uint64, mark uint64) {
	hash := maphash.String(seed, word)
	return &c[hash%buckets], hash &^ countBits
}

func (c *cache) get(word string) (count int, ok bool) {
	bucket, mark := c.bucket(word)
	for i := range bucket {
		if entry := bucket[i].Load(); entry&^countBits == mark {
			return int(entry & countBits), true
		}
	}
	return 0, false
}

func (c *cache) put(word string, count int) {
	if len(word) > maxCached {
		return
	}
	bucket, mark := c.bucket(word)
	for i := range bucket {
		if bucket[i].CompareAndSwap(0, mark|uint64(count)) {
			return
		}
	}
	bucket[rand.N(ways)].Store(mark | uint64(count))
}
