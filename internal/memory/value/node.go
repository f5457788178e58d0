package value

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// The kinds of node that differ from a literal, as jsontext names them.
const (
	object jsontext.Kind = '{'
	list   jsontext.Kind = '['
	text   jsontext.Kind = '"'
	number jsontext.Kind = '0'
)

// A node is a parsed value.
type node struct {
	kind     jsontext.Kind
	name     string // under which an object holds it
	text     string // a string unescaped; a number or a literal as written
	children []node
}

var (
	lenient  = []jsontext.Options{jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)}
	decoders = sync.Pool{New: func() any { return new(jsontext.Decoder) }}
)

func parse(raw []byte) (node, error) {
	d := decoders.Get().(*jsontext.Decoder)
	defer decoders.Put(d)
	d.Reset(bytes.NewBuffer(bytes.TrimPrefix(raw, []byte("\ufeff"))), lenient...)

	root, err := read(d)
	switch {
	case errors.Is(err, ErrTooDeep):
		return node{}, err
	case errors.Is(err, io.EOF):
		return node{}, errors.New("invalid JSON: there is no value")
	case err != nil:
		return node{}, fmt.Errorf("invalid JSON: %w", err)
	}
	end := d.InputOffset()
	if _, err := d.ReadToken(); !errors.Is(err, io.EOF) {
		return node{}, fmt.Errorf("invalid JSON: text follows the value, after offset %d", end)
	}
	return root, nil
}

func read(d *jsontext.Decoder) (node, error) {
	token, err := d.ReadToken()
	if err != nil {
		return node{}, err
	}
	n := node{kind: token.Kind()}
	if n.kind != object && n.kind != list {
		n.text = token.String()
		return n, nil
	}
	if d.StackDepth() > MaxDepth {
		return node{}, ErrTooDeep
	}
	for next := d.PeekKind(); next != '}' && next != ']'; next = d.PeekKind() {
		var name string
		if n.kind == object {
			if token, err = d.ReadToken(); err != nil {
				return node{}, err
			}
			name = token.String()
		}
		child, err := read(d)
		if err != nil {
			return node{}, err
		}
		child.name = name
		n.children = append(n.children, child)
	}
	_, err = d.ReadToken()
	return n, err
}

// sort orders an object's members by name, and keeps the last of each name.
func (n *node) sort() {
	slices.Reverse(n.children)
	slices.SortStableFunc(n.children, func(a, b node) int { return strings.Compare(a.name, b.name) })
	n.children = slices.CompactFunc(n.children, func(a, b node) bool { return a.name == b.name })
}

// member returns the member of a sorted object that has the name, or nil.
func (n *node) member(name string) *node {
	i, ok := slices.BinarySearchFunc(n.children, name, func(m node, name string) int { return strings.Compare(m.name, name) })
	if !ok {
		return nil
	}
	return &n.children[i]
}

// encode returns the node's JSON, which is expected to take about size bytes.
func (n *node) encode(size int) []byte { return n.appendTo(make([]byte, 0, size), asWritten) }

// identity returns a text that exactly the equal values share.
func (n *node) identity() string { return string(n.appendTo(nil, normalNumber)) }

func asWritten(number string) string { return number }

func (n *node) appendTo(b []byte, spell func(number string) string) []byte {
	switch n.kind {
	case text:
		return appendQuoted(b, n.text)
	case number:
		return append(b, spell(n.text)...)
	case object:
		return append(n.appendChildren(append(b, '{'), spell), '}')
	case list:
		return append(n.appendChildren(append(b, '['), spell), ']')
	default:
		return append(b, n.text...)
	}
}

func (n *node) appendChildren(b []byte, spell func(number string) string) []byte {
	for i := range n.children {
		if i > 0 {
			b = append(b, ',')
		}
		if n.kind == object {
			b = append(appendQuoted(b, n.children[i].name), ':')
		}
		b = n.children[i].appendTo(b, spell)
	}
	return b
}

func appendQuoted(b []byte, s string) []byte {
	b, _ = jsontext.AppendQuote(b, s) // its one error reports that it wrote U+FFFD
	return b
}
