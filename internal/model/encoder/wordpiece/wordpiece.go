// Package wordpiece is BERT's tokenizer, as Hugging Face's tokenizers library has it.
// But text such as "[SEP]" is text here, never a special token, and characters are classed
// by Go's Unicode tables, which are newer than the library's.
package wordpiece

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// MaxBytes is how much of a text is read, which bounds the work on one that is all
	// spaces or all one word.
	MaxBytes = 64 << 10

	maxWord = 100 // characters; a longer word is unknown
)

// Options say how text is normalised.
type Options struct {
	Lower        bool
	StripAccents bool
	SplitChinese bool // each ideograph is a word
}

// A Token stands for text[Start:End]. A special token has an empty range.
type Token struct {
	ID         int
	Start, End int
}

// A Tokenizer is safe for concurrent use.
type Tokenizer struct {
	options           Options
	first, later      map[string]int32 // the pieces that start a word, and those that continue one
	longest, size     int
	unknown, cls, sep int
}

// New reads a vocabulary: one piece a line, in the order of their ids.
func New(vocabulary string, options Options) (*Tokenizer, error) {
	t := &Tokenizer{options: options, first: map[string]int32{}, later: map[string]int32{}}
	for line := range strings.Lines(vocabulary) {
		piece, continues := strings.CutPrefix(strings.TrimRightFunc(line, unicode.IsSpace), "##")
		if continues {
			t.later[piece] = int32(t.size)
		} else {
			t.first[piece] = int32(t.size)
		}
		t.longest = max(t.longest, len(piece))
		t.size++
	}
	for _, special := range []struct {
		name string
		id   *int
	}{{"[UNK]", &t.unknown}, {"[CLS]", &t.cls}, {"[SEP]", &t.sep}} {
		id, ok := t.first[special.name]
		if !ok {
			return nil, fmt.Errorf("the vocabulary has no %s", special.name)
		}
		*special.id = int(id)
	}
	return t, nil
}

// Size is the number of ids.
func (t *Tokenizer) Size() int { return t.size }

// Encode returns [CLS] text [SEP], with the text cut to make at most limit tokens in all.
func (t *Tokenizer) Encode(text string, limit int) []Token {
	return append(t.appendText([]Token{{ID: t.cls}}, text, limit-2), Token{ID: t.sep})
}

// EncodePair returns [CLS] a [SEP] b [SEP], and where b starts in it. To make at most limit
// tokens in all, the longer text is cut first.
func (t *Tokenizer) EncodePair(a, b string, limit int) (tokens []Token, second int) {
	room := max(limit-3, 0)
	first := t.appendText(nil, a, MaxBytes)
	rest := t.appendText(nil, b, max(room, len(first))) // enough to tell which is longer
	short, long := &first, &rest
	if len(first) > len(rest) {
		short, long = long, short
	}
	if len(first)+len(rest) > room {
		*short = (*short)[:min(len(*short), room/2)]
		*long = (*long)[:room-len(*short)]
	}
	tokens = append(append([]Token{{ID: t.cls}}, first...), Token{ID: t.sep})
	return append(append(tokens, rest...), Token{ID: t.sep}), len(tokens)
}

// appendText appends the first n tokens of text.
func (t *Tokenizer) appendText(tokens []Token, text string, n int) []Token {
	limit := len(tokens) + max(n, 0)
	for w := range t.options.words(text[:min(len(text), MaxBytes)]) {
		if tokens = t.appendWord(tokens, w); len(tokens) >= limit {
			return tokens[:limit]
		}
	}
	return tokens
}

// appendWord takes the longest piece each time. If at some point none fits, the whole word
// is unknown.
func (t *Tokenizer) appendWord(tokens []Token, w *word) []Token {
	before, pieces := len(tokens), t.first
	for from := 0; from < len(w.text); pieces = t.later {
		id, size := t.longestPiece(pieces, w.text[from:])
		if size == 0 || w.length > maxWord {
			return append(tokens[:before], Token{ID: t.unknown, Start: w.origin[0].start, End: w.end})
		}
		tokens = append(tokens, Token{ID: id, Start: w.origin[from].start, End: w.origin[from+size-1].end})
		from += size
	}
	return tokens
}

func (t *Tokenizer) longestPiece(pieces map[string]int32, text []byte) (id, size int) {
	for size = min(len(text), t.longest); size > 0; size-- {
		if size < len(text) && !utf8.RuneStart(text[size]) {
			continue
		}
		if id, ok := pieces[string(text[:size])]; ok {
			return int(id), size
		}
	}
	return 0, 0
}
