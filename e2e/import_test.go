package e2e

import (
	"slices"
	"testing"

	"github.com/lore/lore/internal/source/history"
	"github.com/lore/lore/internal/standin"
)

func TestAHistoryIsImportedAndNeverDoubled(t *testing.T) {
	const loreSettings = ".config/lore/config.json"
	// On Responses, Pi keeps a call's id in another form than it sends.
	forEach(t, append(slices.Clone(agents), piOn(standin.Responses, "openai", "gpt-5.4")), func(t *testing.T, a agent) {
		w := newWorld(t, 0)
		imported := func(want history.Tally) {
			t.Helper()
			var got history.Tally
			if w.query(&got, "import"); got.Conversations != want.Conversations || got.Unchanged != want.Unchanged || got.Skipped > 0 {
				t.Errorf("imported %+v, want %+v", got, want)
			}
		}
		w.write(loreSettings, `{"mode": "off"}`)
		w.begin(a, "Always use pnpm here.", a.runs("cat stock.txt"), says("There are teapots."))
		mustEqual(t, "the record with Lore off", dialogue(w.sessions()...))

		w.write(loreSettings, `{"mode": "observe"}`)
		imported(history.Tally{Conversations: 1})
		record := []string{"person: Always use pnpm here.", "call", "tool: 17 teapots", "model: There are teapots."}
		mustEqual(t, "the imported record", dialogue(w.onlySession(a)), record...)
		mustHold(t, "what recall finds", w.lore("recall", "teapots").stdout, "17 teapots")
		mustEqual(t, "the facts", w.facts(), "Always use pnpm here.")

		w.resume(a, "Who works here?", a.runs("cat staff.txt"), says("Potters do."))
		w.begin(a, "Is the kiln on?", says("It is."))
		imported(history.Tally{Unchanged: 2})
		mustEqual(t, "the whole record", dialogue(w.sessions()...), append(record,
			"person: Who works here?", "call", "tool: 4 potters", "model: Potters do.", "person: Is the kiln on?", "model: It is.")...)
	})
}
