package sdk

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lore/lore/internal/standin"
)

var (
	countStock = standin.Call{Name: tool, Arguments: `{"item":"teapot"}`}
	recallKiln = standin.Call{Name: "recall", Arguments: `{"query":"kiln"}`}
)

func says(text string) standin.Reply { return standin.Reply{Thinking: "I know this.", Text: text} }

func calls(calls ...standin.Call) standin.Reply {
	return standin.Reply{Thinking: "I need to look.", Calls: calls}
}

// runTool checks that a reply calls only the client's tool, and reports its result.
func (f fixture) runTool(r reply) {
	f.t.Helper()
	if len(r.calls) != 1 || r.calls[0].Name != countStock.Name || r.calls[0].Arguments != countStock.Arguments {
		f.t.Fatalf("got the calls %+v, want only %+v", r.calls, countStock)
	}
	f.report(r.calls[0].ID, "17 teapots")
}

// mustHaveGrown checks that each prompt extended the last, and what was recorded.
func (f fixture) mustHaveGrown(log ...string) {
	f.t.Helper()
	prompts := f.Provider.Requests()
	for i, prompt := range prompts[1:] {
		if !prompt.Extends(prompts[i]) {
			f.t.Errorf("prompt %d does not extend the one before:\n%s\n%s", i+2, prompts[i].Body, prompt.Body)
		}
	}
	if diff := cmp.Diff(log, f.Log()); diff != "" {
		f.t.Errorf("the record (-want +got):\n%s", diff)
	}
	if runs := f.Runs(); len(runs) != 1 {
		f.t.Errorf("there are %d runs, want 1", len(runs))
	}
}

func TestToolUse(t *testing.T) {
	forEach(t, func(t *testing.T, f fixture) {
		f.Remember("The kiln is called Bertha.")

		f.say("What is in stock?")
		f.runTool(f.exchange(calls(countStock)))
		answer := f.exchange(says("There are teapots."))

		if answer.text != "There are teapots." {
			t.Errorf("got the answer %q", answer.text)
		}
		if prompt := f.Provider.Last().Text(); !strings.Contains(prompt, "Bertha") {
			t.Errorf("the prompt lacks the project's knowledge:\n%s", prompt)
		}
		f.mustHaveGrown("person: What is in stock?", "model: "+countStock.Arguments, "tool: 17 teapots", "model: There are teapots.")
	})
}

func TestRecallAlone(t *testing.T) {
	forEach(t, func(t *testing.T, f fixture) {
		f.Remember("The kiln is called Bertha.")

		f.say("What do we fire in?")
		answer := f.exchange(calls(recallKiln), says("In Bertha."))
		recalled := f.Provider.Last()
		f.say("Thanks.")
		f.exchange(says("Any time."))

		if answer.text != "In Bertha." || len(answer.calls) > 0 {
			t.Errorf("got %+v, want only the answer", answer)
		}
		if !foundBertha(recalled) {
			t.Errorf("recall's result did not reach the model:\n%s", recalled.Body)
		}
		// Clients decide when to compact by this, so it is never a sum over rounds.
		if answer.inputTokens != recalled.Usage.Prompt() {
			t.Errorf("got a usage of %d tokens, want the last prompt's %d", answer.inputTokens, recalled.Usage.Prompt())
		}
		f.mustHaveGrown("person: What do we fire in?", "model: In Bertha.", "person: Thanks.", "model: Any time.")
	})
}

func TestRecallBesideTheClientsTool(t *testing.T) {
	forEach(t, func(t *testing.T, f fixture) {
		f.Remember("The kiln is called Bertha.")

		f.say("What can we fire?")
		f.runTool(f.exchange(calls(recallKiln, countStock)))
		f.exchange(says("Teapots."))

		if prompt := f.Provider.Last(); !foundBertha(prompt) {
			t.Errorf("recall's result did not reach the model:\n%s", prompt.Body)
		}
		f.mustHaveGrown("person: What can we fire?", "model: "+countStock.Arguments, "tool: 17 teapots", "model: Teapots.")
	})
}

func foundBertha(prompt *standin.Request) bool {
	return slices.ContainsFunc(prompt.Messages, func(m standin.Message) bool {
		return slices.ContainsFunc(m.Results, func(r standin.Result) bool { return strings.Contains(r.Text, "Bertha") })
	})
}

func TestCommandIsAnsweredByLore(t *testing.T) {
	forEach(t, func(t *testing.T, f fixture) {
		f.say("What is in stock?")
		f.exchange(says("There are teapots."))

		f.say("/lore:amnesia:on")
		answer := f.exchange()
		asked := len(f.Provider.Requests())
		f.say("Always use the blue glaze here.")
		f.exchange(says("Blue it is."))

		if !strings.HasPrefix(answer.text, "Lore: amnesia is on.") || asked != 1 {
			t.Errorf("got %q after %d requests to the provider, want Lore's own answer", answer.text, asked)
		}
		f.mustHaveGrown("person: What is in stock?", "model: There are teapots.")
	})
}
