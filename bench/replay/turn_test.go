package main

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/source/history"
	"github.com/lore/lore/internal/standin"
)

var unexported = cmp.AllowUnexported(turn{}, prompt{}, result{}, literal{})

// untidy has a reply that was aborted at once, a call with no result, and two
// replies in a row.
var untidy = []history.Message{
	{Origin: memory.FromPerson, Text: "Fix it."},
	{Origin: memory.FromModel},
	{Origin: memory.FromClient, Text: "Ran `ls`"},
	{Origin: memory.FromModel, Thinking: "Hm.", Calls: []history.Call{{ID: "a", Tool: "read", Arguments: "{}"}, {ID: "b", Tool: "bash", Arguments: "{}"}}},
	{Origin: memory.FromTool, CallID: "a", Text: "no such file", Failed: true},
	{Origin: memory.FromModel, Text: "Done."},
	{Origin: memory.FromModel, Text: "Really."},
}

// round returns a turn with one call.
func round(tool, arguments, output string) turn {
	return turn{reply: standin.Reply{Calls: []standin.Call{{ID: "c", Name: tool, Arguments: arguments}}}, results: []result{{text: output}}}
}

func TestTurnsOf(t *testing.T) {
	want := []turn{
		{said: []prompt{{"Fix it.", true}}},
		{
			said:    []prompt{{"Ran `ls`", false}},
			reply:   standin.Reply{Thinking: "Hm.", Calls: []standin.Call{{ID: "a", Name: "read", Arguments: "{}"}, {ID: "b", Name: "bash", Arguments: "{}"}}},
			results: []result{{"no such file", true}, {"No result provided", false}},
		},
		{reply: standin.Reply{Text: "Done."}},
		{said: []prompt{{"Go on.", false}}, reply: standin.Reply{Text: "Really."}},
	}
	if diff := cmp.Diff(want, turnsOf(untidy), unexported); diff != "" {
		t.Errorf("turns (-want +got):\n%s", diff)
	}
}

func TestProvidersAcceptAnUntidyTranscript(t *testing.T) {
	for _, protocol := range standin.Protocols {
		u := subject{turns: turnsOf(untidy), protocol: protocol}
		got, err := u.unlimited(t.Context(), u.turns)
		if err != nil || got.requests != 4 || got.rejected+got.cuts+got.breaks != 0 {
			t.Errorf("%s: error %v, tally %+v", protocol, err, got)
		}
	}
}

func TestTallyTellsCutsFromBreaks(t *testing.T) {
	s := subject{protocol: standin.Chat}.direct(2000)
	defer s.close()
	for _, text := range []string{strings.Repeat("long ", 100), "cut", "another, larger", strings.Repeat("too long ", 1000)} {
		s.client.Rewind(s.client.Len())
		_, _ = s.client.Ask(t.Context(), text) // the tally counts the refusal
	}
	if got := s.tally(); got.requests != 4 || got.cuts != 1 || got.breaks != 1 || got.rejected != 1 {
		t.Errorf("tally is %+v, want 4 requests with a cut, a break and a rejection", got)
	}
}

func TestVariedLeavesTheOriginal(t *testing.T) {
	original := round("read", `{"path":"a.go"}`, "see b.ts")
	want := round("read", `{"path":"a-2.go"}`, "see b-2.ts (2)")
	want.reply.Calls[0].ID = "c_2"
	if diff := cmp.Diff([]turn{want, round("read", `{"path":"a.go"}`, "see b.ts")}, []turn{original.varied(2), original}, unexported); diff != "" {
		t.Errorf("the varied turn and the original (-want +got):\n%s", diff)
	}
}
