package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/lore/lore/internal/standin"
)

// The stand-in fills the primary's role here, so that the test decides what it calls.
// The agents have no key and no login.
func TestAgentsWorkWithLocalModels(t *testing.T) {
	forEach(t, agents, func(t *testing.T, a agent) {
		w := newWorld(t, 0)
		_, upstream, _ := strings.Cut(w.env[len(w.env)-1], "=")
		w.write(".config/lore/config.json", fmt.Sprintf(`{"local": {"primary": {"url": %q, "model": "mine", "apiKey": "dummy", "context": 65536}}}`, upstream))
		w.keys = nil
		w.lore("remember", "Teapots are counted in dozens.")
		switch a.program {
		case "codex":
			a.shell = jsonShell("exec_command", `{"cmd":%q}`)
		case "opencode":
			a.args = []string{"run"}
		}

		var out output
		prompts := w.model.play([]standin.Reply{a.runs("cat stock.txt"), says("There are seventeen.")}, func() {
			out = w.lore(slices.Concat([]string{"run", "--local", a.program}, a.args, []string{"Run a shell command to count the stock."})...)
		})
		if len(prompts) != 2 {
			t.Fatalf("%d requests\n%s\n%s", len(prompts), ending(out.stdout), ending(out.stderr))
		}
		mustHold(t, "the output", out.stdout, "There are seventeen.")
		mustLack(t, "the diagnostics", "\n"+out.stderr, "\nlore: ")
		mustHold(t, "the instructions", prompts[1].System, "counted in dozens")
		mustHold(t, "the prompt", prompts[1].Text(), "17 teapots")
		if !prompts[1].Extends(prompts[0]) {
			t.Error("the second prompt does not extend the first")
		}
		for _, r := range w.provider.Requests() {
			if r.Protocol != standin.Chat || r.Model != "mine" {
				t.Errorf("%s %s, for %q, did not go through the local models", r.Method, r.Path, r.Model)
			}
		}
	})
}
