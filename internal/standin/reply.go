package standin

import (
	"crypto/rand"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"unicode/utf8"
)

// Reply is what the model says: its thinking, then its text, then its tool calls. It is cut short
// at the request's output limit.
type Reply struct {
	Thinking string
	Redacted bool // add a redacted_thinking block, or the protocol's nearest form
	Text     string
	Calls    []Call

	// A Status other than 0 answers with Body as it is. Header is sent with any reply.
	Status int
	Header http.Header
	Body   string

	// Interrupt ends a stream with an error event of this message, in place of its closing events.
	Interrupt string
	// BeforeEvent runs before each event of a stream, when all earlier ones have been flushed.
	BeforeEvent func(index int)
}

// Call is a tool call.
type Call struct {
	ID        string // minted if empty
	Name      string
	Arguments string // a JSON object, "{}" if empty; free text if Custom
	Custom    bool   // a Responses custom_tool_call
	Namespace string // Responses only
}

// Sequence returns a script that gives the replies in turn, and then "ok".
func Sequence(replies ...Reply) func(*Request) Reply {
	queue := make(chan Reply, len(replies))
	for _, r := range replies {
		queue <- r
	}
	close(queue)
	return func(*Request) Reply {
		if r, ok := <-queue; ok {
			return r
		}
		return Reply{Text: "ok"}
	}
}

// completed returns the reply with an id and arguments for every call.
func (r Reply) completed(protocol Protocol) Reply {
	prefix := "call_"
	if protocol == Anthropic {
		prefix = "toolu_"
	}
	r.Calls = slices.Clone(r.Calls)
	for i := range r.Calls {
		call := &r.Calls[i]
		if call.ID == "" {
			call.ID = newID(prefix)
		}
		if call.Arguments == "" && !call.Custom {
			call.Arguments = "{}"
		}
	}
	return r
}

func (r Reply) thinks() bool { return r.Thinking != "" || r.Redacted }

func (r Reply) tokens() int {
	n := blockTokens + textTokens(r.Thinking) + textTokens(r.Text)
	for _, call := range r.Calls {
		n += blockTokens + textTokens(call.Name) + textTokens(call.Arguments)
	}
	return n
}

// newID is random, so that ids from different providers and conversations can share a history.
func newID(prefix string) string { return prefix + rand.Text() }

// pieces cuts s into the deltas of a stream: a few, each of whole characters.
func pieces(s string) []string {
	var out []string
	for size := max(6, len(s)/8); s != ""; {
		n := min(size, len(s))
		for n < len(s) && !utf8.RuneStart(s[n]) {
			n++
		}
		out, s = append(out, s[:n]), s[n:]
	}
	return out
}

// event is one server-sent event.
type event struct {
	name string
	data []byte
}

// typedEvent returns an event that repeats its name as its data's type.
func typedEvent(name string, data object) event {
	return event{name, encode(data.with("type", name))}
}

// response is an answer that is ready to be sent: a stream if it has events.
type response struct {
	status      int
	header      http.Header
	body        []byte
	events      []event
	beforeEvent func(int)
}

func (r response) write(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "application/json")
	if r.events != nil {
		w.Header().Set("Content-Type", "text/event-stream; charset=utf-8")
		w.Header().Set("Cache-Control", "no-cache")
	}
	maps.Copy(w.Header(), r.header)
	w.WriteHeader(r.status)
	if r.events == nil {
		_, _ = w.Write(r.body)
		return
	}
	for i, e := range r.events {
		if r.beforeEvent != nil {
			r.beforeEvent(i)
		}
		if e.name != "" {
			_, _ = io.WriteString(w, "event: "+e.name+"\n")
		}
		if _, err := fmt.Fprintf(w, "data: %s\n\n", e.data); err != nil {
			return
		}
		http.NewResponseController(w).Flush()
	}
}
