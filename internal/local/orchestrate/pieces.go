package orchestrate

import (
	"sort"
	"strings"
	"unicode/utf8"

	"github.com/lore/lore/internal/wire"
)

// breaks are where text is best divided, the best first.
var breaks = []string{"\n\n", "\r\n\r\n", "\n", ". ", "? ", "。", " "}

// longest returns the most bytes, up to n, for which a part has no more than some tokens.
func longest(n, tokens int, part func(bytes int) string) int {
	return sort.Search(min(n, 4*tokens), func(i int) bool { return wire.Estimate(part(i+1)) > tokens })
}

// head returns the start of a text, of at most some tokens but one character at least.
// It ends at the best break in its second half.
func head(text string, tokens int) string {
	n := longest(len(text), tokens, func(n int) string { return text[:n] })
	if n == len(text) {
		return text
	}
	for _, b := range breaks {
		if at := strings.LastIndex(text[:n], b); at >= n/2 {
			return text[:at+len(b)]
		}
	}
	for n > 0 && !utf8.RuneStart(text[n]) {
		n--
	}
	_, first := utf8.DecodeRuneInString(text)
	return text[:max(n, first)]
}

// tail is head for a text's end, and may be empty.
func tail(text string, tokens int) string {
	n := longest(len(text), tokens, func(n int) string { return text[len(text)-n:] })
	if n == len(text) {
		return text
	}
	text = text[len(text)-n:]
	for _, b := range breaks {
		if at := strings.Index(text, b); at >= 0 && at <= n/2 {
			return text[at+len(b):]
		}
	}
	for text != "" && !utf8.RuneStart(text[0]) {
		text = text[1:]
	}
	return text
}

// Ends returns a text of about some tokens at most, without its middle if need be.
func Ends(text string, tokens int) string {
	if wire.Estimate(text) <= tokens {
		return text
	}
	return strings.TrimSpace(head(text, tokens/2)) + "\n[…]\n" + strings.TrimSpace(tail(text, tokens/2))
}

// pieces divides a text. Joined, they are the text again.
func pieces(text string, tokens int) (all []string) {
	for text != "" {
		piece := head(text, tokens)
		all, text = append(all, piece), text[len(piece):]
	}
	return all
}

// A frame is a request around some of its input. People write what they want before
// the input or after it, and nothing marks which, so both ends are shown each time.
type frame struct{ Opening, Piece, Closing string }

// frameOf divides a request into ends of at most some tokens each, and the rest.
func frameOf(request string, tokens int) frame {
	opening := head(request, tokens)
	closing := tail(request[len(opening):], tokens)
	return frame{strings.TrimSpace(opening), request[len(opening) : len(request)-len(closing)], strings.TrimSpace(closing)}
}

func (f frame) around(piece string) frame {
	f.Piece = strings.TrimSpace(piece)
	return f
}
