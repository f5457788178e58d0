package wordpiece

import (
	"iter"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// A span is a range of bytes in the text as it was given.
type span struct{ start, end int }

// A word is normalised text between spaces, or one punctuation mark or ideograph.
type word struct {
	text   []byte // at most maxWord characters of it
	origin []span // for each byte of text
	length int    // in characters
	end    int
}

func (w *word) add(r rune, from span) {
	w.length, w.end = w.length+1, from.end
	if w.length <= maxWord {
		w.text = utf8.AppendRune(w.text, r)
		for len(w.origin) < len(w.text) {
			w.origin = append(w.origin, from)
		}
	}
}

// words yields the same word each time, with new content.
func (o Options) words(text string) iter.Seq[*word] {
	return func(yield func(*word) bool) {
		var w word
		flush := func() bool {
			more := w.length == 0 || yield(&w)
			w = word{text: w.text[:0], origin: w.origin[:0]}
			return more
		}
		var normal []rune
		for at, r := range text {
			normal = o.normalize(normal[:0], r)
			for _, n := range normal {
				alone := isPunctuation(n)
				if (alone || n == ' ') && !flush() {
					return
				}
				if n != ' ' {
					w.add(n, span{at, at + utf8.RuneLen(r)})
				}
				if alone && !flush() {
					return
				}
			}
		}
		flush()
	}
}

// normalize appends what r becomes. Every kind of space becomes ' '.
func (o Options) normalize(out []rune, r rune) []rune {
	switch {
	case r == '\t' || r == '\n' || r == '\r':
		return append(out, ' ')
	case ' ' <= r && r <= '~':
		return o.appendCased(out, r)
	case r == utf8.RuneError || unicode.In(r, unicode.Cc, unicode.Cf, unicode.Co): // invalid, or invisible
		return out
	case unicode.IsSpace(r):
		return append(out, ' ')
	case o.SplitChinese && isChinese(r):
		return append(o.appendStripped(append(out, ' '), r), ' ')
	}
	return o.appendStripped(out, r)
}

func (o Options) appendStripped(out []rune, r rune) []rune {
	if !o.StripAccents {
		return o.appendCased(out, r)
	}
	for _, part := range norm.NFD.String(string(r)) {
		if !unicode.Is(unicode.Mn, part) {
			out = o.appendCased(out, part)
		}
	}
	return out
}

func (o Options) appendCased(out []rune, r rune) []rune {
	switch {
	case !o.Lower:
		return append(out, r)
	case r == 'İ': // the one letter whose lower case is two characters
		return append(out, 'i', '\u0307')
	}
	return append(out, unicode.ToLower(r))
}

// isPunctuation takes in ASCII's symbols, such as $ and ^.
func isPunctuation(r rune) bool {
	return unicode.IsPunct(r) || r < utf8.RuneSelf && unicode.IsSymbol(r)
}

// isChinese has the library's ranges, which lack U+2B820 to U+2B91F and later extensions.
func isChinese(r rune) bool {
	return 0x3400 <= r && r <= 0x4DBF || 0x4E00 <= r && r <= 0x9FFF || 0xF900 <= r && r <= 0xFAFF ||
		0x20000 <= r && r <= 0x2A6DF || 0x2A700 <= r && r <= 0x2B81F || 0x2B920 <= r && r <= 0x2CEAF ||
		0x2F800 <= r && r <= 0x2FA1F
}
