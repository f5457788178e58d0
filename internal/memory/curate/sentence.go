package curate

import (
	"strings"
	"unicode"
)

// A sentence is a piece of a passage, with a copy for patterns to match.
type sentence struct {
	text string
	// masked is text, byte for byte, with ASCII in lower case and the inside of
	// quotes and code spans blanked: those words are mentioned, not meant.
	masked string
	offset int // of text in its passage
}

var (
	quoted = lazy("`[^`]*`", `"[^"]*(?:"|$)`, `“[^”]*(?:”|$)`, `「[^」]*」`, `\B'\b[^']*'\B`, `<(?:\w+-\w[\w-]*|quote|pre|code)>.*`)

	sentenceEnd  = lazy(`[.!?]+[)*]*(?:\s+|$)`, `[。！？]+\s*`)
	abbreviation = lazy(`\b(?:e\.g|i\.e|etc|vs|cf|approx|incl)\.\s*$`, `(?:\s|/)\.+\s*$`)
	clauseEnd    = lazy(`,? (?:because|since|so that|otherwise)\b`, `(?:;| [—–-]) `, `, (?:as|it|it's|they|which) `, ` \(`, `[，、]?(?:因为|なぜなら)`)
	reason       = lazy(`^(?:because|otherwise|the reason is|reason:|unless\b|except\b)`)
)

// sentences splits a passage. A reason or an exception stays with the sentence before it.
func sentences(text string) []sentence {
	whole := sentence{text: text, masked: mask(text)}
	if body := strings.TrimSuffix(whole.masked, "."); text != "" && !sentenceEnd.in(body) {
		return []sentence{whole.from(0)} // the usual case, which needs no search
	}
	var all []sentence
	start := 0
	for _, m := range sentenceEnd.indexes(whole.masked) {
		if abbreviation.in(whole.masked[max(start, m[0]-8):m[1]]) || reason.in(whole.masked[m[1]:]) {
			continue
		}
		all = append(all, whole.slice(start, m[1]))
		start = m[1]
	}
	if start < len(text) {
		all = append(all, whole.slice(start, len(text)))
	}
	return all
}

func mask(text string) string {
	// NULs pad a straight apostrophe to the three bytes of a curly one.
	b := []byte(strings.ReplaceAll(text, "’", "\x00'\x00"))
	for i, c := range b {
		if 'A' <= c && c <= 'Z' {
			b[i] += 'a' - 'A'
		}
	}
	for _, m := range quoted.indexes(text) {
		for i := m[0]; i < m[1]; i++ {
			b[i] = '_'
		}
	}
	return string(b)
}

// slice returns a range of the sentence without the spaces around it.
func (s sentence) slice(start, end int) sentence {
	text := strings.TrimLeftFunc(s.text[start:end], unicode.IsSpace)
	start = end - len(text)
	text = strings.TrimRightFunc(text, unicode.IsSpace)
	return sentence{text, s.masked[start : start+len(text)], s.offset + start}
}

func (s sentence) from(start int) sentence { return s.slice(start, len(s.text)) }

// mainClause returns the sentence without a reason or an aside that follows it.
func (s sentence) mainClause() sentence {
	const shortest = len("use tabs")
	if m := clauseEnd.index(s.masked); m != nil && m[0] >= shortest {
		return s.slice(0, m[0])
	}
	return s
}

// drop removes every repetition of a leading pattern, and reports whether there was one.
func (s sentence) drop(p pattern) (sentence, bool) {
	dropped := false
	for n := p.end(s.masked); n > 0; n = p.end(s.masked) {
		s, dropped = s.from(n), true
	}
	return s, dropped
}

// plain returns the masked words with even spacing, their usual spelling and no
// emphasis. Its offsets are no longer those of the text.
func (s sentence) plain() string {
	return respelled(oneLine(strings.Map(func(r rune) rune {
		if r == 0 || r == '*' {
			return -1
		}
		return r
	}, s.masked)))
}

func oneLine(s string) string {
	for i := range len(s) {
		if c := s[i]; c < ' ' || c > '~' || c == ' ' && (i == 0 || i == len(s)-1 || s[i+1] == ' ') {
			return strings.Join(strings.Fields(s), " ")
		}
	}
	return s
}
