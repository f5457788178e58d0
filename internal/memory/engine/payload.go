package engine

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/curate"
	"github.com/lore/lore/internal/memory/value"
)

// An entry is a payload, understood: the event to log, and what takes effect with it.
type entry struct {
	event memory.Event
	fact  *draft       // if it is keyed
	state memory.State // if its Key is set
}

// origins are those of a message, by its role. No role is a person: anyone can claim one.
var origins = map[string]memory.Origin{
	"assistant": memory.FromModel, "tool": memory.FromTool, "system": memory.FromClient, "developer": memory.FromClient,
}

// readPayload reads a payload that is written in a run, which may be "".
func readPayload(raw json.RawMessage, run string) (e entry, err error) {
	if raw, err = cleanValue(memory.InvalidPayload, "the payload", raw); err != nil {
		return e, err
	}
	payload := gjson.ParseBytes(raw)
	if !payload.IsObject() {
		return e, memory.Refuse(memory.InvalidPayload, `the payload must be an object, such as {"content": "text to remember"}`)
	}
	e.event = memory.Event{Origin: memory.FromAgent, Payload: raw}
	switch payload.Get("kind").Str {
	case "fact":
		claim, err := e.readClaim(memory.InvalidPayload, payload)
		d := claimDraft(claim)
		e.event.Kind, e.event.Text, e.fact = memory.Claimed, d.Content, &d
		return e, err
	case "state":
		claim, err := e.readClaim(memory.InvalidStateFact, payload)
		if err == nil && run == "" {
			err = memory.Refuse(memory.InvalidRunID, "a state payload belongs to a run: give a run_id, or use PUT /v1/state/{key}")
		}
		e.event.Kind, e.state = memory.StateSet, memory.State{Key: runKey(run, claim.Entity, claim.Predicate), Value: claim.Value}
		return e, cmp.Or(err, checkLabel(memory.InvalidStateFact, "the key that the entity and predicate make", e.state.Key, MaxStateKey))
	case "message":
		return e, e.readMessage(payload)
	}
	return e, e.readStatement(payload)
}

// runKey has spaces for control characters, which no key may hold.
func runKey(run, entity, predicate string) string {
	return runPrefix(run) + memory.OneLine(entity) + "/" + memory.OneLine(predicate)
}

// runPrefix starts the keys of the state that a run's packs show.
func runPrefix(run string) string { return "run/" + run + "/" }

func (e *entry) readClaim(code memory.Code, payload gjson.Result) (c memory.Claim, err error) {
	c.Entity, c.Predicate = strings.TrimSpace(payload.Get("entity").Str), strings.TrimSpace(payload.Get("predicate").Str)
	given := payload.Get("value")
	switch {
	case c.Entity == "" || c.Predicate == "" || !given.Exists():
		return c, memory.Refuse(code, "this kind of payload needs an entity and a predicate, as text, and a value")
	case len(c.Entity) > MaxName || len(c.Predicate) > MaxName:
		return c, memory.Refuse(code, "an entity or a predicate may have at most %d bytes", MaxName)
	}
	if c.Value = value.Member(c.Predicate, json.RawMessage(given.Raw)); string(c.Value) != given.Raw {
		e.event.Payload, err = sjson.SetRawBytes(e.event.Payload, "value", c.Value)
	}
	return c, err
}

func (e *entry) readMessage(payload gjson.Result) error {
	role, content := payload.Get("role"), payload.Get("content")
	if role.Str == "" || !content.Exists() {
		return memory.Refuse(memory.InvalidPayload, "a message needs a role, as text, and content")
	}
	e.event.Kind, e.event.Text = memory.Message, value.Text(json.RawMessage(content.Raw))
	if origin, ok := origins[role.Str]; ok {
		e.event.Origin = origin
	}
	return nil
}

func (e *entry) readStatement(payload gjson.Result) error {
	e.event.Kind, e.event.Text = memory.Stated, payload.Raw
	content := payload.Get("content")
	if content.Type != gjson.String {
		return nil
	}
	if rest, _ := sjson.Delete(payload.Raw, "content"); rest != "{}" {
		e.event.Text = strings.TrimSpace(content.Str + " " + rest)
		return nil
	}
	if e.event.Text, e.event.Payload = content.Str, nil; strings.TrimSpace(content.Str) == "" {
		return memory.Refuse(memory.InvalidPayload, "the content is empty")
	}
	// A statement with a key is settled at once, so that no pack shows it beside its rival.
	if _, keyed := curate.ClaimOf(content.Str); keyed && !blank(content.Str) {
		d := newDraft(curate.Describe(content.Str))
		e.event.Settled, e.fact = true, &d
	}
	return nil
}

// payloadOf returns an event as a payload that would write it.
func payloadOf(e memory.Event) json.RawMessage {
	if e.Payload != nil {
		return e.Payload
	}
	payload := struct {
		Kind    memory.Kind `json:"kind,omitempty"`
		Role    string      `json:"role,omitempty"`
		Tool    string      `json:"tool,omitempty"`
		Content string      `json:"content"`
	}{Kind: e.Kind, Tool: e.Tool, Content: e.Text}
	switch {
	case e.Kind == memory.Stated:
		payload.Kind = ""
	case e.Kind == memory.Message && e.Origin == memory.FromModel:
		payload.Role = "assistant"
	case e.Kind == memory.Message:
		payload.Role = "user"
	}
	raw, _ := json.Marshal(payload)
	return raw
}

// stateKeyOf returns the key that an event of state is about.
func stateKeyOf(e memory.Event) string {
	payload := gjson.ParseBytes(e.Payload)
	if e.RunID == "" {
		return payload.Get("key").Str
	}
	return runKey(e.RunID, payload.Get("entity").Str, payload.Get("predicate").Str)
}
