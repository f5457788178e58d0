package distill

import (
	"strconv"
	"strings"

	"github.com/lore/lore/internal/memory/plain"
)

// A page chooses among merged entries and writes them. It charges each entry
// for all that taking it can add, so the text never exceeds the budget.
type page struct {
	entries []entry
	ranked  []int32 // indexes of entries, best first and then newest first
	room    int     // the weight left

	// lines and days count the entries taken under each label and date.
	lines, days []int32
	// inserts are texts to write ahead of the notes with an index.
	inserts []insert
}

type insert struct {
	note int
	text string
}

const maxScore = 127

func newPage(notes []*Notes, budget int) *page {
	p := &page{entries: merge(notes), room: weightOf(budget)}
	var starts [maxScore + 2]int32
	line, day := 0, 0
	for i := range p.entries {
		e := &p.entries[i]
		if i > 0 {
			before := &p.entries[i-1]
			if !e.continues(before) {
				line++
			}
			if e.date != before.date {
				day++
			}
		}
		e.line, e.day, e.score = line, day, min(max(e.score, 0), maxScore)
		starts[maxScore-e.score+1]++
	}
	p.lines, p.days = make([]int32, line+1), make([]int32, day+1)

	// A counting sort, as this runs on the request path.
	for s := range maxScore + 1 {
		starts[s+1] += starts[s]
	}
	p.ranked = make([]int32, len(p.entries))
	for i := len(p.entries) - 1; i >= 0; i-- {
		next := &starts[maxScore-p.entries[i].score]
		p.ranked[*next] = int32(i)
		*next++
	}
	return p
}

// pinRules takes the person's rules whether or not they fit.
func (p *page) pinRules() {
	for i := range p.entries {
		if e := &p.entries[i]; e.worth == worthRule {
			p.take(e)
		}
	}
}

// fill takes the entries that fit, best first, down to a score.
func (p *page) fill(least int) {
	for _, i := range p.ranked {
		e := &p.entries[i]
		if e.score < least {
			return
		}
		if !e.taken && !e.covered && perASCII*len(e.text) < p.room && p.cost(e) <= p.room {
			p.take(e)
		}
	}
}

func (p *page) take(e *entry) {
	p.room -= p.cost(e)
	e.taken = true
	p.lines[e.line]++
	if e.inTimeline() {
		p.days[e.day]++
	}
}

// drop undoes take for an entry of the timeline, but leaves its date paid for.
func (p *page) drop(e *entry) {
	e.taken = false
	p.lines[e.line]--
	p.room += p.cost(e)
}

func (p *page) cost(e *entry) int {
	cost := weigh(e.joint()) + weigh(e.text) + weigh(e.count())
	if e.piece > 1 {
		cost += weigh(gap)
	}
	if p.lines[e.line] == 0 {
		cost += weigh("\n") + weigh(e.label) + weigh(e.colon())
	}
	if e.inTimeline() && e.date != "" && p.days[e.day] == 0 {
		cost += weigh(dateMark) + weigh(e.date)
	}
	return cost
}

const (
	dateMark = "\n## "
	gap      = " " + plain.Ellipsis
)

// render writes what was taken, each line after a line break. The reader knows
// the given date already.
func (p *page) render(date string) string {
	var b strings.Builder
	inserts := p.inserts
	var before *entry // the last one written, if it ends the text
	for i := range p.entries {
		e := &p.entries[i]
		if !e.taken {
			continue
		}
		for len(inserts) > 0 && (inserts[0].note <= e.note || !e.inTimeline()) {
			b.WriteString(inserts[0].text)
			inserts, before = inserts[1:], nil
		}
		if e.inTimeline() && e.date != "" && e.date != date {
			date, before = e.date, nil
			b.WriteString(dateMark + date)
		}
		joint := e.joint()
		if before == nil || e.line != before.line && (e.kind != touched || before.kind != touched) {
			before = nil
			b.WriteString("\n" + e.label + e.colon())
			if e.kind != fault && e.kind != state {
				joint = " "
			}
		}
		if before != nil && e.piece > before.piece+1 || before == nil && e.kind == said && e.piece > 1 {
			b.WriteString(gap)
		}
		before = e
		b.WriteString(joint + e.text + e.count())
	}
	for _, in := range inserts {
		b.WriteString(in.text)
	}
	return defused(b.String())
}

func (e *entry) inTimeline() bool { return e.kind < changed }

// continues reports whether e shares the label of the entry before it.
func (e *entry) continues(before *entry) bool {
	switch {
	case e.kind != before.kind, e.kind == did:
		return false
	case !e.inTimeline():
		return true
	case e.note != before.note || e.date != before.date:
		return false
	}
	return e.kind == touched || e.source == before.source && e.label == before.label && e.fate == before.fate
}

// colon returns what ends the entry's label.
func (e *entry) colon() string {
	switch {
	case e.kind == did, e.kind == touched:
		return ""
	case e.kind == fault && e.fate == resolved:
		return ", later ok:"
	}
	return ":"
}

// joint returns what sets the entry off from the one before it.
func (e *entry) joint() string {
	switch {
	case e.kind == fault:
		return "\n  > "
	case e.kind == state, e.breaks:
		return "\n  "
	case e.kind >= touched:
		return ", "
	}
	return " "
}

func (e *entry) count() string {
	if e.kind != did || e.times == 0 {
		return ""
	}
	return " (" + strconv.Itoa(e.times+1) + " times)"
}
