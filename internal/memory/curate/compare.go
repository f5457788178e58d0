package curate

import (
	"fmt"
	"slices"
	"strings"
)

// Replaces reports whether a new rule or decision changes an old one, so that
// the old one no longer holds and says nothing else worth keeping. Rules with
// different qualifiers stand side by side.
func Replaces(next, old string) bool {
	if reverses(next, old) {
		return true
	}
	was, ok := onlySentence(old)
	if !ok || len(next) > maxRule {
		return false
	}
	before := gist(was.withoutReason())
	return slices.ContainsFunc(sentences(oneLine(next)), func(s sentence) bool {
		if words := s.plain(); questionMark.in(words) || temporary.in(words) || unsure.in(words) {
			return false
		}
		after := gist(s.withoutReason())
		return lifts(after, before) || lifts(before, after) || changesOneChoice(after, before) || overturns(positions(after), positions(before))
	})
}

// Restates reports whether two entries say the same, so that either can stand
// for both. Any difference in negation, numbers, paths or qualifiers counts.
func Restates(a, b string) bool {
	return Key(a) == Key(b) || Sense(a) == Sense(b)
}

// Sense returns a text that entries which restate each other in other words share,
// for finding those among many.
func Sense(text string) string {
	s, ok := onlySentence(text)
	if !ok || questionMark.in(s.masked) {
		return Key(text)
	}
	return fmt.Sprintf("%#v", positions(gist(s)))
}

func onlySentence(text string) (sentence, bool) {
	if text = strings.TrimSpace(text); len(text) > maxRule || strings.Contains(text, "\n") {
		return sentence{}, false
	}
	all := sentences(text)
	if len(all) != 1 {
		return sentence{}, false
	}
	return all[0], true
}

func overturns(next, old []position) bool {
	if slices.ContainsFunc(next, func(n position) bool { return !n.against && slices.Contains(old, n) }) {
		return false
	}
	for _, o := range old {
		if slices.ContainsFunc(next, o.isOverturnedBy) {
			return true
		}
	}
	return false
}

func (old position) isOverturnedBy(next position) bool {
	// To give a thing up is to give it up for every purpose, though not in every place.
	abandons := next.against && next.qualifier == "" && (strings.HasPrefix(old.qualifier, "for ") || strings.HasPrefix(old.qualifier, "as "))
	switch {
	case next.verb != old.verb || !next.covers(old) && !old.covers(next) && !abandons || next.against && old.against:
		return false
	case next.against:
		return strings.EqualFold(next.thing, old.thing) || next.thing == unnumbered(old.thing)
	case old.against:
		return strings.EqualFold(next.thing, old.thing)
	}
	return next.verb == "use" && (areRivals(next.thing, old.thing) || changesOneChoice("use "+next.thing, "use "+old.thing))
}
