package standin_test

import (
	"testing"

	"github.com/tidwall/gjson"
)

const (
	userMessage      = `{"role":"user","content":"More."}`
	assistantMessage = `{"role":"assistant","content":"Well,"}`
	systemMessage    = `{"role":"system","content":"Note."}`
	textPart         = `{"type":"text","text":"Note."}`
	shortMarker      = `{"type":"ephemeral"}`
	longMarker       = `{"type":"ephemeral","ttl":"1h"}`
)

func TestAnthropicPairing(t *testing.T) {
	provider, c := toolRound(t, "anthropic", "")
	checkRules(t, provider, c, []rule{
		{"a result missing", drop("messages.2.content.1"), "messages.1: `tool_use` ids were found without `tool_result` blocks immediately after: b."},
		{"a call missing", drop("messages.1.content.0"), "messages.2.content.0: unexpected `tool_use_id` found in `tool_result` blocks: a."},
		{"text before the results", insert("messages.2.content", 0, textPart), "immediately after: a, b."},
		{"text between the results", insert("messages.2.content", 1, textPart), "immediately after: b."},
		{"a system message before the results", insert("messages", 2, systemMessage), "must follow a 'user' message"},
		{"a result twice", repeat("messages.2.content.0"), "must have a single result"},
		{"a call twice", repeat("messages.1.content.0"), "ids must be unique"},
		{"a bad call id", replace(`"a"`, `"a|1"`), "should match pattern"},
		{"input that is no object", put("messages.1.content.0.input", `"x"`), "valid dictionary"},
		{"a tool twice", repeat("tools.0"), "Tool names must be unique."},
		{"a tool without a schema", drop("tools.0.input_schema"), "input_schema: Field required"},
		{"text after the results", put("messages.2.content.-1", textPart), ""},
		{"results in another order", swap("messages.2.content.0", "messages.2.content.1"), ""},
		{"results in two messages", all(drop("messages.2.content.1"),
			put("messages.-1", `{"role":"user","content":[{"type":"tool_result","tool_use_id":"b"}]}`)), ""},
		{"a call to an undeclared tool", drop("tools"), ""},
	})
}

func TestAnthropicRolesAndContent(t *testing.T) {
	provider, c := toolRound(t, "anthropic", "")
	checkRules(t, provider, c, []rule{
		{"no messages", put("messages", "[]"), "at least one message"},
		{"no max_tokens", drop("max_tokens"), "max_tokens: Field required"},
		{"the assistant first", drop("messages.0"), `first message must use the "user" role`},
		{"system first", insert("messages", 0, systemMessage), "top-level 'system' parameter"},
		{"system before a user", all(put("messages.-1", systemMessage), put("messages.-1", userMessage)), "messages.3: role 'system' must precede"},
		{"prefill", put("messages.-1", assistantMessage), "does not support assistant message prefill"},
		{"another role", put("messages.0.role", `"developer"`), "Unexpected role"},
		{"system before a reply", insert("messages", 1, systemMessage), ""},
		{"system last, twice", all(put("messages.-1", systemMessage), put("messages.-1", systemMessage)), ""},
		{"a directive anywhere", insert("messages", 2, `{"role":"system","content":[],"output_config":{"effort":"low"}}`), ""},
		{"two users", insert("messages", 0, userMessage), ""},
		{"two assistants", insert("messages", 1, assistantMessage), ""},

		{"empty text", put("messages.0.content.0.text", `""`), "messages: text content blocks must be non-empty"},
		{"empty system text", put("system.0.text", `""`), "system: text content blocks must be non-empty"},
		{"empty text in a result", put("messages.2.content.0.content", `[{"type":"text","text":""}]`), "must be non-empty"},
		{"blank text", put("messages.0.content", `" \n"`), "non-whitespace"},
		{"an empty string", put("messages.0.content", `""`), "messages.0: all messages must have non-empty content"},
		{"no blocks", put("messages.0.content", `[]`), "all messages must have non-empty content"},
		{"a result of an empty string", put("messages.2.content.0.content", `""`), ""},
		{"a result of no blocks", put("messages.2.content.0.content", `[]`), ""},
		{"a result without content", drop("messages.2.content.0.content"), ""},
		{"unknown fields and blocks", all(put("safeguards", `{"a":1}`), put("messages.1.content.-1", `{"type":"novel"}`)), ""},
	})
}

func TestBreakpointRules(t *testing.T) {
	provider, c := toolRound(t, "anthropic", "Hm.")
	fourth := put("messages.0.content.0.cache_control", shortMarker)
	checkRules(t, provider, c, []rule{
		{"four", fourth, ""},
		{"five", all(fourth, put("tools.0.cache_control", shortMarker)), "A maximum of 4 blocks with cache_control may be provided. Found 5."},
		{"an automatic fifth", all(fourth, put("cache_control", shortMarker), put("messages.-1", userMessage)), "Found 5."},
		{"an hour first", put("tools.1.cache_control", longMarker), ""},
		{"an hour later", put("system.0.cache_control", longMarker), "system.0.cache_control.ttl: a ttl='1h' cache_control block must not come after"},
		{"another TTL", put("system.0.cache_control.ttl", `"2h"`), "'5m' or '1h'"},
		{"on thinking", put("messages.1.content.0.cache_control", shortMarker), "messages.1.content.0.thinking.cache_control: Extra inputs"},
		{"on a deferred tool", put("tools.1.defer_loading", "true"), "cannot use prompt caching"},
		{"inside a result", put("messages.2.content.0.content", `[{"type":"text","text":"x","cache_control":`+shortMarker+`}]`), "directly on `tool_result`"},
	})
}

func TestCountTokens(t *testing.T) {
	provider, c := toolRound(t, "anthropic", "Hm.")
	w := post(provider, "/v1/messages/count_tokens?beta=true", drop("max_tokens")(string(c.Body())))
	equal(t, "count", int(gjson.Get(w.Body.String(), "input_tokens").Int()), send(t, c).Usage.Prompt())
}
