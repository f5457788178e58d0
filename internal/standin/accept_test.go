package standin_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/lore/lore/internal/standin"
)

// recorded returns a valid stream, and a function that has a Conversation read any stream.
func recorded(t *testing.T, protocol standin.Protocol) (stream string, read func(string) error) {
	reply := standin.Reply{Thinking: "Hm.", Text: "Sure.", Calls: []standin.Call{{ID: "a", Name: "read", Arguments: `{"n":1}`}}}
	_, c := start(t, string(protocol), standin.Options{Script: standin.Sequence(reply)})
	c.Stream = true
	return string(ask(t, c, "Go.").Raw), func(stream string) error {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "text/event-stream")
			_, _ = io.WriteString(w, stream)
		}))
		defer server.Close()
		c.URL = server.URL
		_, err := c.Send(t.Context())
		return err
	}
}

func TestEveryStructuralEventMustComeOnce(t *testing.T) {
	structural := map[standin.Protocol][]string{
		standin.Anthropic: {"message_", "content_block_st"},
		standin.Chat:      {`"id":"a"`, `"finish_reason":"`, "prompt_tokens", "[DONE]"},
		standin.Responses: {"event:"},
	}
	for protocol, marks := range structural {
		stream, read := recorded(t, protocol)
		if err := read(": a comment\n\n" + strings.ReplaceAll(stream, "\n", "\r\n")); err != nil {
			t.Errorf("%s: %v", protocol, err)
		}
		for e := range strings.SplitAfterSeq(stream, "\n\n") {
			if !slices.ContainsFunc(marks, func(mark string) bool { return strings.Contains(e, mark) }) {
				continue
			}
			if read(strings.Replace(stream, e, "", 1)) == nil {
				t.Errorf("%s: accepted without %s", protocol, e)
			}
			if read(strings.Replace(stream, e, e+e, 1)) == nil {
				t.Errorf("%s: accepted with two of %s", protocol, e)
			}
		}
	}
}

func TestInconsistentStreamsAreRefused(t *testing.T) {
	for protocol, rules := range map[standin.Protocol][]rule{
		standin.Anthropic: {
			{"a gap in the indexes", replace(`"index":2`, `"index":3`), "out of order"},
			{"an unknown event", replace("ping", "pong"), "unknown"},
			{"a name that is not the type", replace("event: ping", "event: pong"), "has the type"},
			{"a delta of another block", replace("text_delta", "thinking_delta"), "cannot take"},
			{"broken input", replace(`"partial_json":"}"`, `"partial_json":""`), "not JSON"},
			{"calls with end_turn", replace(`"stop_reason":"tool_use"`, `"stop_reason":"end_turn"`), "stopped with end_turn"},
			{"no final blank line", strings.TrimSpace, "ends inside an event"},
		},
		standin.Chat: {
			{"a gap in the calls", replace(`"id":"a","index":0`, `"id":"a","index":1`), "out of order"},
			{"two ids", func(s string) string { return strings.Replace(s, "chatcmpl-", "other-", 1) }, "not a chunk of"},
			{"calls with stop", replace(`"finish_reason":"tool_calls"`, `"finish_reason":"stop"`), "stopped with stop"},
		},
		standin.Responses: {
			{"a gap in the indexes", replace(`"output_index":2`, `"output_index":3`), "out of order"},
			{"a gap in the sequence", replace(`"sequence_number":3,`, `"sequence_number":4,`), "sequence_number"},
			{"other deltas", replace(`"delta":"Sure."`, `"delta":"No."`), "differs from the deltas"},
			{"another final output", replace(`"output":[{`, `"output":[{"type":"message"},{`), "differs from the streamed items"},
		},
	} {
		stream, read := recorded(t, protocol)
		for _, r := range rules {
			if err := read(r.edit(stream)); err == nil || !strings.Contains(err.Error(), r.want) {
				t.Errorf("%s, %s: got %v, want %q", protocol, r.name, err, r.want)
			}
		}
	}
}
