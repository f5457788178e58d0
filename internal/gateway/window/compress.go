package window

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lore/lore/internal/gateway/transcript"
	"github.com/lore/lore/internal/local/compress"
	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/redact"
	"github.com/lore/lore/internal/wire"
)

// freshTurns is how many of the person's latest turns keep their replies word for word.
const freshTurns = 3

// A Compressor returns the edit that shortens a text, if one is ready. It does not wait.
type Compressor func(text string) compress.Edit

// Compressed is the words that a cut leaves out of the model's replies before a mark. A
// person's words are instructions, and are never compressed.
type Compressed struct {
	Before transcript.Mark               `json:"before"`
	Edits  map[memory.Hash]compress.Edit `json:"edits"` // by the text that they shorten
}

// TurnsAgo returns where the person's nth turn from the end starts, or -1.
func TurnsAgo(h *transcript.History, n int) int {
	for i := len(h.Messages) - 1; i >= h.Start; i-- {
		if m := h.Messages[i]; m.Role == wire.User && m.Words && m.Results == 0 {
			if n--; n <= 0 {
				return i
			}
		}
	}
	return -1
}

// Prose returns the texts of message i that a cut may compress.
func Prose(h *transcript.History, i int) (texts []string) {
	if h.Messages[i].Role != wire.Assistant {
		return nil
	}
	for _, part := range h.Parts(i) {
		if part.Kind == wire.Text {
			texts = append(texts, part.Text)
		}
	}
	return texts
}

// compressed collects the edits that are ready for the old replies in a cut's tail. A
// reply that a hidden round replaces is left as it is.
func (c Compressor) compressed(h *transcript.History, tail int, rounds []Round) *Compressed {
	if c == nil {
		return nil
	}
	before, edits, replaced := TurnsAgo(h, freshTurns), map[memory.Hash]compress.Edit{}, false
	for i := tail; i < before; i++ {
		if h.Opens(i) {
			replaced = slices.ContainsFunc(rounds, func(r Round) bool { return r.After.Link == h.Mark(i).Link })
		}
		for _, text := range Prose(h, i) {
			if edit := c(text); len(edit) > 0 && !replaced {
				edits[memory.HashOf(text)] = edit
			}
		}
	}
	if len(edits) == 0 {
		return nil
	}
	return &Compressed{h.Mark(before), edits}
}

// text returns a text of message i compressed, with a note that says so, if it has an
// edit which saves more than the note costs.
func (c *Compressed) text(h *transcript.History, i int, text string) (string, bool) {
	if c == nil || h.Messages[i].Role != wire.Assistant {
		return "", false
	}
	before, _ := h.Find(c.Before)
	edit := c.Edits[memory.HashOf(text)]
	if i >= before || edit == nil {
		return "", false
	}
	for _, e := range h.Events(i) {
		if e.Kind == memory.Message && strings.Contains(e.Text, strings.TrimSpace(text)) {
			e.Text = redact.Text(e.Text)
			short := fmt.Sprintf("[Lore left out words of %s%s]\n%s", memory.EventPrefix, e.Hash().Handle(), edit.Apply(text))
			return short, wire.Estimate(short) < wire.Estimate(text)
		}
	}
	return "", false
}
