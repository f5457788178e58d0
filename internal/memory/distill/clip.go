package distill

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/plain"
	"github.com/lore/lore/internal/memory/tooluse"
)

// Clip returns an event's text in at most budget tokens: its start, the error
// lines of its middle, its end, and the id by which recall finds the whole.
func Clip(e memory.Event, budget int) string {
	room, size := weightOf(budget), weigh(e.Text)
	if size <= room {
		return e.Text
	}
	id := cite(e.Hash())
	notice := fmt.Sprintf("\n[Lore left out the middle of these %d tokens. recall %s returns them in pages.]\n", size/perToken, id)
	if room -= weigh(notice); room < 0 {
		if short := "[recall " + id + "]"; Tokens(short) <= budget {
			return short
		}
		return ""
	}

	const intro, outro = "[Errors in that part:]\n", "[The end:]\n"
	start, end := startOf(e.Text, room/2), endOf(e.Text, room/4)
	errs := ""
	for _, line := range graveLines(e.Text[len(start):len(e.Text)-len(end)], tooluse.MaxTroubles) {
		if line = "> " + line + "\n"; weigh(intro+errs+line+outro) <= room/4 {
			errs += line
		}
	}
	if errs == "" {
		end = endOf(e.Text, room/2)
	} else {
		errs = intro + errs + outro
	}
	return defused(start + notice + errs + end)
}

// startOf returns the start of s within a weight, in whole lines if that loses little.
func startOf(s string, weight int) string {
	n := 0
	for n < len(s) && weight >= weighByte(s[n]) {
		weight -= weighByte(s[n])
		n++
	}
	s = plain.Head(s, n)
	if i := strings.LastIndexByte(s, '\n'); i > len(s)*3/4 {
		return s[:i]
	}
	return s
}

// endOf is startOf for the end of s.
func endOf(s string, weight int) string {
	n := 0
	for n < len(s) && weight >= weighByte(s[len(s)-1-n]) {
		weight -= weighByte(s[len(s)-1-n])
		n++
	}
	s = plain.Tail(s, n)
	if i := strings.IndexByte(s, '\n'); i < len(s)/4 {
		return s[i+1:]
	}
	return s
}

func weighByte(c byte) int {
	if c < utf8.RuneSelf {
		return perASCII
	}
	return perOther
}
