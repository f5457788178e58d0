package e2e

import "testing"

func TestConversationIsRecordedOnceAndItsPromptsOnlyGrow(t *testing.T) {
	forEach(t, dialects, func(t *testing.T, a agent) {
		w := newWorld(t, 0)
		w.lore("remember", "The kiln is called Bertha.")

		first := w.begin(a, "What is in stock?", a.runs("cat stock.txt"), says("There are teapots."))
		w.lore("stop")
		w.lore("remember", "The van is called Clive.")
		second := w.resume(a, "Who works here?", a.runs("cat staff.txt"), says("Potters do."))

		mustExtend(t, first.prompts, second.prompts)
		mustHold(t, "the first prompt", first.prompts[0].Text(), "Bertha", "Never commit to main.")
		mustHold(t, "the resumed prompt", second.prompts[0].Text(), "Clive")
		mustEqual(t, "the record", dialogue(w.onlySession(a)),
			"person: What is in stock?", "call", "tool: 17 teapots", "model: There are teapots.",
			"person: Who works here?", "call", "tool: 4 potters", "model: Potters do.",
		)
		mustEqual(t, "the facts", w.facts(), "The kiln is called Bertha.", "The van is called Clive.")
		if a.program == "opencode" && w.model.count().asides == 0 {
			t.Error("OpenCode asked for no title, so the record's lack of one shows nothing")
		}
	})
}

func TestAmnesiaIsAnsweredByLore(t *testing.T) {
	forEach(t, agents, func(t *testing.T, a agent) {
		w := newWorld(t, 0)

		first := w.begin(a, "What is in stock?", says("There are teapots."))
		command := w.resume(a, "lore:amnesia:on")
		after := w.resume(a, "Always use the blue glaze here.", says("Blue it is."))

		mustHold(t, "the answer to the command", command.stdout, "Lore: amnesia is on.")
		mustExtend(t, first.prompts, after.prompts)
		mustEqual(t, "the record", dialogue(w.onlySession(a)), "person: What is in stock?", "model: There are teapots.")
		mustEqual(t, "the facts", w.facts())
	})
}
