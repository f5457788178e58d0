package client

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strconv"
	"time"
)

// The kinds of refusal, for errors.Is. An Error's Code tells more.
var (
	ErrInvalid         = errors.New("invalid request")  // 400
	ErrUnauthorized    = errors.New("unauthorized")     // 401
	ErrForbidden       = errors.New("forbidden")        // 403
	ErrNotFound        = errors.New("not found")        // 404 not_found, also for what the caller may not see
	ErrVersionConflict = errors.New("version conflict") // 409
	ErrTooLarge        = errors.New("too large")        // 413
	ErrRateLimited     = errors.New("rate limited")     // 429
	ErrUnavailable     = errors.New("unavailable")      // 503
)

// ErrNotLore means that a request succeeded, but something other than Lore answered it.
var ErrNotLore = errors.New("the answer is not Lore's")

var kinds = map[int]error{
	http.StatusBadRequest:            ErrInvalid,
	http.StatusUnauthorized:          ErrUnauthorized,
	http.StatusForbidden:             ErrForbidden,
	http.StatusConflict:              ErrVersionConflict,
	http.StatusRequestEntityTooLarge: ErrTooLarge,
	http.StatusTooManyRequests:       ErrRateLimited,
	http.StatusServiceUnavailable:    ErrUnavailable,
}

// An Error is a request that the server refused.
type Error struct {
	Status  int    `json:"-"`
	Code    string `json:"code" enum:"invalid_body,invalid_run_id,invalid_agent_id,invalid_payload,invalid_state_fact,min_seq_out_of_range,invalid_limit,invalid_cursor,invalid_id,unauthorized,forbidden,not_found,unknown_route,method_not_allowed,version_conflict,too_large,rate_limited,internal,unavailable"`
	Message string `json:"message"`
	// Current is the state that a compare-and-swap met, or nil if the key has none.
	Current *State `json:"current,omitzero" doc:"With a 409 on state: what the key holds, or null."`
	// RetryAfter is how long the server asked the caller to wait.
	RetryAfter time.Duration `json:"-"`

	body []byte
}

func (e *Error) Error() string {
	if e.Code == "" {
		return e.Message
	}
	return e.Message + " (" + e.Code + ")"
}

// Is reports whether e is of the kind target. A 404 for a wrong URL is not
// ErrNotFound, so that it cannot pass for a key that is free.
func (e *Error) Is(target error) bool {
	if target == ErrNotFound {
		return e.Code == "not_found"
	}
	return kinds[e.Status] == target
}

// errorOf reads a refusal, which may come from a proxy and not from Lore.
func errorOf(resp *http.Response) *Error {
	const longest = 4 << 20 // holds the largest state
	e := &Error{Status: resp.StatusCode}
	e.body, _ = io.ReadAll(io.LimitReader(resp.Body, longest))
	if json.Unmarshal(e.body, e) != nil || e.Message == "" {
		e.Code, e.Message = "", "the server answered "+strconv.Itoa(e.Status)+" "+http.StatusText(e.Status)
	}
	if resp.Header.Get("Location") != "" {
		e.Message += "; redirects are not followed, so correct the base URL"
	}
	if seconds, err := strconv.ParseUint(resp.Header.Get("Retry-After"), 10, 31); err == nil {
		e.RetryAfter = time.Duration(seconds) * time.Second
	}
	return e
}
