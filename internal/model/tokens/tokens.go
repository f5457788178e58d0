// Package tokens counts text in o200k tokens, the unit of Lore's budgets.
package tokens

import (
	"math"
	"strings"
	"sync"

	"github.com/tiktoken-go/tokenizer/codec"
)

// The vocabulary takes tens of milliseconds and megabytes to load, so that waits
// until a count is really needed.
var o200k = sync.OnceValue(codec.NewO200kBase)

// counted holds the counts of recent words, of which most text is made.
var counted cache

// maxWord is the length in bytes of the longest word that is counted exactly.
// The time to merge one grows faster than its length.
const maxWord = 4 << 10

// Count returns the number of tokens in text, in linear time. It may count more,
// never fewer, where there is a DEL or an unbroken run of over 4 KB of letters,
// digits, signs or spaces.
func Count(text string) int { return countUpTo(text, math.MaxInt) }

// Fits reports whether text has at most budget tokens. A token is at least one
// byte, so short text needs no counting.
func Fits(text string, budget int) bool {
	return len(text) <= budget || countUpTo(text, budget) <= budget
}

// countUpTo stops as soon as the count is over the limit.
func countUpTo(text string, limit int) int {
	total := 0
	for text != "" && total <= limit {
		word := text[:wordLen(text)]
		text = text[len(word):]
		if len(word) == 1 {
			total++
			continue
		}
		n, ok := counted.get(word)
		if !ok {
			n = encodedLen(word)
			counted.put(word, n)
		}
		total += n
	}
	return total
}

// encodedLen asks the tokenizer, or else counts each byte as a token.
func encodedLen(word string) int {
	const del = "\x7f" // which the tokenizer skips, though it is a token
	if len(word) <= maxWord && !strings.Contains(word, del) {
		if n, err := o200k().Count(word); err == nil {
			return n
		}
	}
	return len(word)
}
