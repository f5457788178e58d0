package standin_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/lore/lore/internal/standin"
)

func TestToolRound(t *testing.T) {
	eachForm(t, func(t *testing.T, provider *standin.Provider, c *standin.Conversation) {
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
	eachForm(t, func(t *testing.T, provider *standin.Provider, c *standin.Conversation) {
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
	eachForm(t, func(t *testing.T, provider *standin.Provider, c *standin.Conversation) {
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
	eachForm(t, func(t *testing.T, provider *standin.Provider, c *standin.Conversation) {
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
