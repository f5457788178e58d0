package standin_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/lore/lore/internal/standin"
)

const batchPrompt = `{"model":"m","max_tokens":9,"messages":[{"role":"user","content":"hi"}]}`

// batchCall sends a request with the headers of both providers, and requires the given status.
func batchCall(t *testing.T, p *standin.Provider, status int, method, path, body string) gjson.Result {
	t.Helper()
	r := httptest.NewRequest(method, path, strings.NewReader(body))
	r.Header.Set("Authorization", "Bearer key")
	r.Header.Set("Anthropic-Version", "2023-06-01")
	r.Header.Set("Content-Type", "multipart/form-data; boundary=B")
	w := httptest.NewRecorder()
	p.ServeHTTP(w, r)
	if w.Code != status {
		t.Fatalf("%s %s: %d %s, want %d", method, path, w.Code, w.Body, status)
	}
	return gjson.Parse(w.Body.String())
}

func uploadForm(purpose, name, content string) string {
	const part = "--B\r\nContent-Disposition: form-data; name="
	return fmt.Sprintf(part+"purpose\r\n\r\n%s\r\n"+part+"file; filename=%s\r\n\r\n%s\r\n--B--\r\n", purpose, name, content)
}

func TestAnthropicBatch(t *testing.T) {
	const root = "/v1/messages/batches"
	p := standin.New(standin.Options{})
	p.HoldBatches()
	item := func(id, params string) string { return fmt.Sprintf(`{"custom_id":%q,"params":%s}`, id, params) }
	requests := func(items ...string) string { return `{"requests":[` + strings.Join(items, ",") + `]}` }
	for _, bad := range []string{
		"{", requests(), requests(item("a:b", batchPrompt)), requests(item(strings.Repeat("a", 65), batchPrompt)),
		requests(item("a", batchPrompt), item("a", batchPrompt)), requests(item("a", "null")), requests(item("a", `{"stream":true}`)),
	} {
		equal(t, bad, batchCall(t, p, 400, "POST", root, bad).Get("type").Str, "error")
	}
	equal(t, "without a version", post(p, root, requests(item("a", batchPrompt))).Code, http.StatusBadRequest)

	at := root + "/" + batchCall(t, p, 200, "POST", root, requests(item("a", batchPrompt), item("b", "{}"), item("c", batchPrompt))).Get("id").Str
	equal(t, "held", batchCall(t, p, 200, "GET", at, "").Get("processing_status").Str, "in_progress")
	batchCall(t, p, 400, "GET", at+"/results", "")
	batchCall(t, p, 400, "DELETE", at, "")

	p.Batches()[0].Expire(2)
	equal(t, "batched", p.Last().Batched, true)
	equal(t, "counts", batchCall(t, p, 200, "GET", at, "").Get("request_counts.[succeeded,errored,expired]").Raw, "[1,1,1]")
	results := batchCall(t, p, 200, "GET", at+"/results", "").Raw
	equal(t, "results", gjson.Get(results, "..#.result.type").Raw, `["expired","errored","succeeded"]`)
	batchCall(t, p, 200, "DELETE", at, "")
	batchCall(t, p, 404, "GET", at, "")
}

func TestOpenAIBatch(t *testing.T) {
	p := standin.New(standin.Options{})
	line := func(id, url, body string) string {
		return fmt.Sprintf(`{"custom_id":%q,"method":"POST","url":%q,"body":%s}`+"\n", id, url, body)
	}
	create := func(status int, purpose, window, content string) gjson.Result {
		id := batchCall(t, p, 200, "POST", "/v1/files", uploadForm(purpose, "a.jsonl", content)).Get("id").Str
		return batchCall(t, p, status, "POST", "/v1/batches",
			fmt.Sprintf(`{"input_file_id":%q,"endpoint":"/v1/chat/completions","completion_window":%q}`, id, window))
	}
	poll := func(content string) gjson.Result {
		return batchCall(t, p, 200, "GET", "/v1/batches/"+create(200, "batch", "24h", content).Get("id").Str, "")
	}
	good := line("a", "/v1/chat/completions", batchPrompt)

	batchCall(t, p, 400, "POST", "/v1/files", uploadForm("batch", "a.txt", good))
	batchCall(t, p, 400, "POST", "/v1/files", uploadForm("", "a.jsonl", good))
	create(400, "user_data", "24h", good)
	create(400, "batch", "1h", good)
	for code, second := range map[string]string{
		"invalid_json_line":   "{\n",
		"duplicate_custom_id": good,
		"invalid_url":         line("b", "/chat/completions", batchPrompt),
		"mismatched_model":    line("b", "/v1/chat/completions", `{"model":"other"}`),
	} {
		equal(t, code, poll(good+second).Get("[status,errors.data.0.code]").Raw, fmt.Sprintf(`["failed",%q]`, code))
	}

	batch := poll(good + line("b", "/v1/chat/completions", `{"model":"m"}`))
	for member, status := range map[string]int64{"output_file_id": 200, "error_file_id": 400} {
		at := "/v1/files/" + batch.Get(member).Str
		equal(t, member, batchCall(t, p, 200, "GET", at+"/content", "").Get("response.status_code").Int(), status)
		batchCall(t, p, 200, "DELETE", at, "")
		batchCall(t, p, 404, "GET", at+"/content", "")
	}
}
