package standin_test

import (
	"errors"
	"net/http"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/lore/lore/internal/standin"
)

const boundElsewhere = "The block is bound to a different conversation."

// thoughtful leaves a conversation with three replies that have thinking, and a fourth question.
func thoughtful(t *testing.T, form string) (*standin.Provider, *standin.Conversation) {
	script := func(r *standin.Request) standin.Reply {
		return standin.Reply{Thinking: "On " + r.Last().Text, Text: "ok"}
	}
	provider, c := start(t, form, standin.Options{Script: script})
	for _, question := range []string{"one", "two", "three"} {
		ask(t, c, question)
	}
	c.User("four")
	return provider, c
}

func TestThinkingIsBoundToItsPrefix(t *testing.T) {
	const first, second, third = "messages.1.content.0", "messages.3.content.0", "messages.5.content.0"
	provider, c := thoughtful(t, "anthropic")
	checkRules(t, provider, c, []rule{
		{"the system prompt changed", put("system.0.text", `"Be long."`), first + ": Invalid `signature` in `thinking` block. " + boundElsewhere},
		{"a tool changed", put("tools.0.description", `"Other."`), boundElsewhere},
		{"a tool removed", drop("tools.0"), boundElsewhere},
		{"a block injected", put("messages.2.content.-1", textPart), second + ": Invalid"},
		{"the front cut", drop("messages.0", "messages.0"), boundElsewhere},
		{"removed from the middle", drop(second), third + ": Invalid"},
		{"text modified", put(third+".thinking", `"Other."`), "cannot be modified"},
		{"signature forged", put(first+".signature", `"AAAA"`), "Invalid `signature` in `thinking` block"},

		{"removed from the front", drop(first, second), ""},
		{"removed from the back", drop(second, third), ""},
		{"removed entirely, then edited", all(drop(first, second, third), drop("system")), ""},
		{"the last message changed", put("messages.6.content.-1", textPart), ""},
		{"markers moved", all(drop("system.0.cache_control"), put("messages.0.content.0.cache_control", shortMarker)), ""},
		{"tools reordered", swap("tools.0", "tools.1"), ""},
		{"strings for blocks", all(put("system", `"Be brief."`), put("messages.0.content", `"one"`)), ""},
		{"keys reordered", put("tools.0.input_schema", `{ "type": "object", "properties": {}, "additionalProperties": true }`), ""},
		{"a deferred tool added", put("tools.-1", `{"name":"late","input_schema":{},"defer_loading":true}`), ""},
		{"other settings", all(put("model", `"claude-opus-5-5"`), put("tool_choice", `{"type":"none"}`)), ""},
	})
}

func TestThinkingCannotBePutBack(t *testing.T) {
	provider, c := thoughtful(t, "anthropic")
	body := string(c.Body())
	stripped := drop("messages.1.content.0", "messages.3.content.0", "messages.5.content.0")(body)
	content := gjson.Get(post(provider, "/v1/messages", stripped).Body.String(), "content").Raw
	next := all(put("messages.-1", `{"role":"assistant","content":`+content+`}`), put("messages.-1", userMessage))

	post(provider, "/v1/messages", next(stripped))
	verdict(t, provider, "")
	post(provider, "/v1/messages", next(body))
	verdict(t, provider, boundElsewhere)
}

func TestDropBlock(t *testing.T) {
	provider, c := thoughtful(t, "anthropic")
	c.System = "Be long."
	c.Extra = map[string]any{"thinking": map[string]any{
		"type": "adaptive", "block_binding": map[string]any{"prefix_mismatch_behavior": "drop_block"},
	}}
	post(provider, "/v1/messages", string(c.Body()))
	verdict(t, provider, "block_binding: Extra inputs are not permitted")

	c.Header = http.Header{"Anthropic-Beta": {"other, " + bindingBeta}}
	equal(t, "dropped", gjson.GetBytes(send(t, c).Raw, "input_transformations.#.path").Raw,
		`["messages.1.content.0","messages.3.content.0","messages.5.content.0"]`)

	ask(t, c, "five")
	equal(t, "dropped next time", provider.Last().Dropped, 3)
	equal(t, "old thinking", provider.Last().Messages[5].Thinking, "")
	equal(t, "new thinking", provider.Last().Messages[7].Thinking, "On four")
}

func TestOpenTurnKeepsItsThinking(t *testing.T) {
	provider, c := toolRound(t, "anthropic", "Hm.")
	strip := drop("messages.1.content.0")
	checkRules(t, provider, c, []rule{
		{"stripped", strip, "Expected `thinking` or `redacted_thinking`, but found `tool_use`"},
		{"stripped with thinking off", all(strip, drop("thinking")), ""},
		{"stripped once the turn is over", all(strip, put("messages.-1", assistantMessage), put("messages.-1", userMessage)), ""},
	})

	c.Rewind(3)
	provider.SetScript(standin.Sequence(standin.Reply{Thinking: "Hm.", Redacted: true, Calls: []standin.Call{{Name: "read"}}}))
	c.Result(send(t, c).Calls[0].ID, "data")
	checkRules(t, provider, c, []rule{
		{"half stripped", drop("messages.1.content.1"), "cannot be modified"},
		{"data forged", put("messages.1.content.1.data", `"AAAA"`), "Invalid `data` in `redacted_thinking` block"},
	})
}

func TestOmittedThinkingIsStillSigned(t *testing.T) {
	_, c := thoughtful(t, "anthropic")
	c.Stream, c.Extra = true, map[string]any{"thinking": map[string]any{"type": "adaptive", "display": "omitted"}}
	answer := send(t, c)
	equal(t, "thinking", answer.Thinking, "")
	ask(t, c, "five")
}

func TestOpenRouterBindsReasoningDetails(t *testing.T) {
	provider, c := thoughtful(t, "openrouter")
	checkRules(t, provider, c, []rule{
		{"an earlier message changed", put("messages.1.content", `"uno"`), boundElsewhere},
		{"removed from the middle", drop("messages.4.reasoning_details"), boundElsewhere},
		{"modified", put("messages.6.reasoning_details.0.text", `"Other."`), "cannot be modified"},
		{"five breakpoints", all(put("messages.1.cache_control", shortMarker), put("messages.3.cache_control", shortMarker)), "Found 5."},
		{"removed from the front", drop("messages.2.reasoning_details"), ""},
		{"another vendor's model", all(put("model", `"openai/gpt-5"`), put("messages.1.content", `"uno"`)), ""},
	})

	c.System = "Be long."
	_, err := c.Send(t.Context())
	refusal, ok := errors.AsType[*standin.StatusError](err)
	if !ok {
		t.Fatalf("got %v, want a refusal", err)
	}
	equal(t, "relayed error", gjson.Get(refusal.Body, "error.metadata.raw.@fromstr.error.type").Str, "invalid_request_error")
}
