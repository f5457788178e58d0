package tokens

import (
	"unicode"
	"unicode/utf8"
)

// A class is a set of characters that o200k's pattern treats alike. Classes
// combine with |.
type class uint8

const (
	letter class = 1 << iota
	mark         // an accent, which counts both as a letter and as a sign
	digit
	newline
	space
	apostrophe
	slash
	sign
)

// Before it merges bytes, o200k cuts text into pieces of these forms:
//
//	a sign or a space at most, letters and marks, an ending such as 's
//	up to three digits
//	a space at most, signs, then newlines and slashes
//	white space, up to its last newline or else short of the next piece's space
//
// No token spans two pieces. followers returns the classes that may continue a
// piece after a character of class c, or move the cut before it.
func (c class) followers() class {
	switch c {
	case letter:
		return letter | mark | apostrophe
	case digit:
		return digit
	case newline:
		return newline | space | slash
	case space:
		return ^class(0)
	default:
		return ^(space | digit)
	}
}

func classOf(r rune) class {
	switch {
	case unicode.IsLetter(r):
		return letter
	case unicode.IsMark(r):
		return mark
	case unicode.IsNumber(r):
		return digit
	case r == '\n', r == '\r':
		return newline
	case unicode.IsSpace(r):
		return space
	case r == '\'':
		return apostrophe
	case r == '/':
		return slash
	}
	return sign
}

var ascii = func() (table [utf8.RuneSelf]struct{ class, followers class }) {
	for r := range table {
		table[r].class = classOf(rune(r))
		table[r].followers = table[r].class.followers()
	}
	return table
}()

// wordLen returns the length of the first word in s: one piece or several, which
// have the same tokens alone as they have in s.
func wordLen(s string) int {
	allowed := ^class(0)
	for i, r := range s {
		var own, followers class
		if r < utf8.RuneSelf {
			own, followers = ascii[r].class, ascii[r].followers
		} else {
			own = classOf(r)
			followers = own.followers()
		}
		if own&allowed == 0 {
			return i
		}
		allowed = followers
	}
	return len(s)
}
