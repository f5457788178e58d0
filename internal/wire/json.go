package wire

import (
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

// Quote returns text as a JSON string.
func Quote(text string) string {
	quoted, _ := jsontext.AppendQuote(nil, text) // fails only on invalid UTF-8, which it replaces
	return string(quoted)
}

// Set returns an object with the value at a dotted path replaced or added.
func Set(object, path, value string) string {
	edited, err := sjson.SetRaw(object, path, value)
	if err != nil {
		return object // the path runs through an array: not the shape that was expected
	}
	return edited
}

// SetInt is Set for a number.
func SetInt(object, path string, n int) string { return Set(object, path, fmt.Sprint(n)) }

// Delete returns an object without the value at a dotted path.
func Delete(object, path string) string {
	edited, err := sjson.Delete(object, path)
	if err != nil {
		return object
	}
	return edited
}

// Array returns an array of the given values.
func Array(values ...string) string { return "[" + strings.Join(values, ",") + "]" }

// Elements returns an array's values. Anything else has none.
func Elements(array gjson.Result) []gjson.Result {
	if !array.IsArray() {
		return nil
	}
	return array.Array()
}

// Raws returns an array's values as they are written.
func Raws(array gjson.Result) []string {
	var raws []string
	for _, e := range Elements(array) {
		raws = append(raws, e.Raw)
	}
	return raws
}

// Push returns an array with values added at its end. Anything that is not an
// array counts as an empty one.
func Push(array gjson.Result, values ...string) string {
	if !array.IsArray() {
		return Array(values...)
	}
	open := strings.TrimRight(array.Raw[:strings.LastIndexByte(array.Raw, ']')], " \t\r\n")
	if open == "[" || len(values) == 0 {
		return open + strings.Join(values, ",") + "]"
	}
	return open + "," + strings.Join(values, ",") + "]"
}

// Map returns an object with each value of the array at path replaced by what
// edit returns for it, or left out if that is "". If nothing changes, it returns
// the object as it is.
func Map(object, path string, edit func(gjson.Result) string) string {
	var kept []string
	changed := false
	for _, e := range Elements(gjson.Get(object, path)) {
		value := edit(e)
		if changed = changed || value != e.Raw; value != "" {
			kept = append(kept, value)
		}
	}
	if !changed {
		return object
	}
	return Set(object, path, Array(kept...))
}

// Strings gathers a stream's fragments of text, by where they belong.
type Strings[K comparable] map[K]*strings.Builder

// Add appends a fragment.
func (s Strings[K]) Add(key K, fragment string) {
	if s[key] == nil {
		s[key] = &strings.Builder{}
	}
	s[key].WriteString(fragment)
}

// Copy returns an object with the value at path taken from another, if that has it.
func Copy(object, path, source, from string) string {
	if value := gjson.Get(source, from); value.Exists() {
		return Set(object, path, value.Raw)
	}
	return object
}
