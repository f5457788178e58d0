package distill

import (
	"strings"
	"unicode"

	"github.com/lore/lore/internal/memory/curate"
	"github.com/lore/lore/internal/memory/plain"
	"github.com/lore/lore/internal/memory/tooluse"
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
		text = plain.Head(text, maxProse*3/4) + plain.Ellipsis + "\n" + plain.Ellipsis + plain.Tail(text, maxProse/4)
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
			if s := plain.Excerpt(line[:end], maxSentence); s != "" {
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
		case (c == '.' || c == '?' || c == '!') && line[i+1] == ' ' && !plain.EndsWithAny(line[:i], "e.g", "i.e", " vs", " etc", "."):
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
	rules := curate.Rules(plain.Head(text, maxProse))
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
		openings = append(openings, strings.ToLower(plain.Head(strings.TrimRight(r.Content, ".!"), 32)))
	}
	var items []item
	all, size := pieces(text), 0
	for i, p := range all {
		it := item{kind: said, text: p.text, piece: i + 1, breaks: p.breaks}
		switch {
		case plain.ContainsAny(strings.ToLower(p.text), openings...):
			it.worth = worthRule
		case tooluse.SeverityOf(p.text) == tooluse.Grave && size < maxProse/2:
			it.worth = worthChanged
		case p.code || tooluse.IsSource(p.text) || !isWordy(p.text):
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
		lower := strings.ToLower(p.text)
		if isCourtesy(p, lower) {
			continue
		}
		it := item{kind: told, text: p.text, piece: len(items) + 1, worth: best - min(6*rank, 14+rank/2, 30)}
		introduces := plain.EndsWithAny(p.text, ":", ":**", "：")
		switch {
		case p.code || p.text[0] == '|':
			it.worth = min(it.worth, worthCode)
		case introduces && (len(p.text) < 50 || best <= worthRemark && !givesReason(lower)), p.text[0] == '#':
			// It says little without what follows.
			it.worth = min(it.worth, best-14)
		case givesReason(lower):
			it.worth, it.reason = min(it.worth+bonusReason, worthReason), true
			rank++
		case isListed(p.text):
			// One point of a list misleads, so they stay or go together.
			it.worth = best - min(12+rank/4, 30)
			rank++
		case i == len(all)-1 && strings.HasSuffix(p.text, "?"):
			it.worth = best
		case plain.StartsWithAny(strings.TrimPrefix(lower, "now "), "let me ", "let's ", "i need to ", "i'll "):
			it.worth = min(it.worth, worthRemark-8)
		case introduces:
			it.worth -= 6
			rank++
		default:
			rank++
		}
		items = append(items, it)
	}
	return items
}

func isListed(line string) bool {
	number := strings.TrimLeft(line, "0123456789")
	return plain.StartsWithAny(line, "- ", "* ") || number != line && strings.HasPrefix(number, ". ")
}

func isCourtesy(p piece, lower string) bool {
	return !strings.ContainsFunc(lower, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }) ||
		len(lower) < 36 && !p.code && plain.StartsWithAny(lower, "you're right", "you're absolutely", "good ", "good!", "great", "excellent",
			"perfect", "done!", "done.", "sorry", "i apologi", "i see.", "i see!", "now i understand", "now i have")
}

func givesReason(lower string) bool {
	instead := strings.Contains(lower, "instead") && !isListed(lower)
	return instead || plain.ContainsAny(lower, "because", "the issue is", "the problem is", "root cause", "the cause", "caused by", "the bug is", "the fix is",
		"the reason", "rather than", "decided", "decision", "chose ", "recommend", "turns out", "workaround",
		"still need", "still fail", "not yet", "remaining", "next step", "todo")
}
