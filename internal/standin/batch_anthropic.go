package standin

import (
	"encoding/json"
	"net/http"
	"slices"
	"time"
)

const maxAnthropicBatch = 100_000

func (p *Provider) serveAnthropicBatches(x *exchange, route, id string) ([]byte, *refusal) {
	if x.Header.Get("Anthropic-Version") == "" {
		return nil, invalid("anthropic-version: header is required")
	}
	if route == "POST" {
		return p.createAnthropicBatch(x)
	}
	b := p.findBatch(x, id)
	if b == nil {
		return nil, &refusal{status: http.StatusNotFound, kind: "not_found_error", message: "Not found"}
	}
	switch outcome := b.outcome.Load(); {
	case route == "GET /id":
		if !b.held {
			b.Finish()
		}
		return b.anthropicObject(), nil
	case route == "POST /id/cancel":
		b.Cancel(0)
		return b.anthropicObject(), nil
	case route != "GET /id/results" && route != "DELETE /id":
		return nil, notFound("Not found")
	case outcome == nil:
		return nil, invalid("Message Batch %s has not finished processing.", id)
	case route == "GET /id/results":
		return jsonLines(b.anthropicResults(outcome)), nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.batches = slices.DeleteFunc(p.batches, func(other *Batch) bool { return other == b })
	return encode(object{"id": id, "type": "message_batch_deleted"}), nil
}

// createAnthropicBatch checks the envelope. The prompts are judged only when they run.
func (p *Provider) createAnthropicBatch(x *exchange) ([]byte, *refusal) {
	if err := json.Unmarshal(x.Body, &x.body); err != nil {
		return nil, notJSON(Anthropic, err)
	}
	requests := x.body.list("requests")
	if len(requests) == 0 || len(requests) > maxAnthropicBatch {
		return nil, invalid("requests: List should have between 1 and %d items", maxAnthropicBatch)
	}
	b := &Batch{ID: newID("msgbatch_"), protocol: Anthropic}
	seen := map[string]bool{}
	for i, request := range requests {
		id, params := request.str("custom_id"), request.obj("params")
		switch {
		case !identifier.MatchString(id) || len(id) > 64:
			return nil, invalid("requests.%d.custom_id: String should match pattern '^[a-zA-Z0-9_-]{1,64}$'", i)
		case seen[id]:
			return nil, invalid("requests.%d.custom_id: must be unique within a batch", i)
		case params == nil:
			return nil, invalid("requests.%d.params: Field required", i)
		case params["stream"] == true:
			return nil, invalid("requests.%d.params.stream: streaming is not supported in a batch", i)
		}
		b.items, seen[id] = append(b.items, batchItem{id, params}), true
	}
	p.addBatch(x, b)
	return b.anthropicObject(), nil
}

func (b *Batch) anthropicObject() []byte {
	counts := map[string]int{"processing": len(b.items), "succeeded": 0, "errored": 0, "canceled": 0, "expired": 0} //nolint:misspell // Anthropic's spelling
	o := object{
		"id": b.ID, "type": "message_batch", "processing_status": "in_progress", "request_counts": counts,
		"created_at": b.created.UTC(), "expires_at": b.created.UTC().Add(24 * time.Hour),
		"ended_at": nil, "archived_at": nil, "cancel_initiated_at": nil, "results_url": nil,
	}
	if outcome := b.outcome.Load(); outcome != nil {
		o["processing_status"], o["ended_at"], counts["processing"] = "ended", b.created.UTC(), 0
		o["results_url"] = "/v1/messages/batches/" + b.ID + "/results"
		for _, line := range b.anthropicResults(outcome) {
			counts[line.obj("result").str("type")]++
		}
	}
	return encode(o)
}

func (b *Batch) anthropicResults(outcome *batchOutcome) []object {
	var lines []object
	for i, item := range b.items {
		var result object
		switch ran := i < len(outcome.answers); {
		case ran && outcome.answers[i].status == http.StatusOK:
			result = object{"type": "succeeded", "message": outcome.answers[i].decoded()}
		case ran:
			result = object{"type": "errored", "error": outcome.answers[i].decoded()}
		case outcome.status == "expired":
			result = object{"type": "expired"}
		default:
			result = object{"type": "canceled"} //nolint:misspell // Anthropic's spelling
		}
		lines = append(lines, object{"custom_id": item.id, "result": result})
	}
	return lines
}
