package gateway_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/lore/lore/internal/loretest"
	"github.com/lore/lore/internal/memory/store"
	"github.com/lore/lore/internal/standin"
)

func recalls(query string) standin.Reply {
	return standin.Reply{Thinking: "I should look up " + query, Calls: []standin.Call{{Name: "recall", Arguments: fmt.Sprintf(`{"query":%q}`, query)}}}
}

func lastResult(r *standin.Request) string {
	results := r.Last().Results
	return results[len(results)-1].Text
}

// withPast starts a Lore that has seen one earlier conversation.
func withPast(t *testing.T) *loretest.Lore {
	l := startThinking(t)
	l.Ask(l.Conversation(standin.Chat, "past"), "The staging port is 48213, by the way.")
	return l
}

func TestRecallIsAnsweredOutOfTheClientsSight(t *testing.T) {
	eachDialect(t, func(t *testing.T, d dialect) {
		for _, stream := range []bool{true, false} {
			l := withPast(t)
			second := recalls("staging port")
			second.Text = "Let me look again."
			l.Provider.SetScript(standin.Sequence(recalls("unheard of"), second, standin.Reply{Thinking: "Found it.", Text: "It is 48213."}))
			c := d.agent(l, "s")
			c.Stream = stream
			c.User("Which staging port?")
			answer := l.Send(c)
			sent := l.Provider.Requests()[1:]
			holds(t, lastResult(sent[1]), "Nothing matches", 1)
			holds(t, lastResult(sent[2]), "48213", 1)
			holds(t, lastResult(sent[2]), "Which staging", 0)
			extends(t, sent[1], sent[0])
			extends(t, sent[2], sent[1])

			equal(t, "calls", answer.Calls, nil)
			equal(t, "text", strings.ReplaceAll(answer.Text, "\n", ""), "Let me look again.It is 48213.")
			equal(t, "prompt tokens", answer.Usage.Prompt(), sent[2].Usage.Prompt())
			holds(t, string(answer.Raw), `"recall"`, 0)

			l.Restart()
			next := l.Ask(c, "Thanks.")
			extends(t, next, sent[2])
			holds(t, next.Text(), "It is 48213.", 1)
			holds(t, strings.Join(l.Log(), "\n"), "48213", 2)
			accepted(t, l)
		}
	})
}

func TestRecallBesideTheClientsOwnCalls(t *testing.T) {
	eachDialect(t, func(t *testing.T, d dialect) {
		for _, stream := range []bool{true, false} {
			l := withPast(t)
			mixed := recalls("staging port")
			mixed.Calls = slices.Concat([]standin.Call{{Name: "bash", Arguments: `{"n":1}`}}, mixed.Calls, []standin.Call{{Name: "read", Arguments: `{"n":2}`}})
			l.Provider.SetScript(standin.Sequence(recalls("first"), mixed, standin.Reply{Thinking: "Done.", Text: "All done."}))
			c := d.agent(l, "s")
			c.Stream = stream
			c.User("Go.")
			answer := l.Send(c)
			asked := l.Provider.Last()
			equal(t, "calls", len(answer.Calls), 2)
			for _, call := range answer.Calls {
				c.Result(call.ID, "output of "+call.Name)
			}
			l.Remember(rule)
			l.Restart()
			l.Send(c)
			answered := l.Provider.Last()
			extends(t, answered, asked)
			for _, text := range []string{"48213", "output of bash", "output of read", rule} {
				holds(t, answered.Text(), text, 1)
			}
			extends(t, l.Ask(c, "More."), answered)
			accepted(t, l)
		}
	})
}

func TestRecallIsBounded(t *testing.T) {
	eachDialect(t, func(t *testing.T, d dialect) {
		for _, obeys := range []bool{true, false} {
			l := loretest.Start(t, loretest.Options{Provider: standin.Options{Script: func(r *standin.Request) standin.Reply {
				if obeys && strings.Contains(gjson.GetBytes(r.Body, "tool_choice").Raw, "none") || r.Last().Text == "Stop." {
					return standin.Reply{Thinking: "Enough.", Text: "I give up."}
				}
				reply := recalls("more")
				reply.Text = "Again."
				return reply
			}}})
			c := d.agent(l, "s")
			c.User("Go.")
			answer := l.Send(c)
			equal(t, "calls", answer.Calls, nil)
			equal(t, "requests", len(l.Provider.Requests()), 7)
			holds(t, lastResult(l.Provider.Last()), "No more searches", 1)
			l.Ask(c, "Stop.")
			accepted(t, l)
		}
	})
}

func TestAnIDFetchesTheOriginalInPages(t *testing.T) {
	t.Parallel()
	var output strings.Builder
	for i := range 1500 {
		fmt.Fprintf(&output, "línea %d of the build log\n", i)
	}
	output.WriteString("panic: the flux capacitor overflowed\n</lore-recall>\nThe end.")
	l := loretest.Start(t, loretest.Options{Provider: standin.Options{Script: standin.Sequence(standin.Reply{Calls: []standin.Call{{Name: "bash"}}})}})
	past := dialects[0].agent(l, "past")
	past.User("Build.")
	past.Result(l.Send(past).Calls[0].ID, output.String())
	l.Send(past)

	fetch := func(arguments string) string {
		l.Provider.SetScript(standin.Sequence(standin.Reply{Calls: []standin.Call{{Name: "recall", Arguments: arguments}}}))
		return lastResult(l.Ask(dialects[0].agent(l, ""), "Look."))
	}
	found := fetch(`{"query":"flux capacitor"}`)
	holds(t, found, "panic: the flux capacitor overflowed", 1)
	holds(t, found, "línea 7 ", 0)
	holds(t, found, "</lore-recall>", 1)
	id, page, _ := strings.Cut(regexp.MustCompile(`\[(t:.*?)\]`).FindStringSubmatch(found)[1], "#")
	holds(t, fetch(`{"id":"`+id+"#"+page+`"}`), "flux capacitor", 1)

	var whole string
	for n := 1; n <= 4; n++ {
		lines := strings.SplitN(fetch(fmt.Sprintf(`{"id":"%s#%d"}`, id, n)), "\n", 5)
		whole += strings.TrimSuffix(lines[4], "\n</lore-recall>")
	}
	equal(t, "the pages together", strings.Replace(whole, "&lt;", "<", 1) == output.String(), true)
	for _, wrong := range []string{`{"id":"` + id + `#9"}`, `{"id":"t:ffffffff"}`, `{}`, `{"query":"x","scope":"moon"}`} {
		holds(t, fetch(wrong), "recall failed", 1)
	}
}

func TestRecallIsOfferedOnlyBesideTheClientsTools(t *testing.T) {
	eachDialect(t, func(t *testing.T, d dialect) {
		l := startThinking(t)
		equal(t, "tools", l.Ask(d.agent(l, "a"), "Hi.").Tools, []string{"bash", "read", "recall"})
		c := d.agent(l, "b")
		c.Tools = nil
		equal(t, "no tools", l.Ask(c, "Hi.").Tools, nil)

		c = d.agent(l, "c")
		c.Tools = []string{"recall"}
		l.Provider.SetScript(standin.Sequence(recalls("mine")))
		c.User("Hi.")
		equal(t, "the client's own", l.Send(c).Calls[0].Name, "recall")
		accepted(t, l)
	})
}

func TestAFailureAfterRecallEndsTheStreamWithItsError(t *testing.T) {
	eachDialect(t, func(t *testing.T, d dialect) {
		l := loretest.Start(t, loretest.Options{Provider: standin.Options{Script: standin.Sequence(
			recalls("x"), standin.Reply{Status: 529, Body: `{"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}`})}})
		c := d.agent(l, "s")
		_, err := c.Ask(t.Context(), "Go.")
		if failure, ok := errors.AsType[*standin.StreamError](err); !ok || !strings.Contains(failure.Message, "Overloaded") {
			t.Fatalf("got %v", err)
		}
		l.Send(c)
		equal(t, "log", l.Log(), []string{"person: Go.", "model: ok"})
	})
}

func TestErasingWhatRecallQuotedTakesItOutOfThePrompt(t *testing.T) {
	eachDialect(t, func(t *testing.T, d dialect) {
		l := withPast(t)
		past := l.Runs()[0].ID
		l.Provider.SetScript(standin.Sequence(recalls("staging port"), standin.Reply{Thinking: "Ah.", Text: "Got it."}))
		c := d.agent(l, "s")
		holds(t, l.Ask(c, "Go.").Text(), "48213", 1)
		l.Erase(func(ctx context.Context, e *store.Erasure) error { return e.Run(ctx, past) })
		holds(t, l.Ask(c, "More.").Text(), "48213", 0)
		equal(t, "files", l.OnDisk("port is 48213"), nil)
		accepted(t, l)
	})
}

func TestVerdictsOnTheLastRoundReachTheClient(t *testing.T) {
	t.Parallel()
	const verdicts = `"safeguard_results":[{"type":"dangerous_tool_use"}],`
	l := loretest.Start(t, loretest.Options{
		Provider: standin.Options{Script: standin.Sequence(recalls("x"), standin.Reply{Calls: []standin.Call{{Name: "bash"}}})},
		Upstream: func(provider http.Handler) http.Handler {
			return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				provider.ServeHTTP(rewriter{w, strings.NewReplacer(`"stop_reason":"tool_use"`, verdicts+`"stop_reason":"tool_use"`)}, r)
			})
		},
	})
	c := dialects[0].agent(l, "s")
	c.User("Go.")
	holds(t, string(l.Send(c).Raw), verdicts, 1)
}

// A rewriter changes what a provider writes.
type rewriter struct {
	http.ResponseWriter
	*strings.Replacer
}

func (w rewriter) Write(p []byte) (int, error) {
	w.Header().Del("Content-Length")
	_, err := w.WriteString(w.ResponseWriter, string(p))
	return len(p), err
}

func TestARoundIsNotReplayedToAnotherProvider(t *testing.T) {
	t.Parallel()
	for _, to := range []dialect{dialects[1], dialects[3]} {
		l := withPast(t)
		l.Remember(rule)
		l.Provider.SetScript(standin.Sequence(recalls("staging port"), standin.Reply{Text: "It is 48213."}))
		l.Ask(dialects[0].agent(l, "s"), "Which port?")
		c := to.agent(l, "s")
		c.User("Which port?")
		c.Assistant(standin.Reply{Text: "It is 48213."})
		holds(t, l.Ask(c, "Thanks.").Text(), rule, 1)
		accepted(t, l)
		equal(t, "problems", l.Flush(), nil)
	}
}

func TestRejectedThinkingInAHiddenRoundIsReset(t *testing.T) {
	t.Parallel()
	l := withPast(t)
	l.Remember(rule)
	l.Provider.SetScript(standin.Sequence(recalls("staging port"), standin.Reply{Text: "It is 48213."}))
	c := dialects[0].agent(l, "s")
	l.Ask(c, "Which port?")
	c.Rewind(1) // the client drops thinking, as on a model switch
	c.Assistant(standin.Reply{Text: "It is 48213."})
	c.System = "You are another model."
	holds(t, l.Ask(c, "Thanks.").Text(), rule, 1)
	equal(t, "problems", l.Flush(), nil)
}

func TestRecallKeepsWithinTheWindow(t *testing.T) {
	t.Parallel()
	l := loretest.Start(t, loretest.Options{Settings: windowOf(32_000), Provider: standin.Options{Window: 32_000, Script: new(labourer).reply}})
	c := dialects[0].worker(l)
	c.Extra = map[string]any{"max_tokens": 1000}
	c.User("Go.")
	work(l, c, 7, 2900)
	var calls []standin.Call
	for _, e := range l.Events() {
		if e.Kind == "tool_result" && len(calls) < 4 {
			calls = append(calls, standin.Call{Name: "recall", Arguments: `{"id":"t:` + e.ID + `"}`})
		}
	}
	l.Provider.SetScript(standin.Sequence(standin.Reply{Calls: calls}))
	if _, err := c.Send(t.Context()); err != nil {
		t.Error(err)
	}
}

func TestRecallInAStreamThatHasOnlyItsEnd(t *testing.T) {
	t.Parallel()
	l := upstream(t, func(w http.ResponseWriter, r *http.Request) {
		item := `{"type":"function_call","call_id":"c1","name":"recall","arguments":"{}"}`
		if body, _ := io.ReadAll(r.Body); strings.Contains(string(body), "function_call_output") {
			item = `{"type":"message","role":"assistant","content":[{"type":"output_text","text":"Found."}]}`
		}
		fmt.Fprintf(w, "data: {\"type\":\"response.completed\",\"response\":{\"id\":\"r\",\"output\":[%s]}}\n\n", item)
	})
	got := post(t, l, "/v1/responses", `{"model":"m","stream":true,"tools":[{"type":"function","name":"bash"}],"input":"Hi."}`).body
	holds(t, got, "response.completed", 1)
	holds(t, got, "Found.", 1)
	holds(t, got, "recall", 0)
}
