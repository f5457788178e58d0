package main

import (
	"cmp"
	"slices"
	"strings"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/source/history"
	"github.com/lore/lore/internal/standin"
)

// bytesPerToken is the stand-in's measure.
const bytesPerToken = 4

// A turn is one request: what the user added to it, the model's reply, and the
// results that the client then adds.
type turn struct {
	said    []prompt
	reply   standin.Reply
	results []result // one for each call of the reply
}

type prompt struct {
	text  string
	typed bool // by the person
}

type result struct {
	text   string
	failed bool
}

// turnsOf returns the requests of a conversation. As Pi does, it gives a call that
// has no result a stock one, and drops a reply that was aborted before it said
// anything: that request is still sent, and its stream breaks off.
func turnsOf(messages []history.Message) (turns []turn) {
	results := map[string]result{}
	for _, m := range messages {
		if m.Origin == memory.FromTool {
			results[m.CallID] = result{cmp.Or(m.Text, "(no output)"), m.Failed}
		}
	}
	var t turn
	for _, m := range messages {
		switch {
		case m.Origin == memory.FromModel:
			if n := len(turns); t.said == nil && (n == 0 || turns[n-1].results == nil && !turns[n-1].aborted()) {
				t.said = []prompt{{text: "Go on."}} // a request cannot end with a reply
			}
			t.reply = standin.Reply{Thinking: m.Thinking, Text: strings.TrimSpace(m.Text)}
			for _, c := range m.Calls {
				t.reply.Calls = append(t.reply.Calls, standin.Call{ID: c.ID, Name: c.Tool, Arguments: c.Arguments})
				t.results = append(t.results, cmp.Or(results[c.ID], result{text: "No result provided"}))
			}
			turns, t = append(turns, t), turn{}
		case m.Origin != memory.FromTool && strings.TrimSpace(m.Text) != "":
			t.said = append(t.said, prompt{m.Text, m.Origin == memory.FromPerson})
		}
	}
	return turns
}

func (t turn) aborted() bool { return t.reply.Text == "" && t.reply.Calls == nil }

// texts returns all that the turn adds to a history, except its thinking.
func (t turn) texts() (texts []string) {
	for _, p := range t.said {
		texts = append(texts, p.text)
	}
	texts = append(texts, t.reply.Text)
	for i, c := range t.reply.Calls {
		texts = append(texts, c.Name+" "+c.Arguments, t.results[i].text)
	}
	return texts
}

// size returns the bytes of the turns' texts.
func size(turns ...turn) (n int) {
	for _, t := range turns {
		for _, text := range t.texts() {
			n += len(text)
		}
	}
	return n
}

// tail returns the most turns from the end that fit in a number of bytes.
func tail(turns []turn, room int) []turn {
	for i, t := range slices.Backward(turns) {
		if room -= size(t); room < 0 {
			return turns[i+1:]
		}
	}
	return turns
}

// stretches returns up to count runs of n turns, spread evenly. Each starts with
// something that the person typed.
func stretches(turns []turn, n, count int) (picked [][]turn) {
	var starts []int
	for i, t := range turns {
		if i+n <= len(turns) && t.said != nil && t.said[0].typed {
			starts = append(starts, i)
		}
	}
	count = min(count, len(starts))
	for i := range count {
		start := starts[i*len(starts)/count]
		picked = append(picked, turns[start:start+n])
	}
	return picked
}

func toolsOf(turns []turn) (names []string) {
	for _, t := range turns {
		for _, c := range t.reply.Calls {
			names = append(names, c.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
