package memory

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// OneLine returns text with each run of white space or control characters as
// one space, so that it cannot start a line of its own wherever it is shown.
func OneLine(text string) string {
	if isPlainLine(text) {
		return text
	}
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
}

// isPlainLine reports whether text is printable ASCII with single spaces between its words.
func isPlainLine(text string) bool {
	last := byte(' ')
	for i := range len(text) {
		if text[i] < ' ' || text[i] > '~' || text[i] == ' ' && last == ' ' {
			return false
		}
		last = text[i]
	}
	return last != ' '
}

// Clip returns at most n bytes of text, ending on a whole character, and an
// ellipsis if that is not all.
func Clip(text string, n int) string {
	if len(text) <= n {
		return text
	}
	return text[:CharStart(text, n)] + "…"
}

// CharStart returns the start of the character that holds byte i, within text.
func CharStart(text string, i int) int {
	i = max(0, min(i, len(text)))
	for n := 1; n < utf8.UTFMax && i > 0 && i < len(text) && !utf8.RuneStart(text[i]); n++ {
		i--
	}
	return i
}

// Inert returns text that can neither open nor close one of the <lore-…> tags
// that frame stored text in a prompt.
func Inert(text string) string {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, "<")
		if out.WriteString(before); !found {
			return out.String()
		}
		if name := strings.TrimLeft(after[:min(len(after), 32)], "/ \t\r\n"); len(name) >= 5 && strings.EqualFold(name[:5], "lore-") {
			out.WriteString("&lt;")
		} else {
			out.WriteByte('<')
		}
		text = after
	}
}

// FoldASCII folds case and keeps every byte where it is.
func FoldASCII(text string) string {
	folded := []byte(text)
	for i, b := range folded {
		if b >= 'A' && b <= 'Z' {
			folded[i] = b + 'a' - 'A'
		}
	}
	return string(folded)
}
