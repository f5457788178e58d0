package recall

import (
	"cmp"
	"slices"
	"strings"

	"github.com/lore/lore/internal/memory"
)

// passageBytes is about how much of a long text a result shows.
const passageBytes = 900

// A Passage is the part of a text that best matches a query.
type Passage struct {
	Text string
	// Offset is where it starts in the text, and Whole is set if it is all of it.
	Offset int
	Whole  bool
	// Coverage is the share of the query that it holds, from 0 to 1, and Literal is
	// set if it holds the query letter for letter.
	Coverage float64
	Literal  bool
}

// Passage finds the best passage of a text.
func (q Query) Passage(text string) Passage { return q.passage(text, none) }

const none = -1

// passage takes the piece that starts at a byte, if there is one, unless the words are elsewhere.
func (q Query) passage(text string, piece int) Passage {
	folded := memory.FoldASCII(text[:min(len(text), MaxIndexed)])
	start, end, coverage := q.densest(folded)
	literal := strings.Index(folded, q.literal)
	if literal >= 0 && (len(q.Phrase) > 1 || coverage == 0) {
		start, end, coverage = literal, literal+len(q.literal), 1
	}
	if piece != none && coverage < 0.5 {
		start = memory.CharStart(text, piece)
		end = memory.CharStart(text, start+pieceBytes)
	}
	p := Passage{Text: text, Whole: true, Coverage: coverage, Literal: literal >= 0}
	if len(text) <= passageBytes*3/2 {
		return p
	}
	margin := max(0, passageBytes-(end-start))
	from := memory.CharStart(text, start-margin/3)
	to := memory.CharStart(text, max(end, from+passageBytes))
	// Whole lines read better, where there is one to start or end on.
	if i := strings.IndexByte(text[from:start], '\n'); i >= 0 && from > 0 {
		from += i + 1
	}
	if i := strings.LastIndexByte(text[min(end, to):to], '\n'); i >= 0 && to < len(text) {
		to = end + i
	}
	p.Text, p.Offset, p.Whole = text[from:to], from, false
	if from > 0 {
		p.Text = "…" + p.Text
	}
	if to < len(text) {
		p.Text += "…"
	}
	return p
}

// densest returns the stretch of a text that holds the most of the keywords.
// Longer keywords weigh more, as a cheap sign of being rare.
func (q Query) densest(folded string) (start, end int, coverage float64) {
	const maxPlaces = 500 // of one keyword
	type place struct{ at, end, keyword int }
	var places []place
	weights, total := make([]int, len(q.Keywords)), 0
	for k, term := range q.Keywords {
		weights[k] = min(len(term), 10)
		total += weights[k]
		if len(term) > 3 {
			term = strings.TrimRight(term, "ie") // a stem's last letter is often not the word's
		}
		for at, n := 0, 0; n < maxPlaces && term != ""; n++ {
			i := strings.Index(folded[at:], term)
			if i < 0 {
				break
			}
			at += i + len(term)
			places = append(places, place{at - len(term), at, k})
		}
	}
	slices.SortFunc(places, func(a, b place) int { return cmp.Compare(a.at, b.at) })
	counts, first, weight, best := make([]int, len(weights)), 0, 0, 0
	for _, p := range places {
		if counts[p.keyword]++; counts[p.keyword] == 1 {
			weight += weights[p.keyword]
		}
		for ; p.at-places[first].at > passageBytes*2/3 || counts[places[first].keyword] > 1; first++ {
			if k := places[first].keyword; counts[k] == 1 {
				weight -= weights[k]
			}
			counts[places[first].keyword]--
		}
		if weight > best {
			best, start, end = weight, places[first].at, p.end
		}
	}
	return start, end, float64(best) / float64(max(total, 1))
}
