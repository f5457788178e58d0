package config

import (
	"cmp"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/tailscale/hujson"
)

// formats check and normalise the strings of keys with a format tag.
var formats = map[string]func(string) (string, error){
	"upstream": APIRoot,
	"host":     hostName,
	"markdown": markdownPath,
}

// value converts v to the key's type, or reports why it cannot.
func (d *decoder) value(k *key, path string, v hujson.Value) (reflect.Value, bool) {
	found := "a list"
	switch node := v.Value.(type) {
	case *hujson.Array:
		if k.typ.Kind() == reflect.Slice {
			return d.list(k, path, node)
		}
	case *hujson.Object:
		if k.typ.Kind() == reflect.Map {
			return d.table(k, path, node)
		}
		if k.typ.Kind() == reflect.Struct {
			fields := layer{}
			ok := d.set(k, path, v, fields, nil)
			return k.build(fields), ok
		}
		found = "an object"
	case hujson.Literal:
		value, err := k.scalar(node)
		if err != nil {
			d.report(v, false, fmt.Sprintf("%s: %s", path, excerpt(err.Error(), 200)))
			return value, false
		}
		if value.IsValid() {
			return value.Convert(k.typ), true
		}
		found = excerpt(string(node), 40)
		if node.Kind() == '"' && k.enum == nil && strings.ContainsAny(found, "/@") {
			found = "a string" // perhaps a URL with a credential
		}
	}
	d.report(v, false, fmt.Sprintf("%s must be %s, not %s", cmp.Or(path, "the file"), k.expected(), found))
	return reflect.Value{}, false
}

func (d *decoder) list(k *key, path string, array *hujson.Array) (reflect.Value, bool) {
	list := reflect.MakeSlice(k.typ, 0, len(array.Elements))
	for i, element := range array.Elements {
		item, ok := d.value(k.item, fmt.Sprintf("%s[%d]", path, i), element)
		if !ok {
			return list, false
		}
		list = reflect.Append(list, item)
	}
	return list, true
}

func (d *decoder) table(k *key, path string, object *hujson.Object) (reflect.Value, bool) {
	table := reflect.MakeMap(k.typ)
	for _, m := range object.Members {
		name := m.Name.Value.(hujson.Literal).String()
		item, ok := d.value(k.item, fmt.Sprintf("%s[%q]", path, name), m.Value)
		if !ok {
			return table, false
		}
		table.SetMapIndex(reflect.ValueOf(name).Convert(k.typ.Key()), item)
	}
	return table, true
}

// scalar returns the invalid Value for a literal that is not what
// [key.expected] says, and an error for a string that its format refuses.
func (k *key) scalar(lit hujson.Literal) (reflect.Value, error) {
	switch kind := k.typ.Kind(); {
	case kind == reflect.Bool && (lit.Kind() == 't' || lit.Kind() == 'f'):
		return reflect.ValueOf(lit.Bool()), nil
	case (kind == reflect.Int || kind == reflect.Float64) && lit.Kind() == '0':
		if n, err := strconv.ParseFloat(string(lit), 64); err == nil && k.allows(n) {
			return reflect.ValueOf(n), nil
		}
	case kind != reflect.String || lit.Kind() != '"':
	case k.enum != nil:
		if i := slices.IndexFunc(k.enum, func(e string) bool { return fold(e) == fold(lit.String()) }); i >= 0 {
			return reflect.ValueOf(k.enum[i]), nil
		}
	case k.format != "" && (lit.String() != "" || k.name == ""): // "" unsets a field, but is no item of a list
		s, err := formats[k.format](lit.String())
		return reflect.ValueOf(s), err
	default:
		return reflect.ValueOf(lit.String()), nil
	}
	return reflect.Value{}, nil
}

func (k *key) allows(n float64) bool {
	const maxExact = 1 << 53
	if k.typ.Kind() == reflect.Int && (n != math.Trunc(n) || math.Abs(n) > min(maxExact, math.MaxInt)) {
		return false
	}
	return (k.min == nil || n >= *k.min) && (k.max == nil || n <= *k.max)
}

// expected describes the key's values, to follow "must be".
func (k *key) expected() string {
	switch k.typ.Kind() {
	case reflect.Bool:
		return "true or false"
	case reflect.Int:
		return "a whole number" + k.bounds()
	case reflect.Float64:
		return "a number" + k.bounds()
	case reflect.Slice:
		return "a list"
	case reflect.String:
		if k.enum != nil {
			return `one of "` + strings.Join(k.enum, `", "`) + `"`
		}
		return "a string"
	}
	return "an object"
}

func (k *key) bounds() string {
	text := func(n *float64) string { return strconv.FormatFloat(*n, 'f', -1, 64) }
	switch {
	case k.min != nil && k.max != nil:
		return " from " + text(k.min) + " to " + text(k.max)
	case k.min != nil:
		return " of at least " + text(k.min)
	case k.max != nil:
		return " of at most " + text(k.max)
	}
	return ""
}
