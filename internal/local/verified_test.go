package local_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/lore/lore/internal/config"
	"github.com/lore/lore/internal/local/localtest"
	"github.com/lore/lore/internal/standin"
)

const (
	citySchema = `{"type":"object","properties":{"city":{"type":"string"}},"required":["city"],"additionalProperties":false}`
	cityTools  = `[{"type":"function","function":{"name":"weather","description":"The weather in a city","parameters":` + citySchema + `}}]`
	cityFormat = `{"type":"json_schema","json_schema":{"name":"city","schema":` + citySchema + `}}`
)

func bothWays(t *testing.T, test func(*testing.T, *pair, *standin.Conversation)) {
	t.Parallel()
	for name, stream := range map[string]bool{"whole": false, "streamed": true} {
		t.Run(name, func(t *testing.T) {
			p := startPair(t)
			test(t, p, p.chat(stream))
		})
	}
}

func TestJSONIsMendedRetriedOrReported(t *testing.T) {
	bothWays(t, func(t *testing.T, p *pair, c *standin.Conversation) {
		c.Extra = map[string]any{"response_format": json.RawMessage(cityFormat)}
		p.primary.SetScript(says("```json\n{\"city\": \"Oslo\",}\n```", `{"town":"Rome"}`, `{"city":"Rome"}`, `{"city":1}`, `{"city":2}`))
		a := p.ask(c, hard)
		equal(t, "the mended reply", gjson.Get(a.Text, "@ugly").Raw, `{"city":"Oslo"}`)
		equal(t, "repaired", loreOf(a).Get("verification.repaired").Bool(), true)

		a = p.ask(c, hard)
		equal(t, "the second try", a.Text, `{"city":"Rome"}`)
		equal(t, "retried", loreOf(a).Get("retried").Bool(), true)
		holds(t, p.primary.Last().Last().Text, "town")

		a = p.ask(c, hard)
		equal(t, "what stays invalid", a.Text, `{"city":2}`)
		holds(t, string(a.Raw), `"refusal":"Lore checked this reply, and it is not valid`)
		holds(t, loreOf(a).Get("verification.invalid").Raw, "string")
		equal(t, "calls of the model", len(p.primary.Requests()), 5)
		counts := p.Local.Status().Counts
		equal(t, "repaired, retried and invalid", [3]int{counts.Repaired, counts.Retried, counts.Invalid}, [3]int{1, 2, 1})
	})
}

func TestAClientNeverSeesACallThatWasTriedAgain(t *testing.T) {
	bothWays(t, func(t *testing.T, p *pair, c *standin.Conversation) {
		c.Extra = map[string]any{"tools": json.RawMessage(cityTools)}
		p.primary.SetScript(standin.Sequence(
			standin.Reply{Calls: []standin.Call{{Name: "weather", Arguments: `{"town":"Oslo"}`}}},
			standin.Reply{Calls: []standin.Call{{Name: "weather", Arguments: `{"city":"Oslo"}`}}},
		))
		a := p.ask(c, "Will it rain in Oslo?")
		if len(a.Calls) != 1 || a.Calls[0].Arguments != `{"city":"Oslo"}` || a.Text != "" || a.Stop != "tool_calls" {
			t.Errorf("the answer is %s", a.Raw)
		}
	})
}

func TestAClientNeverGetsACallWhoseArgumentsAreNotWhole(t *testing.T) {
	const tools = `"tools":[{"type":"function","name":"remove","parameters":{"type":"object"}}]`
	for _, c := range []struct{ arguments, finish, sign string }{
		{`{"path":"/srv/ca`, "length", "max_"}, {"", "length", "max_"}, {`{"path":"/srv/ca`, "tool_calls", "it is not valid"},
	} {
		t.Run(c.finish+c.arguments, func(t *testing.T) {
			p := startPair(t)
			engine := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				fmt.Fprintf(w, `{"choices":[{"finish_reason":%q,"message":{"role":"assistant","tool_calls":[{"id":"whole","function":{"name":"remove","arguments":"{}"}},`+
					`{"id":"partial","function":{"name":"remove","arguments":%q}}]}}]}`, c.finish, c.arguments)
			}))
			defer engine.Close()
			localtest.Configure(t, p.Env, config.Local{Primary: config.LocalModel{URL: engine.URL}})
			for path, prompt := range map[string]string{"/v1/messages": `"messages":[{"role":"user","content":"Tidy up."}]`, "/v1/responses": `"input":"Tidy up."`} {
				_, reply := call(t, "POST", p.Info.URL+path, `{"model":"lore",`+prompt+","+tools+"}")
				holds(t, reply.Raw, `"whole"`, c.sign)
				lacks(t, reply.Raw, `"partial"`)
			}
		})
	}
}

func TestARequiredCallIsForcedBySchema(t *testing.T) {
	bothWays(t, func(t *testing.T, p *pair, c *standin.Conversation) {
		c.Extra = map[string]any{"tools": json.RawMessage(cityTools), "tool_choice": json.RawMessage(`{"type":"function","function":{"name":"weather"}}`)}
		p.primary.SetScript(says("I would rather talk.", `{"name":"weather","arguments":{"city":"Oslo"}}`))
		a := p.ask(c, "Will it rain in Oslo?")
		if len(a.Calls) != 1 || a.Calls[0].Arguments != `{"city":"Oslo"}` || a.Text != "" {
			t.Errorf("the answer is %s", a.Raw)
		}
		holds(t, gjson.GetBytes(p.primary.Last().Body, "response_format").Raw, `"const":"weather"`)
	})
}

func TestBrokenCodeIsTriedAgainAndThenReported(t *testing.T) {
	const broken, good = "```go\npackage a\n\nfunc f( {}\n```", "```go\npackage a\n\nfunc f() {}\n```"
	bothWays(t, func(t *testing.T, p *pair, c *standin.Conversation) {
		p.primary.SetScript(says(broken, good, broken, broken))
		a := p.ask(c, hard)
		if c.Stream { // what was said cannot be taken back
			holds(t, a.Text, broken+"\n\nLore checked this reply", "another try.\n\n"+good)
		} else {
			equal(t, "the reply", a.Text, good)
		}
		a = p.ask(c, hard)
		_, end, _ := strings.Cut(a.Text[strings.LastIndex(a.Text, broken):], broken)
		holds(t, end, "it is not valid", "code block 1 (go), line 3")
		equal(t, "problems", loreOf(a).Get("verification.invalid.#").Int(), 1)
	})
}

func TestAReplyCutShortIsNotTriedAgain(t *testing.T) {
	p := startPair(t)
	p.primary.SetScript(says(`{"town":"` + strings.Repeat("a long name ", 50) + `"}`))
	c := p.chat(false)
	c.Extra = map[string]any{"response_format": json.RawMessage(cityFormat), "max_completion_tokens": 5}
	a := p.ask(c, hard)
	equal(t, "the finish", a.Stop, "length")
	equal(t, "problems", loreOf(a).Get("verification.invalid.#").Int(), 1)
	equal(t, "calls of the model", len(p.primary.Requests()), 1)
}
