package config

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// A key is what the type and tags of one field of [Settings] say.
type key struct {
	name  string
	typ   reflect.Type
	index []int // of the field, in Settings or in the item of a list or map
	doc   string

	fallback reflect.Value // invalid if the default is the zero value
	min, max *float64
	enum     []string
	format   string

	userOnly  bool
	lowerOnly bool

	fields []*key // of a struct
	item   *key   // of a list or a map
}

var settingsKey = sync.OnceValue(func() *key { return newKey(reflect.TypeFor[Settings](), "", nil) })

// newKey panics on a malformed tag, which any test of the package finds.
func newKey(typ reflect.Type, tag reflect.StructTag, index []int) *key {
	k := &key{
		name: tag.Get("json"), typ: typ, index: index, doc: tag.Get("doc"),
		userOnly: tag.Get("project") == "never", lowerOnly: tag.Get("project") == "lower",
	}
	if text, ok := tag.Lookup("default"); ok {
		k.fallback = parseDefault(typ, text)
	}
	k.shape(tag)
	return k
}

// shape fills in what the key's value looks like. The limits on a list or a map
// apply to its items.
func (k *key) shape(tag reflect.StructTag) {
	switch k.typ.Kind() {
	case reflect.Struct:
		for f := range k.typ.Fields() {
			k.fields = append(k.fields, newKey(f.Type, f.Tag, slices.Concat(k.index, f.Index)))
		}
	case reflect.Slice, reflect.Map:
		k.item = &key{typ: k.typ.Elem()}
		k.item.shape(tag)
	case reflect.String:
		k.format = tag.Get("format")
		if values := tag.Get("enum"); values != "" {
			k.enum = strings.Split(values, ",")
		}
	case reflect.Int, reflect.Float64:
		k.min, k.max = limit(tag, "min"), limit(tag, "max")
	case reflect.Bool:
	default:
		panic(fmt.Sprintf("config: %s cannot be a %s", k.name, k.typ))
	}
}

func parseDefault(typ reflect.Type, text string) reflect.Value {
	if typ.Kind() == reflect.String {
		return reflect.ValueOf(text).Convert(typ)
	}
	v := reflect.New(typ)
	if err := json.Unmarshal([]byte(text), v.Interface()); err != nil {
		panic(fmt.Sprintf("config: default %s: %v", text, err))
	}
	return v.Elem()
}

func limit(tag reflect.StructTag, name string) *float64 {
	text, ok := tag.Lookup(name)
	if !ok {
		return nil
	}
	n, err := strconv.ParseFloat(text, 64)
	if err != nil {
		panic(fmt.Sprintf("config: %s: %v", name, err))
	}
	return &n
}

// A layer is the values that one file sets, by their keys. Structs are not in
// it, only their fields.
type layer map[*key]reflect.Value

// build returns the struct that k describes: its defaults, overridden by each
// layer in turn. Layers after the first can only lower a lowerOnly key.
func (k *key) build(layers ...layer) reflect.Value {
	result := reflect.New(k.typ).Elem()
	k.eachLeaf(func(leaf *key) {
		field := result.FieldByIndex(leaf.index)
		if leaf.fallback.IsValid() {
			field.Set(leaf.fallback)
		}
		for i, l := range layers {
			if v, ok := l[leaf]; ok && (i == 0 || !leaf.raises(field, v)) {
				field.Set(v)
			}
		}
	})
	return result
}

func (k *key) eachLeaf(visit func(*key)) {
	if k.typ.Kind() != reflect.Struct {
		visit(k)
	}
	for _, f := range k.fields {
		f.eachLeaf(visit)
	}
}

// raises reports whether a change is one that a project may not make.
func (k *key) raises(from, to reflect.Value) bool {
	if !k.lowerOnly {
		return false
	}
	switch k.typ.Kind() {
	case reflect.Bool:
		return to.Bool() && !from.Bool()
	case reflect.Int:
		return to.Int() > from.Int()
	case reflect.Float64:
		return to.Float() > from.Float()
	}
	return slices.Index(k.enum, to.String()) < slices.Index(k.enum, from.String())
}

// field returns the field of a struct key that a name means, or nil.
func (k *key) field(name string) *key {
	for _, f := range k.fields {
		if fold(f.name) == fold(name) {
			return f
		}
	}
	return nil
}

// fold makes loreFile, LoreFile, lore_file and lore-file one name.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || r == ' ' {
			return -1
		}
		return r
	}, strings.ToLower(name))
}
