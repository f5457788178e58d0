// Package value keeps JSON values in the one form that Lore stores: compact,
// with sorted names, valid UTF-8 and no credentials.
package value

import (
	"bytes"
	"encoding/json"
	"fmt"
)

// MaxDepth is how many objects and lists may enclose one another.
const MaxDepth = 64

// ErrTooDeep refuses a value that is nested deeper than [MaxDepth].
var ErrTooDeep = fmt.Errorf("JSON is nested deeper than %d levels", MaxDepth)

// Clean returns the stored form of a JSON value. Of members with one name, also
// after redaction, the last is kept. Numbers keep their digits, and broken
// characters become U+FFFD. Clean is idempotent, and reads no further than the
// first level that is too deep.
func Clean(raw []byte) (json.RawMessage, error) {
	root, err := parse(raw)
	if err != nil {
		return nil, err
	}
	root.redact()
	return root.encode(len(raw)), nil
}

// Member returns a cleaned value, redacted as a member with that name would be.
func Member(name string, cleaned json.RawMessage) json.RawMessage {
	n, err := parse(cleaned)
	if err != nil {
		return cleaned
	}
	n.redactAfter(name, ':')
	return n.encode(len(cleaned))
}

// Equal reports whether two cleaned values mean the same: 1 equals 1.0 and 10e-1.
func Equal(a, b json.RawMessage) bool {
	if bytes.Equal(a, b) {
		return true
	}
	x, errX := parse(a)
	y, errY := parse(b)
	return errX == nil && errY == nil && x.identity() == y.identity()
}

// Text returns a string as itself, and any other cleaned value as its JSON.
func Text(cleaned json.RawMessage) string {
	if bytes.HasPrefix(cleaned, []byte(`"`)) {
		if n, err := parse(cleaned); err == nil {
			return n.text
		}
	}
	return string(cleaned)
}
