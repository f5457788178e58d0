package sdk

import (
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/openai/openai-go/v3"

	"github.com/lore/lore/internal/loretest"
	"github.com/lore/lore/internal/standin"
)

// An apiError is what either SDK parsed from an error response.
type apiError struct {
	*http.Response
	kind string
}

func asAPIError(t *testing.T, err error) apiError {
	t.Helper()
	if e, ok := errors.AsType[*anthropic.Error](err); ok {
		return apiError{e.Response, string(e.Type())}
	}
	if e, ok := errors.AsType[*openai.Error](err); ok {
		return apiError{e.Response, e.Type}
	}
	t.Fatalf("got %v, want an SDK's own error", err)
	return apiError{}
}

var rateLimited = standin.Reply{
	Status: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {"7"}, "Content-Type": {"application/json"}},
	Body: `{"type":"error","error":{"type":"rate_limit_error","message":"Slow down."}}`,
}

func TestProviderErrorIsPassedOn(t *testing.T) {
	forEach(t, func(t *testing.T, f fixture) {
		f.say("What is in stock?")

		_, err := f.try(rateLimited)
		f.exchange(says("There are teapots."))

		if e := asAPIError(t, err); e.StatusCode != rateLimited.Status || e.kind != "rate_limit_error" || e.Header.Get("Retry-After") != "7" {
			t.Errorf("got %v, with the headers %v", err, e.Header)
		}
		f.mustHaveGrown("person: What is in stock?", "model: There are teapots.")
	})
}

// By then a stream has begun, so the error has to travel inside it.
func TestProviderErrorAfterARecallRound(t *testing.T) {
	forEach(t, func(t *testing.T, f fixture) {
		f.say("What do we fire in?")

		_, err := f.try(calls(recallKiln), rateLimited)

		if err == nil {
			t.Fatal("got no error")
		}
		if !f.stream {
			if e := asAPIError(t, err); e.StatusCode != rateLimited.Status {
				t.Errorf("got %v", err)
			}
		} else if !strings.Contains(err.Error(), "Slow down.") {
			t.Errorf("got %v, want the provider's message", err)
		}
	})
}

func TestErrorInMidStream(t *testing.T) {
	for protocol, newClient := range clients {
		t.Run(string(protocol), func(t *testing.T) {
			t.Parallel()
			script := standin.Sequence(standin.Reply{Text: "There are", Interrupt: "Overloaded"})
			c := newClient(loretest.Start(t, loretest.Options{Provider: standin.Options{Script: script}}))
			c.say("What is in stock?")

			if _, err := c.send(t.Context(), true); err == nil || !strings.Contains(err.Error(), "Overloaded") {
				t.Errorf("got %v, want the provider's message", err)
			}
		})
	}
}

func TestLoresOwnErrorIsInTheProvidersForm(t *testing.T) {
	hangUp := func(http.Handler) http.Handler {
		return http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	}
	for protocol, newClient := range clients {
		t.Run(string(protocol), func(t *testing.T) {
			t.Parallel()
			c := newClient(loretest.Start(t, loretest.Options{Upstream: hangUp}))
			c.say("What is in stock?")

			_, err := c.send(t.Context(), false)

			if e := asAPIError(t, err); e.StatusCode != http.StatusBadGateway || e.kind == "" {
				t.Errorf("got %v, want a 502 with a type", err)
			}
		})
	}
}
