package standin_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/lore/lore/internal/standin"
)

const (
	openRouterModel = "anthropic/claude-sonnet-4.6"
	bindingBeta     = "thinking-binding-controls-2026-08-01"
)

// forms are the shapes of request that clients send.
var forms = map[string]standin.Conversation{
	"anthropic":  {Protocol: standin.Anthropic},
	"chat":       {Protocol: standin.Chat},
	"openrouter": {Protocol: standin.Chat, Model: openRouterModel},
	"responses":  {Protocol: standin.Responses},
	"lite":       {Protocol: standin.Responses, Lite: true},
	"stored":     {Protocol: standin.Responses, Stored: true},
}

var paths = map[standin.Protocol]string{
	standin.Anthropic: "/v1/messages",
	standin.Chat:      "/v1/chat/completions",
	standin.Responses: "/v1/responses",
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
func eachForm(t *testing.T, test func(*testing.T, *standin.Provider, *standin.Conversation)) {
	for form := range forms {
		for _, stream := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s/stream=%t", form, stream), func(t *testing.T) {
				provider, c := start(t, form, standin.Options{})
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

// post sends a body with a credential and the given header names and values.
func post(provider *standin.Provider, path, body string, header ...string) *httptest.ResponseRecorder {
	r := httptest.NewRequest(http.MethodPost, path, strings.NewReader(body))
	r.Header.Set("Authorization", "Bearer key")
	for i := 0; i < len(header); i += 2 {
		r.Header.Set(header[i], header[i+1])
	}
	w := httptest.NewRecorder()
	provider.ServeHTTP(w, r)
	return w
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// verdict checks that the last request was refused in words that include want, or accepted if want is empty.
func verdict(t *testing.T, provider *standin.Provider, want string) {
	t.Helper()
	r := provider.Last()
	if !strings.Contains(r.Rejected, want) || (r.Status == http.StatusOK) != (want == "") {
		t.Errorf("got %d %q, want %q", r.Status, r.Rejected, want)
	}
}

// edit changes a request body.
type edit func(body string) string

func must(body string, err error) string {
	if err != nil {
		panic(err)
	}
	return body
}

func put(path, json string) edit {
	return func(body string) string { return must(sjson.SetRaw(body, path, json)) }
}

// drop removes the values at the paths, one after another.
func drop(paths ...string) edit {
	return func(body string) string {
		for _, path := range paths {
			body = must(sjson.Delete(body, path))
		}
		return body
	}
}

// insert puts an element into an array, at an index.
func insert(array string, index int, json string) edit {
	return func(body string) string {
		element := fmt.Sprintf("%s.%d", array, index)
		return put(element, json+","+gjson.Get(body, element).Raw)(body)
	}
}

// repeat doubles an element of an array.
func repeat(element string) edit {
	return func(body string) string {
		raw := gjson.Get(body, element).Raw
		return put(element, raw+","+raw)(body)
	}
}

func swap(a, b string) edit {
	return func(body string) string {
		return all(put(a, gjson.Get(body, b).Raw), put(b, gjson.Get(body, a).Raw))(body)
	}
}

func replace(old, with string) edit {
	return func(body string) string { return strings.ReplaceAll(body, old, with) }
}

func all(edits ...edit) edit {
	return func(body string) string {
		for _, e := range edits {
			body = e(body)
		}
		return body
	}
}

// rule is a change to a valid request, and part of the refusal that it earns; none if it is legal.
type rule struct {
	name string
	edit edit
	want string
}

// checkRules sends the conversation's next request as it is, and then with each change.
func checkRules(t *testing.T, provider *standin.Provider, c *standin.Conversation, rules []rule) {
	body := string(c.Body())
	post(provider, paths[c.Protocol], body)
	verdict(t, provider, "")
	for _, r := range rules {
		t.Run(r.name, func(t *testing.T) {
			changed := r.edit(body)
			if changed == body || !gjson.Valid(changed) {
				t.Fatalf("the edit did not apply: %s", changed)
			}
			post(provider, paths[c.Protocol], changed)
			verdict(t, provider, r.want)
		})
	}
}

// toolRound leaves a conversation with a question, a reply that makes the calls a and b, and their results.
func toolRound(t *testing.T, form, thinking string) (*standin.Provider, *standin.Conversation) {
	calls := []standin.Call{{ID: "a", Name: "read"}, {ID: "b", Name: "bash", Custom: form == "lite"}}
	provider, c := start(t, form, standin.Options{Script: standin.Sequence(standin.Reply{Thinking: thinking, Calls: calls})})
	ask(t, c, "Go.")
	c.Result("a", "first")
	c.Result("b", "second")
	return provider, c
}
