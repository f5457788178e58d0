// Package compress shortens prose with LLMLingua-2 (Pan et al., 2024): a token
// classifier says how much each word matters, and those that matter least are left out.
//
// The classifier only ranks. What may go at all is decided by rules: plain words in
// lines of prose, and never code, paths, numbers, names or negations.
package compress

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/lore/lore/internal/model/encoder"
)

// A Classifier labels the tokens at the start of a text, as [encoder.Model] does.
type Classifier interface {
	Classify(ctx context.Context, text string) ([]encoder.Label, error)
}

// The classes of an LLMLingua-2 model, which does not name them.
const dropLabel, keepLabel = "LABEL_0", "LABEL_1"

// An Edit says which bytes of one text to leave out, and holds none of them. It is
// lengths as varints, kept and dropped in turn. The empty one changes nothing.
type Edit []byte

// Apply returns the shortened text. It returns the text whole if the edit does not fit it.
func (e Edit) Apply(text string) string {
	var short strings.Builder
	rest := text
	for keep := true; len(e) > 0; keep = !keep {
		n, size := binary.Uvarint(e)
		if size <= 0 || n > uint64(len(rest)) {
			return text
		}
		if keep {
			short.WriteString(rest[:n])
		}
		e, rest = e[size:], rest[n:]
	}
	return short.String() + rest
}

// Shorten returns the edit that keeps the given share of a text's prose, and of the
// rest whatever the rules protect.
func Shorten(ctx context.Context, c Classifier, text string, rate float64) (Edit, error) {
	words := proseWords(text)
	if err := weigh(ctx, c, text, words); err != nil {
		return nil, err
	}
	ranked := make([]*word, len(words))
	for i := range words {
		ranked[i] = &words[i]
	}
	slices.SortStableFunc(ranked, func(a, b *word) int { return cmp.Compare(a.weight, b.weight) })
	for _, w := range ranked[:int(float64(len(ranked))*(1-rate))] {
		w.dropped = !w.fixed
	}
	return omitting(text, words), nil
}

// omitting returns the edit that leaves out the dropped words, each run of them with one
// of the spaces beside it. A clause that goes whole takes its comma along, and a sentence
// keeps its last word.
func omitting(text string, words []word) (edit Edit) {
	done := 0
	for i := 0; i < len(words); i++ {
		if !words[i].dropped {
			continue
		}
		first := i
		for i+1 < len(words) && words[i+1].dropped && text[words[i].end:words[i+1].start] == " " {
			i++
		}
		from, to := words[first].start, words[i].end
		switch follows := first > 0 && text[words[first-1].end:from] == " "; {
		case strings.HasPrefix(text[to:], " "):
			to++
		case follows:
			from--
		case strings.HasPrefix(text[to:], ", "):
			to += 2
		default:
			to = words[i].start
		}
		if to > from {
			edit = binary.AppendUvarint(binary.AppendUvarint(edit, uint64(from-done)), uint64(to-from))
			done = to
		}
	}
	return edit
}

// weigh gives each word its tokens' mean probability of being kept. A word that the
// classifier does not read counts as sure to be.
func weigh(ctx context.Context, c Classifier, text string, words []word) error {
	for len(words) > 0 {
		// The classifier reads prose only, so all else is left out of its passage.
		var passage strings.Builder
		var starts []int
		for i := 0; i < len(words) && passage.Len() < maxPassage; i++ {
			starts = append(starts, passage.Len())
			passage.WriteString(text[words[i].start:words[i].stop] + " ")
		}
		labels, err := c.Classify(ctx, passage.String())
		if err != nil {
			return err
		}
		sums, counts, read := make([]float32, len(starts)), make([]float32, len(starts)), 0
		for _, l := range labels {
			keep := l.Probability
			if l.Name == dropLabel {
				keep = 1 - keep
			} else if l.Name != keepLabel {
				return fmt.Errorf("it has the class %q, so it is not an LLMLingua-2 model", l.Name)
			}
			read, _ = slices.BinarySearch(starts, l.Start+1)
			if w := words[read-1]; l.Start < starts[read-1]+w.end-w.start {
				sums[read-1], counts[read-1] = sums[read-1]+keep, counts[read-1]+1
			}
		}
		read = wholeSentences(text, words, max(read, 1))
		for i := range read {
			if words[i].weight = 1; counts[i] > 0 {
				words[i].weight = sums[i] / counts[i]
			}
		}
		words = words[read:]
	}
	return nil
}

// maxPassage is more bytes than a model's 512 tokens usually cover.
const maxPassage = 4 << 10

// wholeSentences returns how many of the words that were read end with a sentence, so
// that the next passage starts with one. It gives up at half of them.
func wholeSentences(text string, words []word, read int) int {
	for n := read; n > read/2 && read < len(words); n-- {
		if strings.ContainsAny(text[words[n-1].end:words[n-1].stop], ".!?") {
			return n
		}
	}
	return read
}
