package distill

import (
	"math/bits"
	"slices"

	"github.com/lore/lore/internal/memory"
)

// An entry is an item as seen from the end of a list of notes.
type entry struct {
	*item
	note  int // the index of the notes that hold it
	score int // its worth from there
	times int
	fate  fate

	line, day int // shared by entries under one label, and under one date
	taken     bool
	covered   bool // a model's text stands in for it
}

// merge returns the items of consecutive notes in reading order, each repeated
// thing once, where it last occurred.
func merge(notes []*Notes) []entry {
	total := 0
	for _, n := range notes {
		total += len(n.items)
	}
	var (
		entries = make([]entry, 0, total)
		seen    = make(map[memory.Hash]int, total)
		later   = attempts{}
		age     int
	)
	for i, n := range slices.Backward(notes) {
		steps := bits.Len(uint(age / ageStep))
		age += n.size
		for j := len(n.items) - 1; j >= 0; j-- {
			it := &n.items[j]
			e := entry{item: it, note: i, times: it.times, fate: later.judge(it)}
			e.score = it.worth - steps*it.decay()
			if it.kind == fault && e.fate == open {
				e.score += bonusOpen >> steps
			}
			at, repeated := seen[it.key]
			switch {
			case !repeated:
				seen[it.key] = len(entries)
				entries = append(entries, e)
			case it.kind == changed && entries[at].kind == read, it.worth == worthRule && entries[at].worth != worthRule:
				entries[at].item, entries[at].score = it, e.score
			default:
				entries[at].times += 1 + it.times
			}
		}
	}
	entries = arranged(entries)
	stressEnds(entries)
	return entries
}

// attempts holds what is known of each check while reading backwards.
type attempts map[string]attempt

type attempt struct {
	latest memory.Hash
	passed bool
}

// judge returns what became of an item, and takes note of its outcome.
func (a attempts) judge(it *item) fate {
	if it.check == "" {
		return it.fate
	}
	later, known := a[it.check]
	if !known {
		later.latest = it.source
	}
	a[it.check] = attempt{later.latest, later.passed || !it.failed}
	switch {
	case !it.failed:
		return it.fate
	case later.passed:
		return resolved
	case later.latest != it.source:
		return max(it.fate, retried)
	}
	return it.fate
}

// arranged turns entries, newest first, into the timeline and then each kind
// that follows it.
func arranged(backward []entry) []entry {
	entries := make([]entry, 0, len(backward))
	for k := touched; k < kinds; k++ {
		for i := len(backward) - 1; i >= 0; i-- {
			if e := &backward[i]; max(e.kind, touched) == k {
				entries = append(entries, *e)
			}
		}
	}
	return entries
}

// stressEnds favours how a conversation began, which is usually its task, and
// the model's last words, which are usually what it meant to do next.
func stressEnds(entries []entry) {
	if i := slices.IndexFunc(entries, func(e entry) bool { return e.kind == said && e.worth > worthFiller }); i >= 0 {
		for j := i; j < len(entries) && entries[j].source == entries[i].source; j++ {
			entries[j].score = max(entries[j].score, entries[j].worth+bonusTask)
		}
	}
	var last memory.Hash
	for i := len(entries) - 1; i >= 0; i-- {
		if e := &entries[i]; e.kind == told && (last.IsZero() || e.source == last) {
			last = e.source
			e.score += bonusLastWord
		} else if !last.IsZero() {
			break
		}
	}
}
