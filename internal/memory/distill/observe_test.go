package distill_test

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/distill"
)

var handles = regexp.MustCompile(`t:[0-9a-f]{8}-[0-9a-f]{4}`)

func TestObservation(t *testing.T) {
	c := bugFix()
	want := strings.ReplaceAll(`# 2026-03-01 (ID to ID) [commit, edit, error, read, rule, test]
User: Always use pnpm in this repo, never npm.
User: The cart total is wrong for empty carts. Can you fix it?
Assistant (ID): Let me look at the code.
- 'go test ./... 2>&1 | tail' (ID) showed errors, later ok:
  > --- FAIL: TestEmpty (0.00s)
  > cart_test.go:14: got -1, want 0
  > FAIL
- edited cart.go
- 'go test ./...' (ID) ok > ok  	example.com/shop	0.2s
- commit 4be71d0 on main: Total empty carts
Assistant (ID): The total was wrong because the discount applied to no items.
Files changed: shop/cart.go
Latest state:
  'cd shop && go test ./...' (ID) ok > ok  	example.com/shop	0.2s`, "'", "`")
	got := c.notes().String()
	if diff := cmp.Diff(want, handles.ReplaceAllString(got, "ID")); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	wantIn(t, got, "(t:"+c.events[6].Hash().Handle()+") showed errors")
}

func TestTools(t *testing.T) {
	const patch = "*** Begin Patch\n*** Update File: a.go\n@@\n-x\n+y\n*** Add File: b/c.go\n+z\n*** End Patch"
	const script = "Script completed\nWall time 0.1 seconds\nOutput:\n"
	for name, tc := range map[string]struct {
		tool         string
		args         any
		output, want string
	}{
		"Claude Code edit": {"Edit", args{"file_path": "/r/a.go", "old_string": "x", "new_string": ""}, "ok", "Files changed: /r/a.go"},
		"OpenCode write":   {"write", args{"filePath": "a.go", "content": "x"}, "ok", "Files changed: a.go"},
		"OpenCode patch":   {"apply_patch", args{"patchText": patch}, "ok", "Files changed: a.go, b/c.go"},
		"Codex patch":      {"apply_patch", patch, "ok", "Files changed: a.go, b/c.go"},
		"patch in script":  {"exec", `await tools.apply_patch("` + strings.ReplaceAll(patch, "\n", `\n`) + `")`, "{}", "Files changed: a.go, b/c.go"},
		"Codex script": {"exec", `text(await tools.exec_command({cmd:"cargo test"}))`,
			script + `{"exit_code":101,"output":"running\nerror[E0425]: no value x\n"}`, "failed:\n  > error[E0425]: no value x"},
		"words as command": {"shell", args{"command": []string{"bash", "-lc", "pytest -q"}}, "== 12 passed in 1s ==", "ok > 12 passed in 1s"},
		"exit status":      {"Bash", args{"command": "./deploy"}, "Exit code 3\nquota used up", "failed:\n  > quota used up"},
		"colours":          {"bash", args{"command": "make"}, "\x1b[31merror:\x1b[0m no rule", "> error: no rule"},
		"nothing matched":  {"bash", args{"command": "tsc | grep error"}, "Command exited with code 1", ") ok"},
		"here-document":    {"bash", args{"command": "cat > x <<'EOF'\ngo test\nEOF"}, "", "[run]"},
		"address":          {"bash", args{"command": "gh pr create"}, "https://example.com/pull/7", "> https://example.com/pull/7"},
		"refused edit":     {"edit", args{"path": "a.go", "edits": []any{}}, "Error: no match", "failed:\n  > Error: no match"},
		"to-do list": {"update_plan", args{"plan": []args{{"step": "Parse", "status": "completed"}, {"step": "Print", "status": "pending"}}},
			"ok", "1 of 2 done\n    [pending] Print"},
		"sub-agent": {"Agent", args{"description": "Find the lock", "subagent_type": "x"}, "It is taken in pool.go.", "): It is taken in pool.go."},
		"unknown":   {"tracker_add", args{"title": "Flaky"}, "Created OPS-12", "tracker_add title=Flaky (ID) > Created OPS-12"},
	} {
		t.Run(name, func(t *testing.T) {
			text := new(chat).tool(tc.tool, tc.args, tc.output).notes().String()
			wantIn(t, handles.ReplaceAllString(text, "ID"), tc.want)
		})
	}
}

func TestErrorLines(t *testing.T) {
	for line, want := range map[string]bool{
		"a.ts(1,2): error TS2304: Cannot find name 'x'.": true,
		"./a.go:3:9: undefined: x":                       true,
		"panic: index out of range":                      true,
		"fatal: not a git repository":                    true,
		"java.io.IOException: closed":                    true,
		"E   assert 1 == 2":                              true,
		"  ✗ adds numbers":                               true,
		"sh: 1: foo: command not found":                  true,
		"cp: x: No such file or directory":               true,
		"open x: Permission denied":                      true,
		"Segmentation fault":                             true,
		"undefined reference to `main'":                  true,
		"  error: string;":                               false,
		"✓ reports an error: bad input":                  false,
		"Found 0 errors.":                                false,
		"12:30:01 listening":                             false,
	} {
		text := new(chat).run("./go", line).notes().String()
		if got := strings.Contains(text, "showed errors"); got != want {
			t.Errorf("%q is an error: %v, want %v", line, got, want)
		}
	}
}

func TestWhatIsLeftOut(t *testing.T) {
	c := new(chat).
		add(memory.Event{Kind: memory.Message, Origin: memory.FromClient, Text: "A reminder for the model."}).
		run("grep -r fatal .", "log.txt: fatal: error: old news\n"+strings.Repeat("more\n", 30)).
		tool("write", args{"path": "a.go", "content": "x"}, "Denied").fails()
	wantNotIn(t, c.notes().String(), "reminder", "old news", "Files changed")
}

func TestInterruptedCall(t *testing.T) {
	c := new(chat).tool("write", args{"path": "a.go", "content": "x"}, "")
	c.events = c.events[:1]
	wantIn(t, c.person("Stop, wrong file.").notes().String(), "write a.go got no result")
}

func TestLongMessageKeepsItsRuleAndRequest(t *testing.T) {
	var text strings.Builder
	text.WriteString(rule + "\n\n```\n")
	for i := range 500 {
		text.WriteString(strings.Repeat("=", i%50) + " 0x7f3a | 12 |\n")
	}
	text.WriteString("```\nWhy does this hang?")
	got, _ := distill.Prefix([]*distill.Notes{new(chat).person(text.String()).notes()}, 40, nil)
	wantIn(t, got, rule+" ...", "Why does this hang?")
}

func TestDigestIgnoresDates(t *testing.T) {
	c := bugFix()
	want := c.notes().Digest
	for i := range c.events {
		c.events[i].Time = time.Time{}
	}
	if c.notes().Digest != want {
		t.Error("the digest changed with the dates")
	}
	if c.person("One more thing.").notes().Digest == want {
		t.Error("the digest did not change with the events")
	}
}
