package standin_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/lore/lore/internal/standin"
)

func TestChatRules(t *testing.T) {
	provider, c := toolRound(t, "chat", "Hm.")
	checkRules(t, provider, c, []rule{
		{"a result missing", drop("messages.4"), "did not have response messages: b"},
		{"a message between the results", insert("messages", 4, systemMessage), "did not have response messages: b"},
		{"the calls missing", drop("messages.2"), "messages with role 'tool' must be a response"},
		{"one call missing", drop("messages.2.tool_calls.0"), "'tool_call_id' of 'a' not found"},
		{"a result twice", repeat("messages.3"), "Duplicate value for 'tool_call_id'"},
		{"a call twice", repeat("messages.2.tool_calls.0"), "Duplicate value for 'id'"},
		{"an empty list of calls", put("messages.2.tool_calls", "[]"), "empty array"},
		{"no content", drop("messages.1.content"), "expected a string, got null"},
		{"a part of another protocol", put("messages.1.content", `[{"type":"input_text","text":"x"}]`), "Invalid value: 'input_text'"},
		{"another role", put("messages.1.role", `"model"`), "Invalid value: 'model'"},
		{"a tool twice", repeat("tools.0"), "duplicate tool name 'read'"},
		{"a flat tool", put("tools.0", `{"type":"function","name":"read"}`), "'tools[0].function'"},
		{"stream options without a stream", put("stream_options", `{"include_usage":true}`), "only allowed when 'stream'"},
		{"results in another order", swap("messages.3", "messages.4"), ""},
		{"a developer message after the results", put("messages.-1", `{"role":"developer","content":"Note."}`), ""},
		{"empty content", put("messages.3.content", `""`), ""},
	})
}

func TestChatStreamsUsageOnlyOnRequest(t *testing.T) {
	provider, c := toolRound(t, "chat", "")
	c.Stream = true
	for body, want := range map[string]bool{string(c.Body()): true, drop("stream_options")(string(c.Body())): false} {
		stream := post(provider, "/v1/chat/completions", body).Body.String()
		equal(t, "has usage", strings.Contains(stream, "prompt_tokens"), want)
	}
}

func TestResponsesRules(t *testing.T) {
	// The input: tools, developer, user, reasoning, function call, custom call, and two outputs.
	provider, c := toolRound(t, "lite", "Hm.")
	noIDs := drop("input.3.id", "input.4.id", "input.5.id")
	checkRules(t, provider, c, []rule{
		{"an output missing", drop("input.6"), "No tool output found for function call a."},
		{"a custom output missing", drop("input.7"), "No tool output found for custom tool call b."},
		{"a call missing", drop("input.5"), "No tool call found for custom tool call output with call_id b."},
		{"an output before its call", swap("input.5", "input.7"), "No tool call found"},
		{"an output of the wrong type", put("input.7.type", `"function_call_output"`), "No tool call found for function call output"},
		{"an output twice", repeat("input.6"), "Duplicate function_call_output"},
		{"an item twice", repeat("input.5"), "Duplicate item found with id ctc_"},
		{"a tool twice", repeat("input.0.tools.0.tools.0"), "duplicate tool name 'read'"},
		{"a nested tool", put("tools", `[{"type":"function","function":{"name":"x"}}]`), "'tools[0].name'"},
		{"a part of another role", put("input.2.content.0.type", `"output_text"`), "Invalid value: 'output_text'"},
		{"reasoning without its call", drop("input.6", "input.4"), "of type 'reasoning' was provided without its required following item."},
		{"reasoning parted from its call", insert("input", 4, userMessage), "without its required following item."},
		{"a call without its reasoning", drop("input.3"), "of type 'function_call' was provided without its required 'reasoning' item: 'rs_"},
		{"reasoning by id", drop("input.3.encrypted_content"), "Items are not persisted when `store` is set to false."},
		{"a reference", put("input.-1", `{"id":"msg_1"}`), "Item with id 'msg_1' not found. Items are not persisted"},
		{"tampered reasoning", put("input.3.encrypted_content", `"gAAA"`), "could not be decrypted or parsed."},
		{"reasoning under another id", put("input.3.id", `"rs_1"`), "did not match the target item id."},
		{"an unknown previous response", put("previous_response_id", `"resp_1"`), "Previous response with id 'resp_1' not found."},

		{"no ids", noIDs, ""},
		{"no ids and no reasoning", all(noIDs, drop("input.3")), ""},
		{"an earlier message changed", put("input.2", userMessage), ""},
		{"an output as parts", put("input.7.output", `[{"type":"input_text","text":"x"},{"type":"input_image","image_url":"data:"}]`), ""},
		{"one name in two namespaces, and nameless tools", put("tools", `[{"type":"function","name":"read"},{"type":"web_search"},{"type":"tool_search"}]`), ""},
		{"a message from an agent", put("input.-1", `{"type":"agent_message","content":[{"type":"encrypted_content","encrypted_content":"x"}]}`), ""},
	})
}

func TestStoredResponses(t *testing.T) {
	provider, c := toolRound(t, "stored", "Hm.")
	equal(t, "items sent", gjson.GetBytes(c.Body(), "input.#").Int(), 2)
	checkRules(t, provider, c, []rule{{"an output missing", drop("input.0"), "No tool output found for function call a."}})

	id := gjson.GetBytes(send(t, c).Raw, "output.0.id").Raw
	post(provider, "/v1/responses", `{"model":"m","input":[{"type":"item_reference","id":`+id+`},`+userMessage+`]}`)
	equal(t, "the referred item", provider.Last().Messages[0].Text, "ok")
}

func TestCompactionTrigger(t *testing.T) {
	provider, c := start(t, "lite", standin.Options{Script: standin.Sequence(standin.Reply{Text: "The summary."})})
	c.Stream = true
	c.User("Go.")
	c.Append(`{"type":"compaction_trigger"}`)
	send(t, c)
	equal(t, "compaction", provider.Last().Compaction, true)

	body := drop("input.3")(string(c.Body()))
	equal(t, "status", post(provider, "/v1/codex/responses", body).Code, http.StatusOK)
	equal(t, "summary", provider.Last().Last().Text, "The summary.")
	post(provider, "/v1/codex/responses", put("input.3.encrypted_content", `"gAAA"`)(body))
	verdict(t, provider, "could not be verified")
}
