package standin

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
)

// object is a JSON object. Its getters return the zero value for a member that is absent or of
// another type.
type object map[string]any

func asObject(v any) object {
	if o, ok := v.(object); ok {
		return o
	}
	m, _ := v.(map[string]any)
	return m
}

func (o object) has(key string) bool   { return o[key] != nil }
func (o object) obj(key string) object { return asObject(o[key]) }

func (o object) str(key string) string {
	s, _ := o[key].(string)
	return s
}

// list returns an array member. An element that is no object is nil.
func (o object) list(key string) []object {
	values, _ := o[key].([]any)
	objects := make([]object, len(values))
	for i, v := range values {
		objects[i] = asObject(v)
	}
	return objects
}

// parts returns a content member as a list, in which a string is one text part.
func (o object) parts(key string) []object {
	if s := o.str(key); s != "" {
		return []object{{"type": "text", "text": s}}
	}
	return o.list(key)
}

// with returns a copy that has one member set.
func (o object) with(key string, value any) object {
	c := object{}
	maps.Copy(c, o)
	c[key] = value
	return c
}

// without returns a copy that lacks the members.
func (o object) without(keys ...string) object {
	c := maps.Clone(o)
	for _, key := range keys {
		delete(c, key)
	}
	return c
}

// encode returns v as compact JSON, leaving <, > and & as they are. It panics on a value that JSON
// cannot hold, which is a mistake in the calling test.
func encode(v any) []byte {
	var buf bytes.Buffer
	enc := json.NewEncoder(&buf)
	enc.SetEscapeHTML(false)
	if err := enc.Encode(v); err != nil {
		panic(fmt.Sprintf("standin: %v", err))
	}
	return bytes.TrimSuffix(buf.Bytes(), []byte("\n"))
}

// decodeArguments returns the value that tool arguments spell, or the text itself if it is no JSON.
func decodeArguments(text string) any {
	var v any
	if json.Unmarshal([]byte(text), &v) != nil {
		return text
	}
	return v
}

// appendCanonical appends a form of a decoded JSON value that is equal only for equal values.
func appendCanonical(buf []byte, v any) []byte {
	switch v := v.(type) {
	case string:
		return append(binary.AppendUvarint(append(buf, '"'), uint64(len(v))), v...)
	case float64:
		return binary.BigEndian.AppendUint64(append(buf, '#'), math.Float64bits(v))
	case []any:
		buf = append(buf, '[')
		for _, element := range v {
			buf = appendCanonical(buf, element)
		}
		return append(buf, ']')
	case object, map[string]any:
		o := asObject(v)
		buf = append(buf, '{')
		for _, key := range slices.Sorted(maps.Keys(o)) {
			buf = appendCanonical(appendCanonical(buf, key), o[key])
		}
		return append(buf, '}')
	default:
		return fmt.Append(buf, v)
	}
}
