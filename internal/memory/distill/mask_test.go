package distill_test

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/distill"
)

var longLog = "started\n" + strings.Repeat("lib/util.c: compiled\n", 500) + "error: disk full\n" + strings.Repeat("waiting\n", 500) + "gave up"

func TestMask(t *testing.T) {
	result := new(chat).run("make", longLog).fails().events[1]
	note, ok := distill.Mask(result)
	if !ok || distill.Tokens(note) > 60 {
		t.Errorf("got %q, %v", note, ok)
	}
	wantIn(t, note, "failed", "1003 lines", "t:"+result.Hash().Handle(), "> error: disk full", "lib/util.c")

	if _, ok := distill.Mask(memory.Event{Text: "short"}); ok {
		t.Error("a short result was masked")
	}
}

func TestMaskCall(t *testing.T) {
	c := new(chat).
		tool("edit", args{"path": "a.go", "all": true, "edits": []args{{"oldText": "x", "newText": longLog}}}, "").
		tool("apply_patch", "*** Begin Patch\n*** Add File: b.go\n"+longLog, "").
		run("ls", "")

	text, ok := distill.MaskCall(c.events[0])
	if !ok || !json.Valid([]byte(text)) {
		t.Errorf("got %q, %v", text, ok)
	}
	wantIn(t, text, `"path":"a.go"`, `"all":true`, `"oldText":"x"`, `"newText":"[Lore removed`, c.events[0].Hash().Handle())
	wantNotIn(t, text, "started")

	text, _ = distill.MaskCall(c.events[2])
	wantIn(t, text, "It patched b.go.")

	if _, ok := distill.MaskCall(c.events[4]); ok {
		t.Error("a short call was masked")
	}
}

func TestClip(t *testing.T) {
	e := memory.Event{Kind: memory.ToolResult, Text: longLog}
	wantIn(t, distill.Clip(e, 200), "started\n", "> error: disk full", "gave up", "t:"+e.Hash().Handle())
	if distill.Clip(e, distill.Tokens(longLog)) != longLog {
		t.Error("a text that fits was changed")
	}

	rapid.Check(t, func(t *rapid.T) {
		text := strings.ToValidUTF8(strings.Repeat(awkward.Draw(t, "text"), 20), "")
		budget := rapid.IntRange(0, 400).Draw(t, "budget")
		if got := distill.Clip(memory.Event{Text: text}, budget); distill.Tokens(got) > budget || !utf8.ValidString(got) {
			t.Fatalf("%d tokens: %q", distill.Tokens(got), got)
		}
	})
}
