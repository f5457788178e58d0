package verify

import (
	"encoding/json"
	"maps"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// validate checks a JSON document against a schema. A schema that cannot be used is
// not the model's fault, and leaves the document unchecked. References are followed
// only within the schema, as the validator is given no loader.
func validate(document, schema string) *finding {
	var value, tree any
	var root jsonschema.Schema
	if err := json.Unmarshal([]byte(document), &value); err != nil {
		return unchecked(err.Error()) // a number beyond float64
	}
	for _, into := range []any{&tree, &root} {
		if err := json.Unmarshal([]byte(schema), into); err != nil {
			return unchecked("the schema cannot be read: " + err.Error())
		}
	}
	if strings.Contains(root.Schema, "/draft-0") {
		root.Schema = "http://json-schema.org/draft-07/schema#"
	} else {
		root.Schema = ""
	}
	resolved, err := root.Resolve(nil)
	if err != nil {
		return unchecked("the schema cannot be used: " + err.Error())
	}
	dry := rehearsal{root: tree}
	if dry.walk(tree, value, 0); dry.obstacle != "" {
		return unchecked("the schema " + dry.obstacle)
	}
	if err := resolved.Validate(value); err != nil {
		return invalid(0, plainly(err.Error()))
	}
	return nil
}

// plainly keeps the innermost of the places that start the validator's message.
func plainly(message string) string {
	place := ""
	for {
		rest, nested := strings.CutPrefix(message, "validating ")
		if !nested {
			break
		}
		place, message, _ = strings.Cut(rest, ": ")
	}
	message = strings.ReplaceAll(message, "<invalid reflect.Value>", "null")
	if !strings.HasPrefix(place, "/") {
		return message
	}
	return "at " + strings.ReplaceAll(place, "/properties/", "/") + ": " + message
}

// The validator has no bounds of its own: {"$ref":"#"} would overflow its stack.
const maxSteps, maxNesting = 1 << 20, 500

var types = []string{"null", "boolean", "integer", "number", "string", "array", "object"}

// A rehearsal goes wherever the validator might, to see that it would end, and be right.
type rehearsal struct {
	root     any
	steps    int
	obstacle string
}

func (r *rehearsal) walk(schema, value any, depth int) {
	if r.steps++; r.steps > maxSteps || depth > maxNesting {
		r.obstacle = "refers to itself without end, or takes too long to apply"
	}
	if r.obstacle != "" {
		return
	}
	if list, ok := schema.([]any); ok {
		for _, each := range list {
			r.walk(each, value, depth+1)
		}
	}
	keywords, _ := schema.(map[string]any)
	object, _ := value.(map[string]any)
	for keyword, argument := range keywords {
		switch keyword {
		case "$ref":
			r.walk(r.target(argument), value, depth+1)
		case "$id", "$dynamicRef":
			if keyword != "$id" || depth > 0 {
				r.obstacle = "uses " + keyword + " in a way that is not supported"
			}
		case "type":
			if name, ok := argument.(string); ok && !slices.Contains(types, name) {
				r.obstacle = "has the unknown type " + strconv.Quote(name)
			}
		case "multipleOf":
			if n, _ := argument.(float64); n != math.Trunc(n) {
				r.obstacle = "has a fraction as multipleOf, which floating point cannot check"
			}
		case "allOf", "anyOf", "oneOf", "not", "if", "then", "else":
			r.walk(argument, value, depth+1)
		case "dependentSchemas", "dependencies":
			r.walk(members(argument), value, depth+1)
		case "propertyNames":
			for name := range object {
				r.walk(argument, name, depth+1)
			}
		case "properties":
			properties, _ := argument.(map[string]any)
			for name, member := range object {
				r.walk(properties[name], member, depth+1)
			}
		case "patternProperties":
			argument = members(argument)
			fallthrough
		case "additionalProperties", "unevaluatedProperties", "items", "prefixItems", "additionalItems", "unevaluatedItems", "contains":
			for _, member := range members(value) {
				r.walk(argument, member, depth+1)
			}
		}
	}
}

// members returns what an object or an array holds.
func members(value any) []any {
	list, _ := value.([]any)
	if object, ok := value.(map[string]any); ok {
		return slices.Collect(maps.Values(object))
	}
	return list
}

// target follows a reference that is a JSON pointer.
func (r *rehearsal) target(reference any) any {
	text, _ := reference.(string)
	text, _ = url.PathUnescape(text)
	steps, at := strings.Split(text, "/"), r.root
	for _, step := range steps[1:] {
		if object, ok := at.(map[string]any); ok {
			at = object[strings.ReplaceAll(strings.ReplaceAll(step, "~1", "/"), "~0", "~")]
		} else if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(members(at)) {
			at = members(at)[i]
		} else {
			at = nil
		}
	}
	if steps[0] != "#" || at == nil {
		r.obstacle = "has a $ref that is not a pointer into itself"
	}
	return at
}
