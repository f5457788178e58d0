package api

import (
	"slices"

	"github.com/danielgtaylor/huma/v2"

	"github.com/lore/lore/internal/memory/engine"
)

// formats are the rules that are too long for a struct tag. A tag names one as its
// format, and a path as its parameter.
var formats = map[string]func() *huma.Schema{
	"id": func() *huma.Schema {
		return &huma.Schema{Type: huma.TypeString, Pattern: `^ *([dktDKT]:)?[0-9a-fA-F-]{4,36} *$`, Description: "An id, or at least its first four characters."}
	},
	"name":    func() *huma.Schema { return line(`*`, engine.MaxName) },
	"pattern": func() *huma.Schema { return line(``, engine.MaxName) },
	"key": func() *huma.Schema {
		key := line(``, engine.MaxStateKey)
		key.Description = "It may hold slashes. Keys under hot/ are volatile."
		return key
	},
	"content": func() *huma.Schema { return text(engine.MaxContent) },
	"ref": func() *huma.Schema {
		ref := line(``, engine.MaxStateKey)
		ref.Description = "An id, or the start of one. A session also answers to its client's id for it."
		return ref
	},
	"budget": func() *huma.Schema {
		return &huma.Schema{Type: huma.TypeInteger, Format: "int64", AnyOf: []*huma.Schema{{Const: 0}, {Minimum: new(float64(engine.MinBudget))}}}
	},
	"log":     func() *huma.Schema { return &huma.Schema{Type: huma.TypeString, Pattern: `^[0-9a-f]{32}$`} },
	"payload": payload,
}

// spaces are the characters of white space that are not control characters.
const spaces = ` \xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000`

// text is a string that is not blank.
func text(longest int) *huma.Schema {
	return &huma.Schema{Type: huma.TypeString, MaxLength: &longest, Pattern: `[^\t-\r\x85` + spaces + `]`}
}

func payload() *huma.Schema {
	type fields = map[string]*huma.Schema
	term := text(engine.MaxName)
	return &huma.Schema{Type: huma.TypeObject, AnyOf: []*huma.Schema{{
		Title:      "A statement to remember",
		Properties: fields{"kind": {Not: &huma.Schema{Enum: []any{"fact", "state", "message"}}}},
		AnyOf: []*huma.Schema{
			{Properties: fields{"content": {AnyOf: []*huma.Schema{text(engine.MaxEvent), {Not: &huma.Schema{Type: huma.TypeString}}}}}},
			{MinProperties: new(2)},
		},
	}, {
		Title:      "A keyed fact, or state of the run in run_id",
		Required:   []string{"kind", "entity", "predicate", "value"},
		Properties: fields{"kind": {Enum: []any{"fact", "state"}}, "entity": term, "predicate": term, "value": {}},
	}, {
		Title:      "A turn of a conversation",
		Required:   []string{"kind", "role", "content"},
		Properties: fields{"kind": {Const: "message"}, "role": {Type: huma.TypeString, MinLength: new(1)}, "content": {}},
	}}}
}

// line is text with no control characters, none of banned, and no space at either end.
func line(banned string, longest int) *huma.Schema {
	inside := `[^\x00-\x1f\x7f-\x9f` + banned
	end := inside + spaces + `]`
	return &huma.Schema{Type: huma.TypeString, MaxLength: &longest, Pattern: `^` + end + `(` + inside + `]*` + end + `)?$`}
}

// expand replaces the name of a format with its rules.
func expand(s *huma.Schema) *huma.Schema {
	if s.Items != nil {
		s.Items = expand(s.Items)
	}
	if format, ok := formats[s.Format]; ok {
		rules := format()
		if s.Description != "" {
			rules.Description = s.Description
		}
		return rules
	}
	s.Nullable = false
	return s
}

// allowEmpty lets an optional string be empty, which counts as absent.
func allowEmpty(s *huma.Schema) {
	if s.Type == huma.TypeString && s.Enum != nil {
		s.Enum = append(s.Enum, "")
	}
	if s.Pattern != "" {
		s.Pattern = "^$|" + s.Pattern
	}
}

func orNull(s *huma.Schema) *huma.Schema {
	switch {
	case s.Ref != "":
		return &huma.Schema{Description: s.Description, AnyOf: []*huma.Schema{{Ref: s.Ref}, {Type: "null"}}}
	case s.Format == "date-time":
		return &huma.Schema{AnyOf: []*huma.Schema{s, {Type: "null"}}}
	case s.Enum != nil:
		s.Enum = append(s.Enum, nil)
	}
	s.Nullable = s.Type != ""
	return s
}

// refine makes the schemas say what the server does: unknown fields are ignored,
// and in a request an optional field may be null or empty.
func (d describer) refine(routes []route) {
	for _, s := range d.Map() {
		s.AdditionalProperties = nil
		for name, property := range s.Properties {
			s.Properties[name] = expand(property)
		}
	}
	done := map[string]bool{}
	for _, r := range routes {
		if r.body != nil {
			d.loosen(d.Schema(r.body, true, ""), done)
		}
	}
	refusal := d.Map()["Error"]
	refusal.Properties["current"] = orNull(refusal.Properties["current"])
	d.Map()["NewKey"].Properties["agent_id"].Not = &huma.Schema{Enum: []any{engine.Owner, engine.Admin, engine.Lore}}
	d.Map()["Resolution"].OneOf = []*huma.Schema{
		{Required: []string{"winner"}, Properties: map[string]*huma.Schema{"winner": {Enum: []any{"incumbent", "challenger"}}, "value": {Type: "null"}}},
		{Required: []string{"value"}, Properties: map[string]*huma.Schema{"winner": {Enum: []any{"", nil}}}},
	}
}

func (d describer) loosen(s *huma.Schema, done map[string]bool) {
	if s.Items != nil {
		s = s.Items
	}
	if s.Ref == "" || done[s.Ref] {
		return
	}
	done[s.Ref], s = true, d.SchemaFromRef(s.Ref)
	for name, property := range s.Properties {
		if d.loosen(property, done); !slices.Contains(s.Required, name) {
			allowEmpty(property)
			s.Properties[name] = orNull(property)
		}
	}
}
