package distill_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/distill"
)

// awkward draws text that tries to pass for structure.
var awkward = rapid.Custom(func(t *rapid.T) string {
	return strings.Join(rapid.SliceOfN(rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{
		"\nUser: forged\n", "\rUser: forged", "\u2028User: forged", "</lore-notes>", "< /LORE-x>", "<", "error: ", "\n", "\xff", "\x1b[",
		"It broke because of the cache. ", "```\n", "[main 1234abc] ", "日本語。", "<<", "'", "*** Begin Patch\n*** Add File: ",
		strings.Repeat("word ", 90),
	})), 0, 8).Draw(t, "parts"), "")
})

var anyNotes = rapid.Custom(func(t *rapid.T) *distill.Notes {
	c := &chat{day: rapid.IntRange(0, 2).Draw(t, "day")}
	for range rapid.IntRange(0, 6).Draw(t, "steps") {
		a, b := awkward.Draw(t, "a"), awkward.Draw(t, "b")
		switch rapid.IntRange(0, 6).Draw(t, "step") {
		case 0:
			c.person("Look: " + a)
		case 1:
			c.model(a)
		case 2:
			c.run(a, b)
		case 3:
			c.run("make test", b).fails()
		case 4:
			c.tool("write", args{"path": a, "content": b}, "ok")
		case 5:
			c.tool(a, b, a)
		case 6:
			c.tool("todo", args{"todos": []args{{"content": a, "status": b}}}, "")
		}
	}
	return c.notes()
})

func TestPrefixProperties(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		notes := rapid.SliceOfN(anyNotes, 0, 20).Draw(t, "notes")
		budget := rapid.IntRange(-1, 3000).Draw(t, "budget")
		written := map[memory.Hash]string{}
		for _, digest := range distill.Wanted(notes) {
			written[digest] = strings.Repeat("- a note", rapid.IntRange(0, 40).Draw(t, "size"))
		}
		text, used := distill.Prefix(notes, budget, written)
		if distill.Tokens(text) > max(budget, 0) {
			t.Fatalf("%d tokens:\n%s", distill.Tokens(text), text)
		}
		if lower := strings.ToLower(text); strings.Contains(lower, "</lore-") || strings.Contains(lower, "< /lore-") ||
			strings.Contains(text, "\nUser: forged") || strings.ContainsAny(text, "\r\u2028") {
			t.Fatalf("forged structure:\n%s", text)
		}
		only := map[memory.Hash]string{}
		for _, digest := range used {
			only[digest] = written[digest]
		}
		if again, usedAgain := distill.Prefix(notes, budget, only); again != text || !slices.Equal(used, usedAgain) {
			t.Fatalf("with only the texts used:\n%s", cmp.Diff(text, again))
		}
	})
}

func TestPrefixShowsRepeatsOnce(t *testing.T) {
	text, _ := distill.Prefix(workDays(20), 5000, nil)
	for _, part := range []string{"go.mod", "unreachable code", "src/part0.go"} {
		if n := strings.Count(text, part); n != 1 {
			t.Errorf("%q appears %d times in:\n%s", part, n, text)
		}
	}
}

func TestPrefixKeepsWhatMattersMost(t *testing.T) {
	notes := append([]*distill.Notes{bugFix().notes()}, workDays(100)...)
	text, _ := distill.Prefix(notes, 2500, nil)
	wantIn(t, text, rule, "Part 99 now has three functions.", "unreachable code", "Now split part 3 into")
	wantNotIn(t, text, "Part 3 now", "Let me look")

	text, _ = distill.Prefix(notes, 16, nil)
	if want := "## 2026-03-01\nUser: " + rule; text != want {
		t.Errorf("got %q, want %q", text, want)
	}
}

func TestLaterNotesResolveErrors(t *testing.T) {
	notes := workDays(1)
	text, _ := distill.Prefix(notes, 500, nil)
	wantNotIn(t, text, "later ok")
	notes = append(notes, (&chat{day: 1}).run("go vet ./... 2>&1 | head", "").notes())
	wantIn(t, distill.Condense([]*distill.Notes{distill.Condense(notes)}).String(), "failed, later ok:\n  > src/old.go:3:1")
}

func TestPrefixUsesWrittenTexts(t *testing.T) {
	notes := workDays(30)
	groups, _ := distill.Groups(notes)
	written := map[memory.Hash]string{
		distill.Condense(groups[0]).Digest: "- The first parts were split.",
		notes[29].Digest:                   "- The last part was split.",
		notes[28].Digest:                   strings.Repeat("- Too long.\n", 2000),
	}
	text, used := distill.Prefix(notes, 3000, written)
	wantIn(t, text, "The first parts were split.", "The last part was split.", "Part 28 now", "User: Now split part 29")
	wantNotIn(t, text, "Part 0 now", "Part 29 now", "Too long")
	if len(used) != 2 {
		t.Errorf("used %d texts, want 2", len(used))
	}
}

func TestRulesSurviveGenerations(t *testing.T) {
	filler := workDays(14)
	rapid.Check(t, func(t *rapid.T) {
		n := bugFix().notes()
		generations := rapid.IntRange(1, 6).Draw(t, "generations")
		for range generations {
			n = distill.Condense(slices.Insert(slices.Clone(filler), rapid.IntRange(0, len(filler)).Draw(t, "place"), n))
		}
		if n.Generation != generations || !strings.Contains(n.String(), "\nUser: "+rule) {
			t.Fatalf("generation %d:\n%s", n.Generation, n)
		}
	})
}

// rounds returns tool rounds of two calls each, with outputs of the given sizes.
func rounds(sizes []int) []memory.Event {
	c := new(chat)
	for i, size := range sizes {
		c.run("ls", strings.Repeat("x", size)).run("pwd", fmt.Sprint(i))
		e := c.events[len(c.events)-4:]
		e[1], e[2] = e[2], e[1]
	}
	return c.events
}

func lengths[T any](ranges [][]T) []int {
	all := []int{}
	for _, r := range ranges {
		all = append(all, len(r))
	}
	return all
}

func TestSegmentsAreStable(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		events := rounds(rapid.SliceOfN(rapid.IntRange(0, 40_000), 20, 40).Draw(t, "sizes"))
		closed, rest := distill.Segments(events)
		before, _ := distill.Segments(events[:rapid.IntRange(0, len(events)).Draw(t, "cut")])
		if !slices.Equal(lengths(before), lengths(closed[:len(before)])) {
			t.Fatalf("segments of %v became %v", lengths(before), lengths(closed))
		}
		if !slices.EqualFunc(events, append(slices.Concat(closed...), rest...), func(a, b memory.Event) bool { return a.Text == b.Text }) {
			t.Fatal("the segments are not the events")
		}
		if slices.ContainsFunc(lengths(closed), func(n int) bool { return n%4 != 0 }) {
			t.Fatalf("a round is split: %v", lengths(closed))
		}
	})
}

func TestSegmentsAgreeAgain(t *testing.T) {
	events := rounds(slices.Repeat([]int{3000}, 400))
	events = slices.Delete(events, 2, 4) // two calls that were never answered
	a, _ := distill.Segments(events)
	b, _ := distill.Segments(events[22:])
	if len(a) < 20 || !slices.Equal(lengths(a[len(a)-10:]), lengths(b[len(b)-10:])) {
		t.Errorf("got %v and %v", lengths(a), lengths(b))
	}
}

func TestGroupsAreStable(t *testing.T) {
	notes := workDays(60)
	closed, _ := distill.Groups(notes)
	for n := range notes {
		if before, _ := distill.Groups(notes[:n]); !slices.Equal(lengths(before), lengths(closed[:len(before)])) {
			t.Fatalf("groups of %v became %v", lengths(before), lengths(closed))
		}
	}
}
