package orchestrate

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/lore/lore/internal/wire"
)

func TestPiecesAreTheTextAgain(t *testing.T) {
	r, bits := rand.New(rand.NewPCG(3, 4)), []string{"word", " ", ". ", "\n", "\r\n\r\n", "語", "😀", "。", "0123456789012345678901234567890"}
	for range 500 {
		text, tokens := "", 2+r.IntN(40)
		for range r.IntN(200) {
			text += bits[r.IntN(len(bits))]
		}
		all := pieces(text, tokens)
		for _, piece := range append(all, tail(text, tokens)) {
			if wire.Estimate(piece) > tokens || !utf8.ValidString(piece) {
				t.Fatalf("%q is a piece of at most %d tokens", piece, tokens)
			}
		}
		equal(t, "the pieces joined", strings.Join(all, ""), text)
	}
}

var clue = regexp.MustCompile(`clue\d+`)

// haystack returns a request with a clue on every nth line, and the clues.
func haystack(lines, nth int) (request, clues string) {
	request = "Here is a log.\n\n"
	for i := range lines {
		if request += "Nothing much happened on this day.\n"; i%nth == nth/2 {
			request, clues = request+fmt.Sprintf("See clue%d.\n", i), clues+fmt.Sprintf(" clue%d", i)
		}
	}
	return request + "\nWhat are the clues?", clues[1:]
}

// noting is a model of some tokens that repeats the clues it sees, with padding in notes.
func noting(window int, padding string) func(context.Context, Call) (Reply, error) {
	return func(_ context.Context, c Call) (Reply, error) {
		found := strings.Join(clue.FindAllString(c.Text, -1), " ")
		switch {
		case wire.Estimate(c.Text) > window:
			return Reply{}, ErrTooLong
		case !strings.HasPrefix(c.Text, "Here is a log.") || !strings.Contains(c.Text, "What are the clues?"):
			return Reply{}, errors.New("the request is missing")
		case c.Place == Instead:
			return Reply{Text: found + strings.Repeat("!", strings.Count(c.Text, "None"))}, nil
		case found == "":
			return Reply{Text: "None."}, nil
		}
		return Reply{Text: found + padding}, nil
	}
}

func TestEveryPieceIsRead(t *testing.T) {
	for name, c := range map[string]struct {
		nth, window int
		padding     string
	}{
		"few notes": {90, 512, ""}, "notes on notes": {30, 512, strings.Repeat(" and", 50)}, "text with more tokens than reckoned": {90, 250, ""},
	} {
		t.Run(name, func(t *testing.T) {
			request, clues := haystack(300, c.nth)
			o, models := orchestrator(noting(c.window, c.padding))
			result, err := o.MapReduce(t.Context(), request, 512)
			must(t, err)
			equal(t, "the answer", result.Text, clues)
			equal(t, "the first and last models", models.calls[0].Model+" "+models.calls[len(models.calls)-1].Model, "small big")
			if first := len(pieces(frameOf(request, 32).Piece, 256)); (len(result.Steps) == first) != (name == "few notes") {
				t.Errorf("%d pieces took %d steps", first, len(result.Steps))
			}
		})
	}
}

func TestMapReduceGivesUp(t *testing.T) {
	request, _ := haystack(300, 90)
	o, models := orchestrator(saying("x"))
	_, err := o.MapReduce(t.Context(), strings.Repeat(request, 7), 512)
	fails(t, err, "the most that is read in pieces is 16384")
	equal(t, "calls for an input past the limit", len(models.calls), 0)

	o, _ = orchestrator(noting(10, ""))
	_, err = o.MapReduce(t.Context(), request, 512)
	fails(t, err, "piece 1 of 11: the prompt is too long")

	o, _ = orchestrator(saying(strings.Repeat("wordy ", 180)))
	_, err = o.MapReduce(t.Context(), request, 512)
	fails(t, err, "still too long")

	ctx, cancel := context.WithCancel(t.Context())
	o, models = orchestrator(func(context.Context, Call) (Reply, error) {
		cancel()
		return Reply{Text: "x"}, nil
	})
	_, err = o.MapReduce(ctx, request, 512)
	equal(t, "cancelled, after one call", errors.Is(err, context.Canceled) && len(models.calls) == 1, true)
}
