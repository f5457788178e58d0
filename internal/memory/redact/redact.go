// Package redact removes credentials and private spans from text before it is
// stored.
//
// A credential is known by its shape or by the name in front of it. A bare
// random string has neither, cannot be told from an id, and stays.
package redact

import "strings"

// The markers left in place of what was removed.
const (
	Redacted = "[redacted]" // a credential
	Private  = "[private]"  // a <private> span
)

const (
	// window bounds how much of a candidate is read in order to judge it. Only
	// an accepted one is read to its end, which keeps the scan linear.
	window = 128
	// maxPasses bounds the rescans of changed text. A marker is shorter than
	// most secrets and may bring a neighbour into a window.
	maxPasses = 4
)

// Text replaces the credentials in s with [Redacted], and its <private> spans
// with [Private]. It reads plain and JSON-escaped text alike, is idempotent,
// takes linear time, and returns s itself when there is nothing to remove.
func Text(s string) string {
	s = hidePrivate(s)
	for range maxPasses {
		hidden := hideCredentials(s)
		if hidden == s {
			break
		}
		s = hidden
	}
	return s
}

// A span is a range of bytes. The zero span stands for no match.
type span struct{ start, end int }

func (p span) found() bool { return p.end > p.start }

// An editor copies a text with spans replaced, and allocates only if there is one.
type editor struct {
	text   string
	copied int
	out    strings.Builder
}

// replace must be given its spans in order. They may overlap.
func (e *editor) replace(p span, marker string) {
	if e.copied == 0 {
		e.out.Grow(len(e.text) + len(marker))
	}
	e.out.WriteString(e.text[e.copied:max(e.copied, p.start)])
	e.out.WriteString(marker)
	e.copied = p.end
}

func (e *editor) String() string {
	if e.copied == 0 {
		return e.text
	}
	e.out.WriteString(e.text[e.copied:])
	return e.out.String()
}

// hideCredentials makes one pass over the words of s.
func hideCredentials(s string) string {
	e := editor{text: s}
	for i := 0; i < len(s); {
		var secret span
		switch class := classes[s[i]]; {
		case class&alnum != 0:
			word := span{i, skip(s, i, alnum)}
			secret, i = atWord(s, word), word.end
		case class&escape != 0:
			i += escapeLen(s[i:])
		case class&wide != 0:
			secret = afterWideName(s, i)
			i++
		default:
			i++
		}
		if secret.found() {
			e.replace(secret, Redacted)
			i = secret.end
		}
	}
	return e.String()
}

// atWord finds the credential that a word starts or announces. It runs for
// every word, so each search is behind a test of a few bytes.
func atWord(s string, word span) span {
	if i := word.start; i+3 <= len(s) && shapeStarts.has(s[i:]) {
		if p := shaped(s, i); p.found() {
			return p
		}
	}
	w, rest := s[word.start:word.end], s[word.end:]
	switch {
	case strings.HasPrefix(rest, "://"):
		return urlPassword(s, word.end+len("://"))
	case w == "BEGIN":
		return privateKey(s, word.start)
	case len(w) >= 3 && nameEnds.has(w[len(w)-3:]):
		return afterName(s, word)
	case word.start > 0 && s[word.start-1] == '-':
		return afterOption(s, word)
	}
	return span{}
}

// escapeLen returns the length of the backslash, percent or colour escape that
// starts s, or 1. Skipping it keeps its last letter off the next word.
func escapeLen(s string) int {
	for _, start := range [...]string{"\x1b[", `\u001b[`} {
		if strings.HasPrefix(s, start) {
			if end := len(s) - len(strings.TrimLeft(s[len(start):], "0123456789;")); at(s, end) == 'm' {
				return end + 1
			}
		}
	}
	switch {
	case s[0] == '%' && is(at(s, 1), digit) && is(at(s, 2), hex):
		return 3
	case s[0] != '\\':
		return 1
	case at(s, 1) == 'u' && skip(clip(s, 6), 2, hex) == 6:
		return 6
	case at(s, 1) == 'n', at(s, 1) == 'r', at(s, 1) == 't':
		return 2
	}
	return 1
}
