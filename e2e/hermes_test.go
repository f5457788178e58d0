package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/lore/lore/internal/standin"
)

var hermes = agent{
	program: "hermes", protocol: standin.Chat, model: "m1",
	args: []string{"chat", "--quiet", "--yolo", "--toolsets", "terminal"}, resume: []string{"--continue"},
	shell: jsonShell("terminal", `{"command":%q}`),
}

// hermesDir holds Hermes, which is a Python program.
func hermesDir() string {
	dir, _ := filepath.Abs("../.tools/hermes/bin") // on an error, it is not found
	return dir
}

func TestHermesIsRememberedAndCanRecall(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 0)
	if _, err := os.Stat(filepath.Join(hermesDir(), "hermes")); err != nil {
		t.Skip("needs hermes, which `make agents` installs")
	}
	w.keys = nil // its key is in its settings
	w.lore("remember", "The kiln is called Bertha.")

	first := w.begin(hermes, "--query=What is in stock?", hermes.runs("cat stock.txt"), says("There are teapots."))
	second := w.resume(hermes, "--query=Always use the blue glaze here.", calls(recall("teapots")), says("Blue it is."))

	mustHold(t, "the first prompt", first.prompts[0].Text(), "Bertha")
	mustEqual(t, "the key", first.last().Header.Values("Authorization"), "Bearer sk-dummy")
	for i, prompt := range slices.Concat(first.prompts[1:], second.prompts) {
		if !prompt.Extends(slices.Concat(first.prompts, second.prompts)[i]) {
			t.Errorf("prompt %d does not extend the one before", i+2)
		}
	}
	mustHold(t, "what recall found", results(second.last()), "17 teapots")
	mustEqual(t, "the record", dialogue(w.onlySession(hermes)),
		"person: What is in stock?", "call", `tool: {"output": "17 teapots", "exit_code": 0, "error": null}`, "model: There are teapots.",
		"person: Always use the blue glaze here.", "model: Blue it is.",
	)
	mustEqual(t, "the facts", w.facts(), "Always use the blue glaze here.", "The kiln is called Bertha.")
}
