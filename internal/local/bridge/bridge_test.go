package bridge

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"github.com/lore/lore/internal/wire"
)

func read(t *testing.T, protocol, body string) (Prompt, Writer) {
	t.Helper()
	p, w, err := Read(protocol, body, "id", "lore")
	if err != nil {
		t.Fatal(err)
	}
	return p, w
}

func TestMessagesBecomeWhatAStrictTemplateTakes(t *testing.T) {
	const image = `{"type":"image","source":{"type":"base64","media_type":"image/png","data":"AAAA"}}`
	p, _ := read(t, "anthropic", `{"max_tokens":9,"stop_sequences":["END"],"metadata":{},"tool_choice":{"type":"any"},
		"system":[{"type":"text","text":"x-anthropic-billing-header: cc=1"},{"type":"text","text":"One."},{"type":"text","text":"Two."}],
		"tools":[{"type":"web_search_20250305","name":"web_search"},{"name":"read","input_schema":{"type":"object"}}],
		"messages":[{"role":"user","content":[`+image+`,{"type":"text","text":"Look."}]},{"role":"system","content":"In /shop."},
		{"role":"assistant","content":[{"type":"thinking","thinking":"Hm."},{"type":"tool_use","id":"1","name":"read","input":{"a":1}}]},
		{"role":"user","content":[{"type":"tool_result","tool_use_id":"1","content":[`+image+`]}]},{"role":"system","content":"Late."}]}`)
	want := []Message{
		{Role: wire.System, Text: "One.\n\nTwo."},
		{Role: wire.User, Text: "Look.\n\nIn /shop.", Media: []string{`{"type":"image_url","image_url":{"url":"data:image/png;base64,AAAA"}}`}},
		{Role: wire.Assistant, Thinking: "Hm.", Calls: []Call{{"1", "read", `{"a":1}`}}},
		{Role: wire.Tool, CallID: "1", Text: Unseen},
		{Role: wire.User, Text: "Late."},
	}
	if diff := cmp.Diff(want, p.Messages); diff != "" {
		t.Error(diff)
	}
	if got := gjson.Get(p.Body(), "[max_tokens,stop,tool_choice,tools.#.function.name,metadata]").Raw; got != `[9,["END"],"required",["read"]]` {
		t.Errorf("the request has %s", got)
	}
}

func TestChatKeepsUnknownOptionsAndSurvivesABrokenCall(t *testing.T) {
	p, _ := read(t, "chat", `{"min_p":0.1,"a.b":1,"seed":null,"max_completion_tokens":7,"id_slot":3,"messages":[{"role":"user","content":"Go."},
		{"role":"assistant","content":null,"tool_calls":[{"id":"1","function":{"name":"f","arguments":"{\"cut"}}]}]}`)
	if got := gjson.Get(p.Body(), `[min_p,a\.b,seed,max_tokens,id_slot,messages.1.tool_calls.0.function.arguments]`).Raw; got != `[0.1,1,7,"{}"]` {
		t.Errorf("the request has %s", got)
	}
}

func TestAFreeformToolInANamespaceIsCalledAsItWasDeclared(t *testing.T) {
	p, w := read(t, "responses", `{"input":[
		{"type":"additional_tools","role":"developer","tools":[{"type":"namespace","name":"functions","tools":[{"type":"custom","name":"exec"}]},{"type":"web_search"}]},
		{"role":"user","content":"Go."},{"type":"custom_tool_call","call_id":"1","name":"exec","input":"ls \"a\""},
		{"type":"custom_tool_call_output","call_id":"1","output":[{"type":"input_text","text":"done"}]}]}`)
	if len(p.Tools) != 1 || p.Tools[0].Schema != freeform || len(p.Messages) != 3 || p.Messages[2].Text != "done" {
		t.Fatalf("the prompt is %+v", p)
	}
	item := gjson.Get(w.Whole(Reply{Message: p.Messages[1]}, "{}"), "output.0")
	if got := item.Get("[type,namespace,name,call_id,input]").Raw; got != `["custom_tool_call","functions","exec","1","ls \"a\""]` {
		t.Errorf("the call is %s", item.Raw)
	}
}

func TestEachProtocolTellsOfALimitAndARefusal(t *testing.T) {
	for protocol, signs := range map[string][2]string{
		"chat": {`"finish_reason":"length"`, `"refusal":"no"`}, "anthropic": {`"max_tokens"`, `"stop_reason":"refusal"`}, "responses": {`"max_output_tokens"`, `"refusal":"no"`},
	} {
		for i, reply := range []Reply{{Truncated: true}, {Refusal: "no"}} {
			const body = `{"input":"Go.","messages":[{"role":"user","content":"Go."}]}`
			_, whole := read(t, protocol, body)
			_, stream := read(t, protocol, body)
			for _, text := range []string{whole.Whole(reply, "{}"), stream.End(reply, "{}")} {
				if !strings.Contains(text, signs[i]) {
					t.Errorf("%s is missing from %s", signs[i], text)
				}
			}
		}
	}
}
