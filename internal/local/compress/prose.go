package compress

import (
	_ "embed"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// A word is text[start:end]. Its closing punctuation goes on to stop, and always stays.
type word struct {
	start, end, stop int
	fixed            bool // by a rule
	weight           float32
	dropped          bool
}

var (
	//go:embed kept.txt
	keptList string
	// kept are the words whose loss would change a claim, and not just its grammar.
	kept = sync.OnceValue(func() map[string]bool {
		set := map[string]bool{}
		for line := range strings.Lines(keptList) {
			line, _, _ = strings.Cut(line, "#")
			for w := range strings.FieldsSeq(line) {
				set[w] = true
			}
		}
		return set
	})

	// literal matches inline code, maths, quotations, links and what is in brackets. One
	// that its line does not close takes the rest of it.
	literal = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile("``.*?(?:``|$)|`[^`]*`?" + `|\$[^$]+\$|"[^"]*"?|“[^”]*”?|(?:^|\s)['‘].*?['’](?:\W|$)|\[[^\]]*\]?|\w\([^)]*\)?`)
	})
	// marker matches what opens a line: an indent, and a list's bullet or number.
	marker = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[ \t]*(?:(?:[-*+•]|\d+[.)]) +)?`) })
)

// proseWords returns the words of a text's lines of prose.
func proseWords(text string) (words []word) {
	fence, at := "", 0
	for line := range strings.Lines(text) {
		opening := marker().FindString(line)
		body := strings.TrimSpace(line[len(opening):])
		switch {
		case fence != "":
			if strings.HasPrefix(body, fence) && strings.Trim(body, fence[:1]) == "" {
				fence = ""
			}
		case strings.HasPrefix(body, "```") || strings.HasPrefix(body, "~~~") || body == "$$":
			fence = body[:len(body)-len(strings.TrimLeft(body, body[:1]))]
		case strings.Count(body, "```")%2 == 1: // opened in mid-line
			fence = "```"
		case strings.TrimSpace(opening) == "" && (len(opening) >= 4 || strings.Contains(opening, "\t")): // indented code
		default:
			words = append(words, lineWords(line, len(opening), at)...)
		}
		at += len(line)
	}
	return words
}

// lineWords returns the words of a line from an offset on, or none if it is not
// clearly prose. The line starts at the given place in its text.
func lineWords(line string, from, at int) (words []word) {
	const minPlain = 4
	literals, plain, signs := literal().FindAllStringIndex(line, -1), 0, 0
	for field := range strings.FieldsSeq(line[from:]) {
		start := from + strings.Index(line[from:], field)
		from = start + len(field)
		for len(literals) > 0 && literals[0][1] <= start {
			literals = literals[1:]
		}
		core := strings.TrimRight(field, ".,;:!?")
		quoted := len(literals) > 0 && literals[0][0] < from
		w := word{start: at + start, end: at + start + len(core), stop: at + from, fixed: quoted || !isPlain(core)}
		switch {
		case !w.fixed:
			plain++
		case !quoted && (strings.ContainsAny(field, "{}=<>|") || len(words) == 0 && strings.ContainsAny(field[:1], "#$/@%")):
			return nil // code, markup, a table, a quotation or a heading
		case !quoted:
			signs++
		}
		words = append(words, w)
	}
	if plain < minPlain || plain < 2*signs {
		return nil
	}
	// A command has neither a capital nor a full stop.
	first, _ := utf8.DecodeRuneInString(line[words[0].start-at:])
	if last := strings.TrimSpace(line); unicode.IsLower(first) && !strings.ContainsAny(last[len(last)-1:], ".!?") || strings.HasSuffix(last, ";") || strings.HasSuffix(last, " .") {
		return nil
	}
	protect(words, func(w word) (core, closing string) { return line[w.start-at : w.end-at], line[w.end-at : w.stop-at] })
	return words
}

// protect fixes the plain words that carry a fact: names, negations, numbers and their
// units, and the middle of a path that has spaces.
func protect(words []word, read func(word) (core, closing string)) {
	const reach = 3 // the most words from a part of a path to its slashes
	opens, unit := true, false
	inPath := func(w word) bool { core, _ := read(w); return strings.ContainsAny(core, `/\`) }
	for i := range words {
		core, closing := read(words[i])
		first, _ := utf8.DecodeRuneInString(core)
		lower := strings.ReplaceAll(strings.ToLower(core), "’", "'")
		if unit || !opens && unicode.IsUpper(first) && core != "I" || kept()[lower] || strings.HasSuffix(lower, "n't") ||
			slices.ContainsFunc(words[max(0, i-reach):i], inPath) && slices.ContainsFunc(words[i:min(len(words), i+reach+1)], inPath) {
			words[i].fixed = true
		}
		opens, unit = strings.ContainsAny(closing, ".!?:"), closing == "" && unicode.IsDigit(first)
	}
}

// isPlain reports whether a word is letters with no capital but the first. Scripts
// without case are left alone, since most are written without spaces too.
func isPlain(core string) bool {
	for i, r := range core {
		if !unicode.IsLower(r) && (i > 0 || !unicode.IsUpper(r)) && (i == 0 || r != '\'' && r != '’') {
			return false
		}
	}
	return core != ""
}
