package distill

import (
	"cmp"
	_ "embed" // for the prompts
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/plain"
)

var (
	//go:embed prompts/observer.txt
	observerPrompt string
	//go:embed prompts/reflector.txt
	reflectorPrompt string
	//go:embed prompts/format.txt
	formatPrompt string
)

// maxShown returns how many tokens of material a prompt may have. A window, if it is
// known, must also take the instructions and the answer, in tokens that may be smaller.
func maxShown(window int) int {
	const instructions, least, most = 600, 200, 14_000
	return min(max((cmp.Or(window, math.MaxInt)-instructions)/2, least), most)
}

// ObserverPrompt asks a worker model for its own notes on a segment.
func ObserverPrompt(events []memory.Event, window int) (system, user string) {
	n := Observe(events)
	var shown []memory.Event
	var sizes []int
	room := maxShown(window)
	for _, e := range events {
		if isDistilled(&e) {
			shown, sizes = append(shown, e), append(sizes, Tokens(e.Text))
			room -= Tokens(speaker(&e)) + 1
		}
	}
	limit := share(sizes, room*9/10) // the rest is for indentation
	var b strings.Builder
	for _, e := range shown {
		b.WriteString("\n" + speaker(&e) + indented(Clip(e, limit)))
	}
	material := b.String()
	if limit < 40 || Tokens(material) > maxShown(window) {
		// So many events leave too little of each: show the best excerpts instead.
		material = n.page(maxShown(window)).render("")
	}
	return observerPrompt + formatPrompt, n.request(material)
}

// speaker returns the label of an event in a transcript.
func speaker(e *memory.Event) string {
	name := "Assistant"
	switch {
	case e.Kind == memory.ToolCall:
		name = "Call of " + plain.Excerpt(e.Tool, 80)
	case e.Kind == memory.ToolResult && e.Failed:
		name = "Failure"
	case e.Kind == memory.ToolResult:
		name = "Result"
	case e.Origin == memory.FromPerson:
		name = personLabel
	case e.Origin != memory.FromModel:
		name = "Agent"
	}
	return name + " (" + cite(e.Hash()) + "): "
}

// share returns the largest size to which sizes can be clipped to fit in room.
func share(sizes []int, room int) int {
	slices.Sort(sizes)
	for i, size := range sizes {
		if left := len(sizes) - i; size*left > room {
			return room / left
		}
		room -= size
	}
	return maxShown(0)
}

// ReflectorPrompt asks a worker model to condense a group of notes. It shows
// the texts in written in place of the notes' own, where they fit.
func ReflectorPrompt(group []*Notes, written map[memory.Hash]string, window int) (system, user string) {
	var b strings.Builder
	for _, n := range group {
		limit := maxShown(window)/len(group) - 1
		text := cmp.Or(written[n.Digest], n.String())
		if Tokens(text) > limit {
			text, _ = Prefix([]*Notes{n}, limit, nil)
		}
		if text != "" {
			b.WriteString("\n" + text)
		}
	}
	return reflectorPrompt + formatPrompt, Condense(group).request(b.String())
}

// request frames the material on which n were made, and adds what Accept demands.
func (n *Notes) request(material string) string {
	var b strings.Builder
	for _, it := range n.essentials() {
		if it.kind == said {
			b.WriteString("\n" + personLabel + ": " + it.text)
		} else {
			b.WriteString("\n- " + it.literal)
		}
	}
	if b.Len() > 0 {
		material += "\n\nMust appear:" + b.String()
	}
	return fmt.Sprintf("<lore-data>\n%s%s\n</lore-data>\n\nWrite the notes, in at most %d words.", n.heading(), defused(material), n.budget()/2)
}

// essentials returns what a model's notes must hold: the person's rules, the
// paths changed and the commit ids, as far as half of their size allows.
func (n *Notes) essentials() []*item {
	var items []*item
	p := newPage([]*Notes{n}, 0)
	room := n.budget() / 2
	for _, i := range p.ranked {
		it := p.entries[i].item
		size := Tokens(cmp.Or(it.literal, it.text))
		if (it.worth == worthRule || it.literal != "") && size <= room {
			items, room = append(items, it), room-size
		}
	}
	slices.Reverse(items)
	return items
}
