package curate

import (
	"regexp/syntax"
	"slices"
	"strings"
)

// clues are sets of strings. A text that matches holds one of each set.
type clues [][]string

// cluesOf returns what an expression opens with, and what follows each of its
// stretches of unknown text.
func cluesOf(source string) (all clues) {
	re, err := syntax.Parse(source, syntax.Perl)
	if err != nil {
		panic(err)
	}
	parts := []*syntax.Regexp{re}
	if re.Op == syntax.OpConcat {
		parts = re.Sub
	}
	next := anyOpening
	for _, part := range slices.Backward(parts) {
		here := openings(part, next)
		if slices.Contains(here, "") && !slices.Contains(next, "") {
			all = append(all, next)
		}
		next = here
	}
	all = append(all, next)
	slices.Reverse(all)
	return all
}

func (c clues) in(s string) bool {
	for _, set := range c {
		if !holdsOne(s, set) {
			return false
		}
	}
	return true
}

func holdsOne(s string, set []string) bool {
	for _, clue := range set {
		if first, anchored := strings.CutPrefix(clue, atStart); !anchored {
			if strings.Contains(s, clue) {
				return true
			}
		} else if first == "" || s != "" && s[0] == first[0] && strings.HasPrefix(s, first) {
			return true
		}
	}
	return false
}

const (
	// atStart leads an opening that counts only at the start of the text.
	atStart = "\x02"
	// openingLen and maxClass, in bytes and characters, keep the openings few.
	openingLen = 7
	maxClass   = 6
)

// anyOpening is what remains where nothing is known: every text holds it.
var anyOpening = []string{""}

// openings returns the strings that a match of re can open with, given those of
// what follows it.
func openings(re *syntax.Regexp, next []string) []string {
	var all []string
	switch re.Op {
	case syntax.OpLiteral:
		if re.Flags&syntax.FoldCase != 0 {
			return anyOpening
		}
		all = prefixed(string(re.Rune), next)
	case syntax.OpCharClass:
		for bounds := range slices.Chunk(re.Rune, 2) {
			if len(re.Rune) > 2*maxClass || bounds[1]-bounds[0] >= maxClass {
				return anyOpening
			}
			for r := bounds[0]; r <= bounds[1]; r++ {
				all = append(all, prefixed(string(r), next)...)
			}
		}
	case syntax.OpBeginText:
		all = prefixed(atStart, next)
	case syntax.OpWordBoundary, syntax.OpNoWordBoundary, syntax.OpEmptyMatch:
		return next
	case syntax.OpCapture, syntax.OpConcat:
		for _, sub := range slices.Backward(re.Sub) {
			next = openings(sub, next)
		}
		return next
	case syntax.OpAlternate:
		for _, sub := range re.Sub {
			all = append(all, openings(sub, next)...)
		}
	case syntax.OpQuest:
		all = slices.Concat(openings(re.Sub[0], next), next)
	case syntax.OpPlus:
		return openings(re.Sub[0], anyOpening)
	default:
		return anyOpening
	}
	return shortest(all)
}

// shortest returns the strings that open with none of the others.
func shortest(all []string) (kept []string) {
	slices.Sort(all)
	for _, s := range all {
		if kept == nil || !strings.HasPrefix(s, kept[len(kept)-1]) {
			kept = append(kept, s)
		}
	}
	return kept
}

func prefixed(prefix string, tails []string) []string {
	all := make([]string, len(tails))
	for i, tail := range tails {
		opening := prefix + strings.TrimPrefix(tail, atStart)
		all[i] = opening[:min(len(opening), openingLen)]
	}
	return all
}
