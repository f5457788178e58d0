package route

import (
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// An instruction stands before or after the text that it is about, so only the ends
// of a prompt are read, in tokens, and the opening counts twice.
const headTokens, tailTokens, openingTokens = 64, 32, 8

// stemLength is where a word is cut, so that its forms and misspellings meet.
const stemLength = 6

// features returns the distinct features of a prompt, sorted: tokens, pairs of them,
// and a few marks of its shape.
func features(prompt string) []string {
	all := tokenize(prompt)
	numbers := 0
	for _, token := range all {
		if token == "0" {
			numbers++
		}
	}
	found := []string{"size=" + strconv.Itoa(bits.Len(uint(len(all)))), "numbers=" + strconv.Itoa(bits.Len(uint(numbers)))}
	if len(all) > headTokens+tailTokens {
		all = slices.Delete(all, headTokens, len(all)-tailTokens)
	}
	previous := "^"
	for i, token := range all {
		found = append(found, token, previous+" "+token)
		previous = token
		if i < openingTokens {
			found = append(found, "opens="+token)
		}
	}
	found = append(found, previous+" $")
	slices.Sort(found)
	return slices.Compact(found)
}

// tokenize returns a text's words in lower case, its signs, "0" for each number and
// "¶" for each run of line breaks. In scripts without spaces a character is a word.
func tokenize(text string) []string {
	tokens := make([]string, 0, len(text)/4)
	for text = strings.ToLower(strings.TrimSpace(text)); text != ""; {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case r == '\n' || r == '\r':
			tokens, size = append(tokens, "¶"), span(text, unicode.IsSpace)
		case unicode.IsSpace(r) || !unicode.IsGraphic(r):
		case unicode.IsDigit(r):
			tokens, size = append(tokens, "0"), span(text, func(r rune) bool { return unicode.IsDigit(r) || r == '.' || r == ',' })
		case inWord(r):
			size = span(text, func(r rune) bool { return inWord(r) || r == '\'' || r == '’' })
			tokens = append(tokens, stem(text[:size]))
		case strings.ContainsRune(`'‘’“”«»`, r):
			tokens = append(tokens, `"`)
		default:
			tokens = append(tokens, string(r))
		}
		text = text[size:]
	}
	return tokens
}

func inWord(r rune) bool { return r < '⺀' && unicode.IsLetter(r) }

// span returns the length of the start of text whose characters all pass.
func span(text string, pass func(rune) bool) int {
	return len(text) - len(strings.TrimLeftFunc(text, pass))
}

func stem(word string) string {
	word = strings.ReplaceAll(strings.ReplaceAll(word, "'", ""), "’", "")
	n := 0
	for i := range word {
		if n++; n > stemLength {
			return word[:i]
		}
	}
	return word
}
