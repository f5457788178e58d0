package api

import (
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/lore/lore/client"
	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/engine"
)

// readQuery fills a struct from the query, and holds each value to the tags that
// the OpenAPI document is made from.
func (c *call) readQuery(into any) error {
	values, err := url.ParseQuery(c.r.URL.RawQuery)
	if err != nil { // to drop the pair could drop a filter or a precondition
		return memory.Refuse(memory.InvalidBody, "the query string is malformed; escape %% and ; in values")
	}
	v := reflect.ValueOf(into).Elem()
	for _, field := range queryFields(v.Type()) {
		if err := setField(v.FieldByIndex(field.Index), field.Tag, values[field.Tag.Get("query")]); err != nil {
			return err
		}
	}
	return nil
}

func queryFields(t reflect.Type) []reflect.StructField {
	return slices.DeleteFunc(reflect.VisibleFields(t), func(f reflect.StructField) bool { return f.Tag.Get("query") == "" })
}

func setField(field reflect.Value, tag reflect.StructTag, given []string) error {
	name, text, code := tag.Get("query"), tag.Get("default"), memory.InvalidBody
	switch name {
	case "limit":
		code = memory.InvalidLimit
	case "cursor":
		code = memory.InvalidCursor
	}
	if len(given) > 1 {
		return memory.Refuse(code, "%s is given more than once", name)
	}
	isText := field.Kind() == reflect.String
	switch {
	case len(given) == 1 && (given[0] != "" || !isText):
		text = given[0]
	case tag.Get("required") != "":
		return memory.Refuse(code, "%s is required", name)
	case text == "":
		return nil
	}
	if isText {
		if enum := strings.Split(tag.Get("enum"), ","); len(enum) > 1 && !slices.Contains(enum, text) {
			return memory.Refuse(code, "%s must be one of: %s", name, strings.Join(enum, ", "))
		}
		field.SetString(text)
		return nil
	}
	if field.Kind() == reflect.Bool {
		if field.SetBool(text == "true"); text != "true" && text != "false" {
			return memory.Refuse(code, "%s must be true or false", name)
		}
		return nil
	}
	n, err := strconv.ParseInt(text, 10, 64)
	least, _ := strconv.ParseInt(tag.Get("minimum"), 10, 64)
	switch most, _ := strconv.ParseInt(tag.Get("maximum"), 10, 64); {
	case most > 0 && (err != nil || n < least || n > most):
		return memory.Refuse(code, "%s must be a whole number from %d to %d", name, least, most)
	case err != nil || n < least:
		return memory.Refuse(code, "%s must be a whole number, %d or more", name, least)
	case field.Kind() == reflect.Pointer:
		field.Set(reflect.ValueOf(&n))
	default:
		field.SetInt(n)
	}
	return nil
}

func paging(p client.Paging) engine.Paging { return engine.Paging{Cursor: p.Cursor, Limit: p.Limit} }

func more(next string) client.More { return client.More{HasMore: next != "", NextCursor: next} }

func each[From, To any](items []From, convert func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}
