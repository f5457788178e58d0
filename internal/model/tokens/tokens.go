// Package tokens counts text in o200k tokens, the unit of Lore's budgets.
package tokens

import (
	"strings"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/tiktoken-go/tokenizer/codec"
)

// The vocabulary takes tens of milliseconds and megabytes to load, so that waits
// until a count is really needed.
var o200k = sync.OnceValue(codec.NewO200kBase)

// counted holds recent counts: the same facts go into pack after pack.
var counted, _ = lru.New[string, int](4096)

const (
	maxCached = 4 << 10
	// maxWord is the longest run without a space that is counted exactly. Merging
	// is quadratic in it.
	maxWord = 512
)

// Count returns the number of tokens in text, or more if it has a word of over
// 512 bytes, for which each byte counts as one.
func Count(text string) int {
	if n, ok := counted.Get(text); ok {
		return n
	}
	n, rest := 0, text
	for word := range strings.FieldsSeq(text) {
		if len(word) > maxWord && isASCII(word) {
			n, rest = n+len(word)+2, strings.Replace(rest, word, "", 1)
		}
	}
	exact, err := o200k().Count(rest)
	if err != nil {
		exact = len(rest)
	}
	if n += exact; len(text) <= maxCached {
		counted.Add(strings.Clone(text), n)
	}
	return n
}

func isASCII(s string) bool { return !strings.ContainsFunc(s, func(r rune) bool { return r > 127 }) }

// Fits reports whether text has at most budget tokens. A token is at least one
// byte, so short text needs no counting.
func Fits(text string, budget int) bool { return len(text) <= budget || Count(text) <= budget }
