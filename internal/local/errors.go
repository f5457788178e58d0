package local

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"

	"github.com/lore/lore/internal/local/llama"
	"github.com/lore/lore/internal/wire"
)

// A refusal is an error that the request is to blame for.
type refusal struct {
	error
	tooLong bool
}

func invalid(err error) error { return refusal{error: err} }

// refused reads an engine's error.
func refused(model llama.Facts, status int, body string) error {
	r := wire.Refused(status, body)
	err := fmt.Errorf("the model %s refused the request: %.500s", model.Name, cmp.Or(r.Message, http.StatusText(status)))
	switch {
	case r.TooLong && r.Sent > 0: // in the words by which clients and the gateway know it
		return refusal{fmt.Errorf("prompt is too long: %d tokens > %d maximum for the model %s", r.Sent, cmp.Or(r.Limit, model.Context), model.Name), true}
	case r.TooLong:
		return refusal{fmt.Errorf("prompt is too long for the model %s: %.500s", model.Name, r.Message), true}
	case status == http.StatusBadRequest || status == http.StatusUnprocessableEntity:
		return invalid(err)
	}
	return err
}

// errorBody returns an error as the status and body of a response.
func errorBody(protocol wire.Protocol, err error) (status int, body string) {
	r, blamed := errors.AsType[refusal](err)
	switch status = http.StatusBadGateway; {
	case blamed:
		status = http.StatusBadRequest
	case errors.Is(err, llama.ErrUnknown):
		status = http.StatusNotFound
	case errors.Is(err, llama.ErrMissing) || errors.Is(err, llama.ErrNoEngine) || errors.Is(err, llama.ErrClosed):
		status = http.StatusServiceUnavailable
	}
	if body = protocol.Error(status, "lore: "+err.Error()); r.tooLong && protocol.Name() != "anthropic" {
		body = wire.Set(body, "error.code", `"context_length_exceeded"`)
	}
	return status, body
}
