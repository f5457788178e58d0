package distill

import (
	"slices"
	"strings"

	"github.com/lore/lore/internal/memory/curate"
)

const (
	maxWhole    = 400      // bytes of a person's message that are kept or dropped as one
	maxSentence = 500      // bytes kept of a sentence
	maxProse    = 12 << 10 // bytes read of a message: its start and its end
	typed       = 2_000    // bytes past which a person's message is more likely pasted
)

// A piece is a sentence or a line of a message.
type piece struct {
	text   string
	breaks bool // it starts a line
	code   bool // it is fenced
}

func pieces(text string) []piece {
	if len(text) > maxProse {
		text = head(text, maxProse*3/4) + ellipsis + "\n" + ellipsis + tail(text, maxProse/4)
	}
	var all []piece
	fenced := false
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "```") {
			fenced = !fenced
			continue
		}
		for breaks := true; line != ""; breaks = false {
			end := len(line)
			if !fenced {
				end = sentenceEnd(line)
			}
			if s := excerpt(line[:end], maxSentence); s != "" {
				all = append(all, piece{s, breaks, fenced})
			}
			line = strings.TrimLeft(line[end:], " ")
		}
	}
	return all
}

// sentenceEnd returns where the first sentence of a line ends.
func sentenceEnd(line string) int {
	for i := len("10."); i < len(line)-1; i++ {
		switch c := line[i]; {
		case (c == '.' || c == '?' || c == '!') && line[i+1] == ' ' && !endsWithAny(line[:i], "e.g", "i.e", " vs", " etc", "."):
			return i + 1
		case c == "。"[0] && strings.HasPrefix(line[i:], "。"):
			return i + len("。")
		}
	}
	return len(line)
}

// personsItems returns a person's message as items: whole if it is short.
func personsItems(text string) []item {
	text = strings.TrimSpace(text)
	rules := curate.Rules(head(text, maxProse))
	if len(text) <= maxWhole {
		it := item{kind: said, text: indented(text), worth: worthSaid}
		if len(rules) > 0 {
			it.worth = worthRule
		} else if len(text) < 12 {
			it.worth = worthFiller
		}
		return []item{it}
	}
	var openings []string
	for _, r := range rules {
		openings = append(openings, strings.ToLower(head(strings.TrimRight(r.Content, ".!"), 32)))
	}
	var items []item
	all, size := pieces(text), 0
	for i, p := range all {
		it := item{kind: said, text: p.text, piece: i + 1, breaks: p.breaks}
		switch {
		case containsAny(strings.ToLower(p.text), openings...):
			it.worth = worthRule
		case severityOf(p.text) == grave && size < maxProse/2:
			it.worth = worthChanged
		case p.code || isSource(p.text) || !isWordy(p.text):
			it.worth = worthPasted - min(size/200, 30)
		case i >= len(all)-2: // the request often follows what was pasted
			it.worth = worthSaid
		default:
			it.worth = worthSaid - min(max(size-typed, 0)/100, 50)
		}
		size += len(p.text)
		items = append(items, it)
	}
	return items
}

// isWordy reports whether a text is mostly words, as opposed to symbols.
func isWordy(text string) bool {
	letters := 0
	for i := range len(text) {
		if c := text[i] | ' '; 'a' <= c && c <= 'z' || c == ' ' || c >= 0xE3 || 0x80 <= c && c < 0xE0 {
			letters++
		}
	}
	return letters*4 >= len(text)*3 && !strings.ContainsAny(text, "│─━")
}

// toldItems returns the sentences of anyone else's message as items. The first
// is worth best and later ones less, but for those that give a reason or ask.
func toldItems(text string, best int) []item {
	var items []item
	all, rank := pieces(text), 0
	for i, p := range all {
		it := item{kind: told, text: p.text, piece: i + 1, worth: best - min(3*rank, 12+rank/2, 30)}
		lower := strings.ToLower(p.text)
		switch {
		case p.code || strings.HasPrefix(p.text, "|"):
			it.worth = min(it.worth, worthLookup+4)
		case len(p.text) < 20 && (!p.breaks || strings.HasSuffix(p.text, "!") || !isWordy(p.text)) && len(all) > 1, isCourtesy(lower):
			continue
		case givesReason(lower):
			it.worth = min(it.worth+bonusReason, worthAnswer+4)
			rank++
		case i == len(all)-1 && strings.HasSuffix(p.text, "?"):
			it.worth = best
		case startsWithAny(lower, "let me ", "now let me ", "let's ", "now let's ", "now i need to ", "now i'll "):
			it.worth = min(it.worth, worthRemark-8)
		default:
			rank++
		}
		items = append(items, it)
	}
	return slices.Clip(items)
}

func isCourtesy(lower string) bool {
	return len(lower) < 32 && startsWithAny(lower, "you're right", "you're absolutely", "good catch", "good point", "great question", "sorry", "i apologi", "perfect")
}

func givesReason(lower string) bool {
	return containsAny(lower, "because", "the issue is", "the problem is", "root cause", "the cause", "caused by", "the bug is", "the fix ",
		"the reason", "instead of", "rather than", "decided", "decision", "chose ", "recommend", "turns out", "workaround",
		"still need", "still fail", "not yet", "remaining", "next step", "todo")
}
