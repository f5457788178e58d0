package tokens

import (
	"hash/maphash"
	"math/rand/v2"
	"strings"
	"sync/atomic"
)

// At most buckets × ways words of maxCached bytes are held, which is 5 MB.
const (
	buckets   = 8 << 10
	ways      = 4
	maxCached = 128
)

// A cache holds the counts of words, and takes no lock. A word's hash picks its
// bucket, and a full bucket forgets one at random. The zero cache is empty.
type cache [buckets][ways]atomic.Pointer[entry]

type entry struct {
	word  string
	count int
}

var seed = maphash.MakeSeed()

func (c *cache) bucket(word string) *[ways]atomic.Pointer[entry] {
	return &c[maphash.String(seed, word)%buckets]
}

func (c *cache) get(word string) (count int, ok bool) {
	bucket := c.bucket(word)
	for i := range bucket {
		if e := bucket[i].Load(); e != nil && e.word == word {
			return e.count, true
		}
	}
	return 0, false
}

func (c *cache) put(word string, count int) {
	if len(word) > maxCached {
		return
	}
	e := &entry{strings.Clone(word), count} // a copy, so as not to hold the whole text
	bucket := c.bucket(word)
	for i := range bucket {
		if bucket[i].CompareAndSwap(nil, e) {
			return
		}
	}
	bucket[rand.N(ways)].Store(e)
}
