package curate

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"sync"
)

// A pattern is a regular expression that is compiled on first use, so that a
// process which never curates does not pay for it.
type pattern func() *matcher

// lazy joins the alternatives into one pattern.
func lazy(alternatives ...string) pattern {
	return sync.OnceValue(func() *matcher {
		source := strings.Join(alternatives, "|")
		m := &matcher{Regexp: regexp.MustCompile(source)}
		tree, _ := syntax.Parse(source, syntax.Perl) // it has just compiled
		m.openings = openings(tree, anyOpening)
		return m
	})
}

func (p pattern) in(s string) bool { return p().MatchString(s) }

// end returns where the first match in s ends, or 0.
func (p pattern) end(s string) int {
	if m := p().FindStringIndex(s); m != nil {
		return m[1]
	}
	return 0
}

// A matcher runs its expression only on text that holds one of the strings that
// a match can open with. Most text holds none, which is far quicker to see.
type matcher struct {
	*regexp.Regexp
	openings []string
}

func (m *matcher) MatchString(s string) bool { return m.mayMatch(s) && m.Regexp.MatchString(s) }

func (m *matcher) FindStringIndex(s string) []int {
	if !m.mayMatch(s) {
		return nil
	}
	return m.Regexp.FindStringIndex(s)
}

func (m *matcher) FindAllStringIndex(s string, n int) [][]int {
	if !m.mayMatch(s) {
		return nil
	}
	return m.Regexp.FindAllStringIndex(s, n)
}

func (m *matcher) mayMatch(s string) bool {
	for _, opening := range m.openings {
		if first, anchored := strings.CutPrefix(opening, atStart); anchored {
			if strings.HasPrefix(s, first) {
				return true
			}
		} else if strings.Contains(s, opening) {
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
	slices.Sort(all)
	return slices.Compact(all)
}

func prefixed(prefix string, tails []string) []string {
	all := make([]string, len(tails))
	for i, tail := range tails {
		opening := prefix + strings.TrimPrefix(tail, atStart)
		all[i] = opening[:min(len(opening), openingLen)]
	}
	return all
}
