package standin_test

import (
	"errors"
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lore/lore/internal/standin"
)

const openRouterModel = "anthropic/claude-sonnet-4.6"

// forms are the shapes of request that clients send.
var forms = map[string]standin.Conversation{
	"anthropic":  {Protocol: standin.Anthropic},
	"chat":       {Protocol: standin.Chat},
	"openrouter": {Protocol: standin.Chat, Model: openRouterModel},
	"responses":  {Protocol: standin.Responses},
	"lite":       {Protocol: standin.Responses, Lite: true},
	"stored":     {Protocol: standin.Responses, Stored: true},
}

// start returns a provider and a conversation with it in the named form.
func start(t testing.TB, form string, options standin.Options) (*standin.Provider, *standin.Conversation) {
	provider := standin.New(options)
	server := httptest.NewServer(provider)
	t.Cleanup(server.Close)
	c := forms[form]
	c.URL, c.System, c.Tools, c.Thinking = server.URL+"/any/prefix", "Be brief.", []string{"read", "bash"}, true
	return provider, &c
}

// eachForm runs a test in every form, streaming and not.
func eachForm(t *testing.T, options standin.Options, test func(*testing.T, *standin.Provider, *standin.Conversation)) {
	for form := range forms {
		for _, stream := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s/stream=%t", form, stream), func(t *testing.T) {
				provider, c := start(t, form, options)
				c.Stream = stream
				test(t, provider, c)
			})
		}
	}
}

func send(t testing.TB, c *standin.Conversation) standin.Answer {
	t.Helper()
	answer, err := c.Send(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return answer
}

func ask(t testing.TB, c *standin.Conversation, text string) standin.Answer {
	t.Helper()
	c.User(text)
	return send(t, c)
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestToolRound(t *testing.T) {
	eachForm(t, standin.Options{}, func(t *testing.T, provider *standin.Provider, c *standin.Conversation) {
		calls := []standin.Call{{ID: "a", Name: "read", Arguments: `{"path":"日本語/<a>.go"}`}, {ID: "b", Name: "bash", Arguments: "{}"}}
		reply := standin.Reply{Thinking: "First I should look.", Redacted: true, Text: "Reading 日本語 now.", Calls: calls}
		provider.SetScript(standin.Sequence(reply, standin.Reply{Thinking: "Fine.", Text: "Done."}))

		answer := ask(t, c, "Fix it.")
		equal(t, "answer", standin.Reply{Thinking: answer.Thinking, Redacted: true, Text: answer.Text, Calls: answer.Calls}, reply)
		equal(t, "usage", answer.Usage, provider.Last().Usage)
		c.Result("a", "package a")
		c.Result("b", "")
		send(t, c)
		equal(t, "text", ask(t, c, "Thanks.").Text, "ok")

		requests := provider.Requests()
		last := requests[2]
		equal(t, "system", last.System, "Be brief.")
		equal(t, "tools", last.Tools, c.Tools)
		equal(t, "messages", last.Messages, []standin.Message{
			{Role: "user", Text: "Fix it."},
			{Role: "assistant", Thinking: reply.Thinking, Text: reply.Text, Calls: calls},
			{Role: "user", Results: []standin.Result{{CallID: "a", Text: "package a"}, {CallID: "b"}}},
			{Role: "assistant", Thinking: "Fine.", Text: "Done."},
			{Role: "user", Text: "Thanks."},
		})
		if !last.Extends(requests[1]) || !requests[1].Extends(requests[0]) || requests[0].Extends(last) {
			t.Error("each prompt should extend the one before, and not the reverse")
		}
		if !strings.Contains(last.Text(), "package a") {
			t.Errorf("Text() lacks a tool result: %q", last.Text())
		}
	})
}

func TestMadeUpHistoryIsAccepted(t *testing.T) {
	eachForm(t, standin.Options{}, func(t *testing.T, provider *standin.Provider, c *standin.Conversation) {
		c.User("Go.")
		for range 3 {
			answer := c.Assistant(standin.Reply{Thinking: "Hm.", Calls: []standin.Call{{Name: "read"}}})
			c.Result(answer.Calls[0].ID, "data")
		}
		body := c.Body()
		send(t, c)
		equal(t, "body", string(provider.Last().Raw), string(body))
	})
}

func TestRewindAndClone(t *testing.T) {
	eachForm(t, standin.Options{}, func(t *testing.T, provider *standin.Provider, c *standin.Conversation) {
		ask(t, c, "one")
		ask(t, c, "two")
		before, fork := string(c.Body()), c.Clone()
		fork.Rewind(2)
		ask(t, fork, "other")
		r := provider.Requests()
		if !r[2].Extends(r[0]) || r[2].Extends(r[1]) {
			t.Error("the fork should extend only the first request")
		}
		equal(t, "the original's body", string(c.Body()), before)
	})
}

func TestReportedErrorsLeaveTheHistory(t *testing.T) {
	eachForm(t, standin.Options{}, func(t *testing.T, provider *standin.Provider, c *standin.Conversation) {
		header := map[string][]string{"Retry-After": {"3"}}
		provider.SetScript(standin.Sequence(
			standin.Reply{Status: 429, Header: header, Body: "slow down"},
			standin.Reply{Text: "Half", Interrupt: "Overloaded"}))

		_, err := c.Ask(t.Context(), "Hi.")
		status, ok := errors.AsType[*standin.StatusError](err)
		if !ok || status.Status != 429 || status.Body != "slow down" || status.Header.Get("Retry-After") != "3" {
			t.Errorf("got %v, want the scripted error", err)
		}
		if c.Stream {
			_, err = c.Send(t.Context())
			if failure, ok := errors.AsType[*standin.StreamError](err); !ok || failure.Message != "Overloaded" {
				t.Errorf("got %v, want the interruption", err)
			}
		}
		equal(t, "steps", c.Len(), 1)
		equal(t, "rejections", provider.Rejections(), nil)
	})
}
