package distill

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// ellipsis marks where text was left out.
const ellipsis = "..."

// head returns at most the first n bytes of s, in whole characters.
func head(s string, n int) string {
	if len(s) <= n {
		return s
	}
	for i := 1; i < utf8.UTFMax && n > 0 && !utf8.RuneStart(s[n]); i++ {
		n--
	}
	return s[:n]
}

// tail returns at most the last n bytes of s, in whole characters.
func tail(s string, n int) string {
	if len(s) <= n {
		return s
	}
	s = s[len(s)-n:]
	for i := 1; i < utf8.UTFMax && s != "" && !utf8.RuneStart(s[0]); i++ {
		s = s[1:]
	}
	return s
}

// excerpt returns the start of s as one printable line of about n bytes at
// most. It ends between words where it can: half a path reads like a whole one.
func excerpt(s string, n int) string {
	s = strings.TrimSpace(s)
	if len(s) <= n {
		return printable(s)
	}
	s = printable(head(s, n))
	if i := strings.LastIndexByte(s, ' '); i > len(s)/2 {
		s = s[:i+1]
	}
	return s + ellipsis
}

// printable drops terminal colours and broken characters, and turns whatever
// could break a line into a space.
func printable(s string) string {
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

// indented returns s with every line but the first moved off the margin.
func indented(s string) string {
	var lines []string
	for line := range strings.Lines(s) {
		if line = printable(line); line != "" {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "\n  ")
}

// defused returns s with no tag that Lore or a client frames text with. The
// weight is unchanged, so it can be the last step of rendering.
func defused(s string) string {
	var b []byte
	for i := range len(s) {
		if s[i] != '<' {
			continue
		}
		name := strings.ToLower(head(strings.TrimLeft(s[i+1:], "/ \t\n"), 16))
		if startsWithAny(name, "lore-", "lore>", "lore ", "system-reminder") {
			if b == nil {
				b = []byte(s)
			}
			b[i] = '['
		}
	}
	if b == nil {
		return s
	}
	return string(b)
}

func containsAny(s string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(p string) bool { return strings.Contains(s, p) })
}

func startsWithAny(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(s, p) })
}

func endsWithAny(s string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(p string) bool { return strings.HasSuffix(s, p) })
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// A wordList is a set of words, each between spaces.
type wordList string

func (l wordList) has(word string) bool {
	return word != "" && strings.Contains(string(l), " "+word+" ")
}
