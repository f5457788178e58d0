// Package plain cuts and tests text that may hold anything.
package plain

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Ellipsis marks where text was left out.
const Ellipsis = "..."

// Head returns at most the first n bytes of s, in whole characters.
func Head(s string, n int) string {
	if len(s) <= n {
		return s
	}
	for i := 1; i < utf8.UTFMax && n > 0 && !utf8.RuneStart(s[n]); i++ {
		n--
	}
	return s[:n]
}

// Tail returns at most the last n bytes of s, in whole characters.
func Tail(s string, n int) string {
	if len(s) <= n {
		return s
	}
	s = s[len(s)-n:]
	for i := 1; i < utf8.UTFMax && s != "" && !utf8.RuneStart(s[0]); i++ {
		s = s[1:]
	}
	return s
}

// Excerpt returns the start of s as one printable line of about n bytes at
// most. It ends between words where it can: half a path reads like a whole one.
func Excerpt(s string, n int) string {
	s = strings.TrimSpace(s)
	if len(s) <= n {
		return Printable(s)
	}
	s = Printable(Head(s, n))
	if i := strings.LastIndexByte(s, ' '); i > len(s)/2 {
		s = s[:i+1]
	}
	return s + Ellipsis
}

// Printable drops terminal colours and broken characters, and turns whatever
// could break a line into a space.
func Printable(s string) string {
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		switch {
		case r == utf8.RuneError:
			return -1
		case r != '\t' && unicode.IsControl(r), r == '\u2028', r == '\u2029':
			return ' '
		}
		return r
	}, uncoloured(s)))
}

func uncoloured(s string) string {
	const escape = "\x1b["
	if !strings.Contains(s, escape) {
		return s
	}
	parts := strings.Split(s, escape)
	for i := 1; i < len(parts); i++ {
		if rest := strings.TrimLeft(parts[i], "0123456789;?"); rest != "" {
			parts[i] = rest[1:]
		}
	}
	return strings.Join(parts, "")
}

// ContainsAny reports whether s holds one of the parts.
func ContainsAny(s string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(p string) bool { return strings.Contains(s, p) })
}

// StartsWithAny reports whether s has one of the prefixes.
func StartsWithAny(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(s, p) })
}

// EndsWithAny reports whether s has one of the suffixes.
func EndsWithAny(s string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(p string) bool { return strings.HasSuffix(s, p) })
}

// IsDigit reports whether c is an ASCII digit.
func IsDigit(c byte) bool { return '0' <= c && c <= '9' }

// Words is a set of words, each between spaces.
type Words string

// Has reports whether the word is in the set.
func (l Words) Has(word string) bool {
	return word != "" && strings.Contains(string(l), " "+word+" ")
}
