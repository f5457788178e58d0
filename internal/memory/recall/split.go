package recall

import (
	"strings"

	"github.com/lore/lore/internal/memory"
)

// A Piece is a part of a text that is embedded by itself.
type Piece struct {
	Start int
	Text  string
}

// pieceBytes is about 150 tokens of prose, and 250 of code.
const pieceBytes = 700

// Split returns the first pieces of a text, which end with a paragraph, a line, a sentence
// or a word where they can.
func Split(text string, limit int) (pieces []Piece) {
	for start := 0; start < len(text) && len(pieces) < limit; {
		end := len(text)
		if end-start > pieceBytes {
			end = memory.CharStart(text, start+pieceBytes)
			for _, stop := range []string{"\n\n", "\n", ". ", " "} {
				if i := strings.LastIndex(text[start:end], stop); i > pieceBytes/2 {
					end = start + i + len(stop)
					break
				}
			}
		}
		if piece := strings.TrimSpace(text[start:end]); piece != "" {
			pieces = append(pieces, Piece{start, piece})
		}
		start = max(end, start+1)
	}
	return pieces
}
