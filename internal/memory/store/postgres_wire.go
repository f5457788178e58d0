package store

import (
	"database/sql"
	"database/sql/driver"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"net"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/lore/lore/internal/memory"
)

// respellings are the parts of SQLite's SQL that the store uses and Postgres lacks.
var respellings = []struct {
	from *regexp.Regexp
	to   string
}{
	{regexp.MustCompile(`CROSS JOIN`), `JOIN`}, // it always has an ON, and fixes the order of the loops
	{regexp.MustCompile(` (INDEXED BY \w+|NOT INDEXED)`), ``},
	{regexp.MustCompile(` \+(\w+\.\w+)`), ` ($1 || '')`}, // keeps a text column's index out of the plan
	{regexp.MustCompile(`IN \((SELECT [\w ()]+ FROM json_each\(\$\d+\))\)`), `= ANY (ARRAY($1))`},
	{regexp.MustCompile(`json_each\((\$\d+)\)`), `json_array_elements_text(${1}::json)`},
	{regexp.MustCompile(`GLOB value`), `LIKE like_pattern(value)`},
}

// respell turns an SQL text for SQLite into one for Postgres. Values are always
// arguments, so nothing that is stored or asked for passes through it.
func respell(text string) string {
	for _, r := range respellings {
		text = r.from.ReplaceAllString(text, r.to)
	}
	return text
}

// encode returns an argument as the text that Postgres reads, or nil for NULL.
func encode(arg any) ([]byte, error) {
	value, err := driver.DefaultParameterConverter.ConvertValue(arg)
	switch value := value.(type) {
	case nil:
		return nil, err
	case string:
		return append([]byte{}, value...), nil
	case []byte:
		return hex.AppendEncode([]byte(`\x`), value), nil
	case int64:
		return strconv.AppendInt(nil, value, 10), nil
	case float64:
		return strconv.AppendFloat(nil, value, 'g', -1, 64), nil
	case bool:
		return strconv.AppendBool(nil, value), nil
	}
	return nil, fmt.Errorf("cannot store a %T", arg)
}

var quoteElement = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// arrayOf returns the text of an array, or for no elements a text that is none.
func arrayOf(elements []string) string {
	if len(elements) == 0 {
		return ""
	}
	quoted := make([]string, len(elements))
	for i, element := range elements {
		quoted[i] = quoteElement.Replace(element)
	}
	return `{"` + strings.Join(quoted, `","`) + `"}`
}

func scan(values [][]byte, fields []any) error {
	if len(values) != len(fields) {
		return fmt.Errorf("%d columns for %d fields", len(values), len(fields))
	}
	for i, field := range fields {
		if err := decode(values[i], field); err != nil {
			return fmt.Errorf("column %d: %w", i+1, err)
		}
	}
	return nil
}

// decode stores a column's text in a field. One that can be NULL is a pointer.
func decode(text []byte, field any) (err error) {
	to := reflect.Indirect(reflect.ValueOf(field))
	scanner, scans := field.(sql.Scanner)
	switch kind := to.Kind(); {
	case text == nil && (kind == reflect.Pointer || kind == reflect.Slice):
		to.SetZero()
	case text == nil:
		return fmt.Errorf("cannot scan NULL into a %T", field)
	case scans:
		return scanner.Scan(string(text))
	case kind == reflect.Pointer:
		to.Set(reflect.New(to.Type().Elem()))
		return decode(text, to.Interface())
	case kind == reflect.String:
		to.SetString(string(text))
	case kind == reflect.Bool:
		to.SetBool(string(text) == "t")
	case kind == reflect.Slice:
		bytes, err := hex.DecodeString(strings.TrimPrefix(string(text), `\x`))
		to.SetBytes(bytes)
		return err
	case to.CanInt():
		n, err := strconv.ParseInt(string(text), 10, 64)
		to.SetInt(n)
		return err
	case to.CanFloat():
		x, err := strconv.ParseFloat(string(text), 64)
		to.SetFloat(x)
		return err
	default:
		return fmt.Errorf("cannot scan into a %T", field)
	}
	return nil
}

// lockKey names an advisory lock.
func lockKey(kind, name string) int64 {
	hash := memory.HashOf("lore", kind, name)
	return int64(binary.BigEndian.Uint64(hash[:]) >> 1)
}

// A lostError is why a connection ended, or could not be made.
type lostError struct{ error }

func (e lostError) Unwrap() error { return e.error }

// outages are the starts of the error codes for a failed connection, a read-only
// server, a deadlock, a lack of resources, a lock or statement that timed out, a
// shutdown, a failing disk and corruption.
var outages = []string{"08", "25006", "40", "53", "55P03", "57", "58", "XX"}

// classify tells the database's failures from the statement's.
func classify(err error) error {
	_, lost := errors.AsType[lostError](err)
	refusal, refused := errors.AsType[*pgconn.PgError](err)
	if lost || refused && slices.ContainsFunc(outages, func(start string) bool { return strings.HasPrefix(refusal.Code, start) }) || pgconn.Timeout(err) {
		return fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	return err
}

func isTimeout(err error) bool {
	e, ok := errors.AsType[net.Error](err)
	return ok && e.Timeout()
}
