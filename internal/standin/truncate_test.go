package standin_test

import (
	"testing"

	"github.com/lore/lore/internal/standin"
)

func TestRepliesStopAtTheOutputLimit(t *testing.T) {
	words := map[standin.Protocol]struct{ member, stop string }{
		standin.Anthropic: {"max_tokens", "max_tokens"},
		standin.Chat:      {"max_completion_tokens", "length"},
		standin.Responses: {"max_output_tokens", "incomplete"},
	}
	eachForm(t, func(t *testing.T, provider *standin.Provider, c *standin.Conversation) {
		provider.SetScript(standin.Sequence(
			standin.Reply{Thinking: "hmm.", Text: "1234567é9", Calls: []standin.Call{{Name: "read"}}},
			standin.Reply{Text: "just fits it"},
		))
		c.Extra = map[string]any{words[c.Protocol].member: 3}
		answer := ask(t, c, "Count.")
		equal(t, "text", answer.Text, "1234567")
		equal(t, "calls", len(answer.Calls), 0)
		equal(t, "stop", answer.Stop, words[c.Protocol].stop)
		equal(t, "output", answer.Usage.Output, 3)

		if answer = ask(t, c, "Go on."); answer.Stop == words[c.Protocol].stop {
			t.Errorf("a reply that fits was cut to %q", answer.Text)
		}
	})
}
