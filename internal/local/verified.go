package local

import (
	"context"
	"slices"
	"strings"

	"github.com/lore/lore/internal/local/bridge"
	"github.com/lore/lore/internal/local/tools"
	"github.com/lore/lore/internal/local/verify"
	"github.com/lore/lore/internal/wire"
)

// verified is ask with the verifier, which mends what it can and else asks once more.
// The reply may still be invalid: its report says so.
func (j *job) verified(ctx context.Context, s step) (answer, error) {
	first, err := j.checked(ctx, s)
	missed := s.prompt.Choice == "required" && first.Calls == nil
	// Another reply would be cut short too.
	if err != nil || first.report.Valid() || first.Truncated && !missed {
		return first, err
	}
	if s.bound = missed; !missed {
		s.prompt = s.prompt.With(objection(first)...)
	} else if theirs := slices.DeleteFunc(slices.Clone(s.prompt.Tools), func(t tools.Tool) bool { return slices.Contains(j.Own, t.Name) }); len(theirs) > 0 {
		s.prompt.Tools = theirs // it is one of the client's that is required
	}
	s.voice.restart(first.report.Notice() + "\n\nHere is another try.")
	second, err := j.checked(ctx, s)
	if err != nil && ctx.Err() == nil {
		second, err = first, nil
	} else {
		// Clients take the prompt's size for that of their conversation.
		second.Usage.Input, second.Usage.CacheRead = first.Usage.Input, first.Usage.CacheRead
		second.Usage.Output += first.Usage.Output
	}
	second.retried = true
	return second, err
}

// objection returns an invalid reply, and the request for another.
func objection(a answer) []bridge.Message {
	if a.Calls == nil {
		return []bridge.Message{a.Message, {Role: wire.User, Text: a.report.Retry()}}
	}
	messages := []bridge.Message{a.Message}
	for _, call := range a.Calls {
		messages = append(messages, bridge.Message{Role: wire.Tool, CallID: call.ID, Text: "Not run."})
	}
	messages[len(messages)-1].Text += " " + a.report.Retry()
	return messages
}

func (j *job) checked(ctx context.Context, s step) (answer, error) {
	a, err := j.ask(ctx, s)
	if err != nil {
		return a, err
	}
	reply := verify.Reply{Text: a.Text}
	for _, call := range a.Calls {
		reply.Calls = append(reply.Calls, verify.Call{Name: call.Name, Arguments: call.Arguments})
	}
	a.report = j.checker().Check(ctx, reply, verify.Want{Schema: s.prompt.Schema(), Tools: s.prompt.Tools})
	a.Text = a.report.Reply.Text
	for i, call := range a.report.Reply.Calls {
		// Where a reply was cut short, that a call has no arguments does not mean that it takes none.
		if !a.Truncated || i < len(a.Calls)-1 || strings.TrimSpace(a.Calls[i].Arguments) != "" {
			a.Calls[i].Arguments = call.Arguments
		}
	}
	if s.prompt.Choice == "required" && a.Calls == nil {
		a.report.Invalid = append(a.report.Invalid, verify.Problem{Where: "the reply", Message: "it calls no tool, though the request requires that"})
	}
	return a, nil
}
