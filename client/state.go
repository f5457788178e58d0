package client

import (
	"context"
	"encoding/json"
	"errors"
	"iter"
	"net/http"
	"time"
)

// State is one key of working memory. A key may hold slashes and any other printable
// character, with no space at either end. Those under hot/ are volatile: faster,
// not logged, and without a seq.
type State struct {
	Key       string          `json:"key"`
	Value     json.RawMessage `json:"value"`
	Version   int64           `json:"version" doc:"Never repeats for a key, also after it was deleted or expired."`
	Seq       int64           `json:"seq,omitzero" doc:"Absent for a key under hot/."`
	AgentID   string          `json:"agent_id,omitzero" doc:"Who set it."`
	ScopeKeys []string        `json:"scope_keys"`
	ExpiresAt time.Time       `json:"expires_at,omitzero"`
}

// A StateChange sets a key.
type StateChange struct {
	// Value is anything that encodes as JSON.
	Value     any      `json:"value"`
	IfVersion *int64   `json:"if_version,omitzero" minimum:"0" doc:"The version that the key must have; 0 if it must not exist."`
	TTLMS     int64    `json:"ttl_ms,omitzero" minimum:"0" maximum:"315360000000" doc:"How long the value lives; 0 for ever."`
	Scopes    []string `json:"scopes,omitzero" format:"name" maxItems:"16" doc:"If absent, the key keeps its scopes."`
}

// A Precondition makes a deletion depend on the key's version.
type Precondition struct {
	IfVersion *int64 `json:"if_version,omitzero" query:"if_version" minimum:"0" doc:"The version that the key must have."`
}

// A StateQuery chooses keys, which come in order. Hot keys are not listed.
type StateQuery struct {
	Prefix string `query:"prefix"`
	Paging
}

// A StateList is a page of keys.
type StateList struct {
	States []State `json:"states"`
	More
}

func statePath(key string) string { return "/v1/state/" + segment(key) }

// State returns a key, or ErrNotFound.
func (c *Client) State(ctx context.Context, key string) (State, error) {
	return get[State](ctx, c, statePath(key), nil)
}

// SetState sets a key. If change.IfVersion does not hold, the error is
// ErrVersionConflict, and its Current is what the key holds.
func (c *Client) SetState(ctx context.Context, key string, change StateChange) (State, error) {
	state, err := send[State](ctx, c, http.MethodPut, statePath(key), change)
	c.wrote(state.Seq)
	return state, err
}

// DeleteState deletes a key, if ifVersion is nil or its version. It returns the
// version and seq of the deletion.
func (c *Client) DeleteState(ctx context.Context, key string, ifVersion *int64) (State, error) {
	state, err := do[State](ctx, c, request{method: http.MethodDelete, path: statePath(key), query: Precondition{ifVersion}})
	c.wrote(state.Seq)
	return state, err
}

// Update changes a key atomically. It gives change the current state, whose
// Version is 0 if there is none, and stores the result unless another writer came
// between; then it calls change again. An error from change ends it.
func (c *Client) Update(ctx context.Context, key string, change func(current State) (StateChange, error)) (State, error) {
	current, err := c.State(ctx, key)
	if err != nil && !errors.Is(err, ErrNotFound) {
		return State{}, err
	}
	for {
		current.Key = key
		next, err := change(current)
		if err != nil {
			return State{}, err
		}
		next.IfVersion = &current.Version
		stored, err := c.SetState(ctx, key, next)
		switch e, _ := errors.AsType[*Error](err); {
		case !errors.Is(err, ErrVersionConflict):
			return stored, err
		case e.Current != nil:
			current = *e.Current
		case current.Version != 0:
			current = State{}
		default: // the key is taken by a value that the caller may not see
			return State{}, err
		}
	}
}

// States returns a page of keys.
func (c *Client) States(ctx context.Context, q StateQuery) (StateList, error) {
	return get[StateList](ctx, c, "/v1/state", q)
}

// AllStates yields every key that starts with prefix.
func (c *Client) AllStates(ctx context.Context, prefix string) iter.Seq2[State, error] {
	return all(Paging{}, func(p Paging) ([]State, More, error) {
		list, err := c.States(ctx, StateQuery{prefix, p})
		return list.States, list.More, err
	})
}
