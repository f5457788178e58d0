package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lore/lore/internal/standin"
)

func TestLiteralsOf(t *testing.T) {
	failed := round("edit", `{"path":"unchanged.go"}`, "Could not find the text.\nTry again.")
	failed.results[0].failed = true
	turns := []turn{
		{said: []prompt{{"Keep the  old name, please. Thanks!", true}, {"This was not typed at all.", false}}},
		round("write", `{"path":"cart.go"}`, "ok"),
		round("read", `{"path":"read.go"}`, "error: only source code here"),
		round("bash", `{"command":"make"}`, "1234567 files\n  cart.c:3:1: error: unknown type name\nno error in this line"),
		round("bash", `{"command":"git commit -m x"}`, "[main 0a1b2c3] x"),
		failed,
		round("edit", `{"path":"cart.go"}`, "ok"),
	}
	got := literalsOf(turns)
	if got[0].depth < 0.5 || got[1].depth != 0 {
		t.Errorf("depths are %v and %v; want an old sentence, and a path from the last turn", got[0].depth, got[1].depth)
	}
	for i := range got {
		got[i].depth = 0
	}
	want := []literal{
		{class: sentence, text: "Keep the old name, please"},
		{class: changedPath, text: "cart.go"},
		{class: errorLine, text: "cart.c:3:1: error: unknown type name"},
		{class: commitID, text: "0a1b2c3"},
		{class: errorLine, text: "Could not find the text."},
	}
	if diff := cmp.Diff(want, got, unexported); diff != "" {
		t.Errorf("literals (-want +got):\n%s", diff)
	}
}

func TestShowsReadsOnlyTheTopResults(t *testing.T) {
	answer := "<lore-recall>\nintroduction\n" + strings.Repeat("\n[t:1a] heading\nother\n", topResults-1) +
		"\n[d:2b] heading\nthe\tfifth one\n\n[t:3c] heading\nthe sixth\n</lore-recall>"
	for text, want := range map[string]bool{"the fifth": true, "the sixth": false, "introduction": false, "heading": false} {
		if got := shows(answer, text); got != want {
			t.Errorf("shows(%q) = %t", text, got)
		}
	}
}

func TestMasking(t *testing.T) {
	bulky := round("write", `{"path":"a.go","content":"`+strings.Repeat("x", 300)+`"}`, strings.Repeat("y", 300))
	turns := slices.Repeat([]turn{bulky}, unmaskedTurns+2)
	for _, c := range []struct{ room, turns, masked int }{
		{size(turns...), len(turns), 0},
		{size(turns...) - 1, len(turns), 1},
		{size(bulky)*unmaskedTurns + size(bulky.masked()), len(turns) - 1, 1},
		{size(bulky), 1, 0},
	} {
		kept := masking(turns, c.room)
		text := textOf(kept)
		if masked := strings.Count(text, omitted) / 2; len(kept) != c.turns || masked != c.masked || strings.Count(text, "a.go") != c.turns {
			t.Errorf("in %d bytes: %d turns, %d masked; want %d and %d, each with its path", c.room, len(kept), masked, c.turns, c.masked)
		}
	}
}

func TestCompression(t *testing.T) {
	const block = "<lore-history>notes</lore-history>"
	reply := turn{reply: standin.Reply{Text: strings.Repeat("x", 10*len(block))}}
	cut := &standin.Request{Messages: []standin.Message{{Role: "user", Text: block}, {Role: "assistant"}, {Role: "user"}}}
	if got, ok := compression(cut, []turn{reply, reply, reply, {}}); got != 20 || !ok {
		t.Errorf("compression is %v, %t; want 20, for two replies replaced", got, ok)
	}
	if _, ok := compression(&standin.Request{}, nil); ok {
		t.Error("a prompt without observations has a compression")
	}
}
