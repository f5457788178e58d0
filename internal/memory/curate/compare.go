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
	switch {
	case next.verb != old.verb || !next.covers(old) && !old.covers(next) || next.against && old.against:
		return false
	case next.against:
		return strings.EqualFold(next.thing, old.thing) || next.thing == unnumbered(old.thing)
	case old.against:
		return strings.EqualFold(next.thing, old.thing)
	}
	return next.verb == "use" && (areRivals(next.thing, old.thing) || changesOneChoice("use "+next.thing, "use "+old.thing))
}

const (
	// labels come before a number that names one thing of many.
	labels wordList = " rfc pep iso adr cve issue ticket pr bug rule step phase stage tier service server team option section table support error code "
	// bounds come before a number that limits even in a prohibition.
	bounds wordList = " than over above under below exceed beyond past "
	// conditions open the part of a rule that says where it holds.
	conditions wordList = " in on for when whenever if unless while "
	// addable are the verbs whose objects do not exclude each other.
	addable wordList = " support install allow accept test translate include document "
)

// changesOneChoice reports whether two gists differ in one word only, which is
// another number or a rival.
func changesOneChoice(next, old string) bool {
	a, b := strings.Fields(next), strings.Fields(old)
	i := 0
	for i < min(len(a), len(b)) && a[i] == b[i] {
		i++
	}
	if len(a) != len(b) || i == 0 || i == len(a) || !slices.Equal(a[i+1:], b[i+1:]) || addable.has(a[0]) {
		return false
	}
	previous, forbids := a[i-1], slices.Contains(a[:i], "never") || slices.Contains(a[:i], "not")
	conditional := slices.ContainsFunc(a[:i], conditions.has)
	if isNumber(a[i]) && isNumber(b[i]) {
		if i > 1 && a[i-2] == "listen" && previous == "on" {
			previous = "port"
		}
		return bounds.has(previous) && !conditional || !forbids && !labels.has(previous) && previous != "number" && (!conditional || previous == "port")
	}
	isLanguage := previous == "in" && a[0] == "write"
	return areRivals(a[i], b[i]) && !forbids && (!conditional || isLanguage)
}
