package config

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

var update = flag.Bool("update", false, "rewrite docs/config.schema.json")

const schemaPath = "../../docs/config.schema.json"

// A schema is the part of JSON Schema that settings need.
type schema struct {
	Dialect     string             `json:"$schema,omitempty"`
	Title       string             `json:"title,omitempty"`
	Description string             `json:"description,omitempty"`
	Type        string             `json:"type"`
	Enum        []string           `json:"enum,omitempty"`
	Pattern     string             `json:"pattern,omitempty"`
	Minimum     *float64           `json:"minimum,omitempty"`
	Maximum     *float64           `json:"maximum,omitempty"`
	Default     any                `json:"default,omitempty"`
	Items       *schema            `json:"items,omitempty"`
	Properties  map[string]*schema `json:"properties,omitempty"`
	Additional  any                `json:"additionalProperties,omitempty"`
}

func schemaOf(k *key) *schema {
	s := &schema{Description: k.doc, Enum: k.enum, Minimum: k.min, Maximum: k.max}
	if k.fallback.IsValid() {
		s.Default = k.fallback.Interface()
	}
	if k.userOnly {
		s.Description += " Only in the user's file."
	}
	if k.lowerOnly {
		s.Description += " A project may only lower it."
	}
	if k.format == "upstream" {
		s.Pattern = "^(https?://[^@?#]+)?$"
	}
	switch k.typ.Kind() {
	case reflect.Struct:
		s.Type, s.Properties, s.Additional = "object", map[string]*schema{}, false
		for _, f := range k.fields {
			s.Properties[f.name] = schemaOf(f)
		}
	case reflect.Map:
		s.Type, s.Additional = "object", schemaOf(k.item)
	case reflect.Slice:
		s.Type, s.Items = "array", schemaOf(k.item)
	case reflect.Bool:
		s.Type = "boolean"
	case reflect.Int:
		s.Type = "integer"
	case reflect.Float64:
		s.Type = "number"
	default:
		s.Type = "string"
	}
	return s
}

func generateSchema(t *testing.T) []byte {
	t.Helper()
	s := schemaOf(settingsKey())
	s.Dialect, s.Title = "http://json-schema.org/draft-07/schema#", "Lore settings"
	s.Description = "A project's .lore.json, or the user's config.json. Both may have comments and trailing commas."
	s.Properties["$schema"] = &schema{Type: "string", Description: "Where an editor finds this schema."}
	data, err := json.MarshalIndent(s, "", "  ")
	if err != nil {
		t.Fatal(err)
	}
	return append(data, '\n')
}

func TestSchemaIsCurrent(t *testing.T) {
	want := generateSchema(t)
	if *update {
		if err := os.WriteFile(schemaPath, want, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	got, err := os.ReadFile(schemaPath)
	if err != nil || !bytes.Equal(bytes.ReplaceAll(got, []byte("\r\n"), []byte("\n")), want) {
		t.Errorf("%s is stale: run go test ./internal/config -update", schemaPath)
	}
}

func TestSchemaAgreesWithDecoder(t *testing.T) {
	parse := func(text string) any {
		doc, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
		if err != nil {
			t.Fatal(err)
		}
		return doc
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("config.schema.json", parse(string(generateSchema(t)))); err != nil {
		t.Fatal(err)
	}
	compiled, err := compiler.Compile("config.schema.json")
	if err != nil {
		t.Fatal(err)
	}
	for sample, valid := range map[string]bool{
		`{}`: true,
		`{"$schema": "config.schema.json", "mode": "observe", "knowledge": {"enabled": false}}`:    true,
		`{"budget": {"knowledge": 64, "delta": 0}, "allowedHosts": ["lore.test"]}`:                 true,
		`{"upstreams": {"openai": "http://127.0.0.1:1", "anthropic": "", "allow": ["https://a"]}}`: true,

		`[]`:                                  false,
		`{"mode": "on"}`:                      false,
		`{"mdoe": "off"}`:                     false,
		`{"budget": {"knowledge": 63}}`:       false,
		`{"budget": {"delta": 1.5}}`:          false,
		`{"loreFile": true}`:                  false,
		`{"allowedHosts": "lore.test"}`:       false,
		`{"upstreams": {"openai": "a.test"}}`: false,
	} {
		if err := compiled.Validate(parse(sample)); (err == nil) != valid {
			t.Errorf("the schema on %s: %v", sample, err)
		}
		var d decoder
		if d.decode(settingsKey(), []byte(sample), nil); (d.problems == nil) != valid {
			t.Errorf("the decoder on %s: %v", sample, d.problems)
		}
	}
}

func TestEveryKeyIsDescribed(t *testing.T) {
	var walk func(*key)
	walk = func(k *key) {
		for _, f := range k.fields {
			if f.name == "" || f.doc == "" || f.format != "" && formats[f.format] == nil {
				t.Errorf("%s, field %v: needs json and doc tags, and a known format", k.typ, f.index)
			}
			walk(f)
		}
		if k.item != nil {
			walk(k.item)
		}
	}
	walk(settingsKey())
}
