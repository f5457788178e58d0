package value

import (
	"strings"

	"github.com/lore/lore/internal/memory/redact"
)

// labels are the members whose value names that of the member "value", as in
// {"name":"DB_PASSWORD","value":"…"}.
var labels = [...]string{"key", "name", "predicate"}

const (
	// maxLabel is the length of the longest string that can name another value.
	maxLabel = 128
	// maxRounds bounds how often one value is judged again after it changed.
	maxRounds = 4
)

// redact removes the credentials in and below n, and sorts its objects, which
// has to wait until their names are final.
func (n *node) redact() {
	switch n.kind {
	case text:
		n.text = redact.Text(n.text)
	case list:
		for i := range n.children {
			n.children[i].redact()
			if i > 0 && n.children[i-1].isLabel() { // ["--password", "…"]
				n.children[i].redactAfter(n.children[i-1].text, ',')
			}
		}
	case object:
		n.redactMembers()
	default:
	}
}

func (n *node) redactMembers() {
	for i := range n.children {
		m := &n.children[i]
		m.name = redact.Text(m.name)
		m.redact()
		m.redactAfter(m.name, ':')
	}
	n.sort()
	if labelled := n.member("value"); labelled != nil {
		for _, name := range labels {
			if label := n.member(name); label != nil && label.isLabel() {
				labelled.redactAfter(label.text, ':')
			}
		}
	}
}

func (n *node) isLabel() bool { return n.kind == text && len(n.text) <= maxLabel }

// redactAfter judges a string or a number as it stands in JSON text, after a
// name and a separator. Where removing just the credential would break the
// JSON, the whole value goes.
func (n *node) redactAfter(name string, separator byte) {
	if n.kind != text && n.kind != number {
		return
	}
	for range maxRounds {
		var buffer [256]byte
		lead := append(appendQuoted(buffer[:0], name), separator)
		shown := string(n.appendScalar(lead))
		hidden := redact.Text(shown)
		if hidden == shown || strings.HasSuffix(hidden, shown[len(lead)-1:]) {
			return
		}
		rest, ok := strings.CutPrefix(hidden, shown[:len(lead)])
		left, err := parse([]byte(rest))
		if !ok || err != nil || left.kind != text {
			break
		}
		n.kind, n.text = text, redact.Text(left.text)
	}
	n.kind, n.text = text, redact.Redacted
}

func (n *node) appendScalar(b []byte) []byte {
	if n.kind == text {
		return appendQuoted(b, n.text)
	}
	return append(b, n.text...)
}
