package history

import (
	"bufio"
	"errors"
	"io"
	"iter"
	"strings"

	"github.com/tidwall/gjson"
)

// A document is one JSON value that may be too large to hold. It is cut at its
// commas without being parsed, so a broken or huge piece costs only itself.
type document struct {
	in   *bufio.Reader
	tape *tape
	// ended is set at the end of the text, and closed at that of an array or object.
	ended, closed bool
}

// document calls read with the document in a file.
func (t *tape) document(path string, read func(*document)) {
	t.open(path, func(r io.Reader) { read(&document{in: bufio.NewReaderSize(r, 32<<10), tape: t}) })
}

func (d *document) next() byte {
	b, err := d.in.ReadByte()
	if d.ended = err != nil; d.ended && !errors.Is(err, io.EOF) {
		d.tape.fail(err)
	}
	return b
}

// enter steps over an opening bracket, if that comes next.
func (d *document) enter(bracket byte) bool {
	for {
		switch b := d.next(); {
		case d.ended:
			return false
		case b > ' ' && b < 0x80: // neither white space nor a byte-order mark
			if b != bracket {
				_ = d.in.UnreadByte() // it has just been read
			}
			return b == bracket
		}
	}
}

// piece reads up to the next comma, colon or closing bracket of the array or object
// that it is in. It returns "" for a piece that is too large.
func (d *document) piece() string {
	var raw []byte
	for depth, quoted, escaped := 0, false, false; ; {
		b := d.next()
		switch {
		case d.ended:
		case escaped:
			escaped = false
		case quoted:
			quoted, escaped = b != '"', b == '\\'
		case b <= ' ' && len(raw) == 0:
			continue
		case b == '"':
			quoted = true
		case b == '{' || b == '[':
			depth++
		case b == '}' || b == ']':
			depth--
		}
		if d.closed = d.ended || depth < 0; d.closed || depth == 0 && !quoted && (b == ',' || b == ':') {
			break
		}
		if len(raw) <= maxRecord {
			raw = append(raw, b)
		}
	}
	if len(raw) > maxRecord {
		d.tape.Skipped++
		return ""
	}
	return string(raw)
}

// elements yields the objects of the array that comes next.
func (d *document) elements() iter.Seq[gjson.Result] {
	return func(yield func(gjson.Result) bool) {
		for more := d.enter('['); more && d.tape.err == nil; more = !d.closed {
			if raw := d.piece(); raw != "" {
				if record, ok := d.tape.object(raw); ok && !yield(record) {
					return
				}
			}
		}
	}
}

// members yields the names in the object that comes next. The caller may enter a
// value, and then must stop, or else read it with piece.
func (d *document) members() iter.Seq[string] {
	return func(yield func(string) bool) {
		for more := d.enter('{'); more; more = !d.closed {
			if name := d.piece(); d.closed || !yield(gjson.Parse(name).Str) {
				return
			}
		}
	}
}

// indexed returns one field of the objects in a file's array, by another. The file
// is read once in a search, and is empty if it cannot be.
func (f file) indexed(path, key, value string) map[string]string {
	if f.indexes[path] == nil {
		f.indexes[path] = map[string]string{}
		new(tape).document(path, func(d *document) {
			for record := range d.elements() {
				f.indexes[path][strings.Clone(record.Get(key).String())] = strings.Clone(record.Get(value).String())
			}
		})
	}
	return f.indexes[path]
}
