package orchestrate

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/lore/lore/internal/local/registry"
	"github.com/lore/lore/internal/wire"
)

const (
	// MaxPieces bounds an input, and with that the wait for an answer.
	MaxPieces = 64
	// MinWindow is the least that holds a piece, a request's ends and a note.
	MinWindow = 256

	maxRounds     = 4
	maxEndTokens  = 400
	maxNoteTokens = 1000
	// minPiece is the size under which a piece that is refused is not to blame.
	minPiece = 32
)

// MapReduce answers a request that is too long for a window of some tokens. The best
// model for extraction takes notes on each piece, then on the notes while those are too
// long themselves, and the primary answers from them.
//
// Half of the window is for a piece. The rest is for the request's ends, the note, and
// text that has more tokens than it is reckoned to.
func (o *Orchestrator) MapReduce(ctx context.Context, request string, window int) (result Result, err error) {
	if window < MinWindow {
		return result, fmt.Errorf("a window of %d tokens is too small to divide", window)
	}
	f, room := frameOf(request, min(window/16, maxEndTokens)), window/2
	if size := wire.Estimate(f.Piece); size > MaxPieces*room {
		return result, fmt.Errorf("the input has about %d tokens, and the most that is read in pieces is %d", size, MaxPieces*room)
	}
	noteTokens := min(window/8, maxNoteTokens)
	if o.MaxTokens > 0 {
		noteTokens = min(noteTokens, o.MaxTokens)
	}
	for range maxRounds {
		steps, err := o.round(ctx, f, pieces(f.Piece, room), noteTokens)
		if err != nil {
			return Result{}, err
		}
		result.Steps = append(result.Steps, steps...)
		if f = f.around(notesOf(steps)); wire.Estimate(f.Piece) > room {
			continue
		}
		o.Models.Progress("")
		result.Reply, err = o.Models.Ask(ctx, Call{Model: o.Primary, Text: render("reduce", f), Place: Instead})
		if !errors.Is(err, ErrTooLong) {
			return result, err
		}
	}
	return Result{}, fmt.Errorf("the notes on the input are still too long after %d rounds", maxRounds)
}

// round reads pieces in turn: one model has them all, and takes one call at a time.
func (o *Orchestrator) round(ctx context.Context, f frame, pieces []string, noteTokens int) (steps []Outcome, err error) {
	progress := o.counter("piece", len(pieces))
	for i, piece := range pieces {
		read, err := o.read(ctx, f, piece, noteTokens)
		if err != nil {
			return nil, fmt.Errorf("piece %d of %d: %w", i+1, len(pieces), err)
		}
		steps = append(steps, read...)
		progress()
	}
	return steps, nil
}

// read takes notes on a piece, or on its halves if it proves too long.
func (o *Orchestrator) read(ctx context.Context, f frame, piece string, noteTokens int) (steps []Outcome, err error) {
	call := Call{Model: o.Models.Best(registry.Extraction), Text: render("map", f.around(piece)), MaxTokens: noteTokens}
	outcome, err := o.attempt(ctx, call, nil)
	if size := wire.Estimate(piece); errors.Is(err, ErrTooLong) && size > minPiece {
		first := head(piece, size/2)
		for _, half := range []string{first, piece[len(first):]} {
			read, err := o.read(ctx, f, half, noteTokens)
			if err != nil {
				return nil, err
			}
			steps = append(steps, read...)
		}
		return steps, nil
	}
	outcome.Task = registry.Extraction
	return []Outcome{outcome}, err
}

func notesOf(steps []Outcome) string {
	var notes []string
	for _, s := range steps {
		if !strings.EqualFold(strings.Trim(s.text, ".*`\" "), "none") {
			notes = append(notes, s.text)
		}
	}
	return strings.Join(notes, "\n\n")
}
