package standin

import (
	"bytes"
	"encoding/json"
	"net/http"
	"time"
)

const maxOpenAIBatch = 50_000

var batchEndpoints = map[string]Protocol{"/v1/chat/completions": Chat, "/v1/responses": Responses}

func (p *Provider) serveOpenAIBatches(x *exchange, route, id string) ([]byte, *refusal) {
	if route == "POST" {
		return p.createOpenAIBatch(x)
	}
	b := p.findBatch(x, id)
	switch {
	case b == nil:
		return nil, notFound("No batch found with id '%s'.", id)
	case route == "POST /id/cancel":
		b.Cancel(0)
	case route != "GET /id":
		return nil, notFound("Invalid URL (%s %s)", x.Method, x.Path)
	case !b.held:
		b.Finish()
	}
	return encode(b.openAIObject()), nil
}

func (p *Provider) createOpenAIBatch(x *exchange) ([]byte, *refusal) {
	if err := json.Unmarshal(x.Body, &x.body); err != nil {
		return nil, notJSON(Chat, err)
	}
	input, endpoint := x.body.str("input_file_id"), x.body.str("endpoint")
	f, found := p.file(input)
	switch {
	case input == "":
		return nil, missingParam("input_file_id")
	case batchEndpoints[endpoint] == "":
		return nil, invalidParam("endpoint", "invalid_value", "Invalid value: '%s'.", endpoint)
	case x.body.str("completion_window") != "24h":
		return nil, invalidParam("completion_window", "invalid_value", "Invalid value. Supported values are: '24h'.")
	case !found || f.purpose != "batch":
		return nil, invalidParam("input_file_id", "invalid_value", "No file with id '%s' and purpose 'batch'.", input)
	}
	b := &Batch{ID: newID("batch_"), protocol: batchEndpoints[endpoint], input: input}
	b.readInput(f.content, endpoint)
	p.addBatch(x, b)
	return encode(b.openAIObject().with("status", "validating")), nil
}

// readInput notes the faults of an input file. They fail the batch later, not the request that creates it.
func (b *Batch) readInput(content []byte, endpoint string) {
	seen, number := map[string]bool{}, 0
	problem := func(code, message string) {
		b.problems = append(b.problems, object{"code": code, "message": message, "line": number, "param": nil})
	}
	for text := range bytes.Lines(content) {
		number++
		var line object
		err := json.Unmarshal(text, &line)
		switch id, body := line.str("custom_id"), line.obj("body"); {
		case err != nil:
			problem("invalid_json_line", "This line is not JSON.")
		case id == "" || body == nil || line.str("method") != http.MethodPost:
			problem("missing_required_parameter", "A line needs a custom_id, a body and the method POST.")
		case seen[id]:
			problem("duplicate_custom_id", "The custom_id is not unique.")
		case line.str("url") != endpoint:
			problem("invalid_url", "The url is not the batch's endpoint.")
		case body["stream"] == true:
			problem("streaming_unsupported", "A batch cannot stream.")
		case len(b.items) > 0 && body.str("model") != b.items[0].body.str("model"):
			problem("mismatched_model", "A batch is for a single model.")
		default:
			b.items, seen[id] = append(b.items, batchItem{id, body}), true
		}
	}
	if number == 0 || number > maxOpenAIBatch {
		problem("invalid_request", "The file has no requests, or too many.")
	}
}

func (b *Batch) openAIObject() object {
	counts := map[string]int{"total": len(b.items), "completed": 0, "failed": 0}
	o := object{
		"id": b.ID, "object": "batch", "endpoint": "/v1" + dialects[b.protocol].path, "completion_window": "24h",
		"status": "in_progress", "request_counts": counts, "input_file_id": b.input,
		"created_at": b.created.Unix(), "expires_at": b.created.Add(24 * time.Hour).Unix(),
		"errors": nil, "output_file_id": nil, "error_file_id": nil,
	}
	outcome := b.outcome.Load()
	if outcome == nil {
		return o
	}
	o["status"] = outcome.status
	o["output_file_id"], o["error_file_id"] = outcome.files["output_file_id"], outcome.files["error_file_id"]
	if len(b.problems) > 0 {
		return o.with("errors", object{"object": "list", "data": b.problems})
	}
	for _, answer := range outcome.answers {
		if answer.status == http.StatusOK {
			counts["completed"]++
		}
	}
	counts["failed"] = counts["total"] - counts["completed"]
	return o
}

// writeFiles stores successes and failures in a file each, unless it would be empty. Only an expired
// batch is documented to list the prompts that never ran, so a cancelled one leaves them out.
func (b *Batch) writeFiles(outcome *batchOutcome) object {
	lines := map[string][]object{}
	for i, item := range b.items {
		member, line := "error_file_id", object{"id": newID("batch_req_"), "custom_id": item.id, "response": nil, "error": nil}
		switch {
		case i < len(outcome.answers):
			answer := outcome.answers[i]
			line["response"] = object{"status_code": answer.status, "request_id": newID("req_"), "body": answer.decoded()}
			if answer.status == http.StatusOK {
				member = "output_file_id"
			}
		case outcome.status == "expired":
			line["error"] = object{"code": "batch_expired", "message": "The completion window expired before this request ran."}
		default:
			continue
		}
		lines[member] = append(lines[member], line)
	}
	files := object{}
	for member, content := range lines {
		files[member] = b.provider.addFile(file{"batch_output", jsonLines(content)})
	}
	return files
}
