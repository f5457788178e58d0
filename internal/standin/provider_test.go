package standin_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/tidwall/gjson"

	"github.com/lore/lore/internal/standin"
)

func TestAdmission(t *testing.T) {
	for _, protocol := range standin.Protocols {
		t.Run(string(protocol), func(t *testing.T) {
			provider, c := start(t, string(protocol), standin.Options{Discard: true})
			c.User("Hi.")
			body := string(c.Body())
			var gzipped bytes.Buffer
			w := gzip.NewWriter(&gzipped)
			_, _ = w.Write([]byte(body))
			w.Close()
			huge := strings.Repeat(" ", 32<<20) + body

			for name, tt := range map[string]struct {
				body   string
				header []string
				want   int
			}{
				"gzip":            {gzipped.String(), []string{"Content-Encoding", "gzip"}, 200},
				"zstd":            {string(zstd.EncodeTo(nil, []byte(body))), []string{"Content-Encoding", "zstd"}, 200},
				"broken gzip":     {body, []string{"Content-Encoding", "gzip"}, 400},
				"no credential":   {body, []string{"Authorization", ""}, 401},
				"invalid JSON":    {body[:len(body)-1], nil, 400},
				"no object":       {"[]", nil, 400},
				"an empty object": {"{}", nil, 400},
				"too large":       {huge, nil, 413},
			} {
				w := post(provider, paths[protocol], tt.body, tt.header...)
				equal(t, name, w.Code, tt.want)
				equal(t, name+": message", gjson.Get(w.Body.String(), "error.message").Str, provider.Last().Rejected)
				equal(t, name+": Anthropic's form", gjson.Get(w.Body.String(), "type").Str == "error", protocol == standin.Anthropic && tt.want != 200)
			}
		})
	}
}

func TestRoutesWithoutAPrompt(t *testing.T) {
	provider := standin.New(standin.Options{})
	get := func(path, upgrade string) *httptest.ResponseRecorder {
		r, w := httptest.NewRequest(http.MethodGet, path, nil), httptest.NewRecorder()
		r.Header.Set("Upgrade", upgrade)
		provider.ServeHTTP(w, r)
		return w
	}
	equal(t, "models", gjson.Get(get("/x/v1/models?limit=9", "").Body.String(), "data.#").Int(), 3)
	equal(t, "upgrade", get("/v1/responses", "websocket").Code, http.StatusUpgradeRequired)
	equal(t, "unknown", get("/api/hello", "").Code, http.StatusNotFound)
	equal(t, "requests", len(provider.Requests()), 3)
	equal(t, "rejections", provider.Rejections(), nil)
}

func TestWindow(t *testing.T) {
	for form, wording := range map[string]string{
		"anthropic":  "prompt is too long: {size} tokens > {window} maximum",
		"chat":       "maximum context length is {window} tokens. However, your messages resulted in {size} tokens.",
		"openrouter": "maximum context length is {window} tokens. However, you requested about {size} tokens",
		"responses":  "Your input exceeds the context window of this model.",
	} {
		t.Run(form, func(t *testing.T) {
			_, c := start(t, form, standin.Options{})
			c.User(strings.Repeat("word", 500))
			body, size := string(c.Body()), send(t, c).Usage.Prompt()
			wording := strings.NewReplacer("{size}", fmt.Sprint(size), "{window}", fmt.Sprint(size-1)).Replace(wording)
			for window, want := range map[int]string{size: "", size - 1: wording} {
				provider := standin.New(standin.Options{Window: window})
				post(provider, paths[c.Protocol], body)
				verdict(t, provider, want)
			}
		})
	}
}

func TestStreamOverflow(t *testing.T) {
	provider, c := start(t, "responses", standin.Options{Window: 10, StreamOverflow: true})
	c.Stream = true
	answer, err := c.Ask(t.Context(), "Hi.")
	if _, ok := errors.AsType[*standin.StreamError](err); !ok || !bytes.Contains(answer.Raw, []byte("context_length_exceeded")) {
		t.Errorf("got %v and %s, want a failed response", err, answer.Raw)
	}
	equal(t, "rejections", len(provider.Rejections()), 1)
}

func TestImagesHaveAFixedSize(t *testing.T) {
	_, c := start(t, "anthropic", standin.Options{})
	c.Append(`{"role":"user","content":[{"type":"image","source":{"type":"base64","data":"` + strings.Repeat("A", 1<<20) + `"}}]}`)
	if size := send(t, c).Usage.Prompt(); size < 1600 || size > 1800 {
		t.Errorf("the prompt has %d tokens, want about 1,600", size)
	}
}

func TestExtendsIgnoresSpelling(t *testing.T) {
	provider, c := toolRound(t, "chat", "")
	request := func(edits ...edit) *standin.Request {
		post(provider, "/v1/chat/completions", all(edits...)(string(c.Body())))
		return provider.Last()
	}
	const arguments = "messages.2.tool_calls.0.function.arguments"
	original := request(put(arguments, `"{\"a\":1,\"b\":2}"`))
	respelt := put(arguments, `"{ \"b\": 2, \"a\": 1 }"`)
	equal(t, "respelt", request(respelt, put("messages.1.content", `[{"type":"text","text":"Go."}]`)).Extends(original), true)
	equal(t, "other arguments", request().Extends(original), false)
	equal(t, "another role", request(respelt, put("messages.0.role", `"user"`)).Extends(original), false)
	equal(t, "other tools", request(respelt, drop("tools.1")).Extends(original), false)
}

func TestDiscard(t *testing.T) {
	echo := func(r *standin.Request) standin.Reply { return standin.Reply{Text: r.Last().Text} }
	provider, c := start(t, "anthropic", standin.Options{Script: echo, Discard: true})
	equal(t, "what the script saw", ask(t, c, "one").Text, "one")
	ask(t, c, "two")
	r := provider.Requests()
	if r[1].Raw != nil || r[1].Body != nil || r[1].Text() != "" || !r[1].Extends(r[0]) {
		t.Errorf("want only digests and usage, got %+v", r[1])
	}
}

func TestScriptCanWaitForADisconnect(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	provider, c := start(t, "chat", standin.Options{})
	seen := make(chan int)
	provider.SetScript(func(r *standin.Request) standin.Reply {
		cancel()
		<-r.Context().Done()
		seen <- len(provider.Requests())
		return standin.Reply{}
	})
	if _, err := c.Ask(ctx, "Hi."); err == nil {
		t.Error("want the cancellation")
	}
	equal(t, "requests seen meanwhile", <-seen, 1)
}

func TestConcurrentConversations(t *testing.T) {
	provider, base := toolRound(t, "stored", "Hm.")
	var wg sync.WaitGroup
	for i := range 8 {
		c := base.Clone()
		wg.Go(func() {
			for range 5 {
				if _, err := c.Ask(t.Context(), fmt.Sprint(i)); err != nil {
					t.Error(err)
				}
				provider.Rejections()
			}
		})
	}
	wg.Wait()
	equal(t, "requests", len(provider.Requests()), 41)
}

func BenchmarkLargeRequest(b *testing.B) {
	for _, protocol := range standin.Protocols {
		b.Run(string(protocol), func(b *testing.B) {
			_, c := start(b, string(protocol), standin.Options{Discard: true})
			c.User("Go.")
			code := strings.Repeat("\tif err := run(ctx, \"step\"); err != nil {\n", 70)
			for range 2000 {
				call := standin.Call{Name: "bash", Arguments: fmt.Sprintf(`{"command":%q}`, code[:1400])}
				c.Result(c.Assistant(standin.Reply{Text: "Next.", Calls: []standin.Call{call}}).Calls[0].ID, code)
			}
			b.SetBytes(int64(len(c.Body())))
			for b.Loop() {
				send(b, c)
				c.Rewind(1)
			}
		})
	}
}
