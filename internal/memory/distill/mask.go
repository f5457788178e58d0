package distill

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/plain"
	"github.com/lore/lore/internal/memory/tooluse"
)

const (
	minMasked    = 400 // bytes below which a text is left alone
	maskedFaults = 4
	maskedPaths  = 5

	maxValue    = 240 // bytes of an argument that is kept whole
	maxElements = 8   // of an array of arguments
	maxDepth    = 6
)

// Mask returns a short note to stand in for an old tool result: its size, how
// it starts, its errors, the paths it names and its id. ok is false if the
// result is too short to gain.
func Mask(result memory.Event) (note string, ok bool) {
	if len(result.Text) < minMasked {
		return "", false
	}
	out := tooluse.ParseOutput(&result)
	status := ""
	if out.Failed {
		status = " of a failed call"
	}
	note = fmt.Sprintf("[Lore removed this old output%s: %d lines, %d tokens. recall %s returns it.]",
		status, strings.Count(out.Text, "\n")+1, Tokens(result.Text), cite(result.Hash()))

	first, _, _ := strings.Cut(out.Text, "\n")
	lines := graveLines(out.Text, maskedFaults)
	if len(lines) == 0 {
		lines = append(lines, plain.Excerpt(first, 100))
	}
	for _, c := range out.Commits() {
		lines = append(lines[:min(len(lines), maskedFaults)], "["+c.Branch+" "+c.ID+"] "+c.Subject)
	}
	for _, line := range slices.Compact(append(lines, out.Tally())) {
		if line != "" {
			note += "\n> " + line
		}
	}
	if paths := pathsIn(out.Text, note); len(paths) > 0 {
		note += "\nPaths: " + strings.Join(paths, ", ")
	}
	if 3*Tokens(note) > 2*Tokens(result.Text) {
		return "", false
	}
	return defused(note), true
}

// graveLines returns the first n error lines of a text, the last in place of
// the n-th.
func graveLines(text string, n int) []string {
	found, _ := tooluse.Troubles(text)
	var lines []string
	for _, f := range found {
		if f.Severity == tooluse.Grave {
			lines = append(lines[:min(len(lines), n-1)], f.Line)
		}
	}
	return lines
}

// pathsIn returns the first paths that start lines of a text, as they do in
// listings and search results, but for those already in known.
func pathsIn(text, known string) []string {
	var paths []string
	for line := range strings.Lines(plain.Head(text, 16<<10)) {
		path := strings.TrimSpace(line)
		if i := strings.IndexAny(path, ": \t("); i >= 0 {
			path = path[:i]
		}
		if isPath(path) && !strings.Contains(known, path) && !slices.Contains(paths, path) {
			if paths = append(paths, path); len(paths) == maskedPaths {
				break
			}
		}
	}
	return paths
}

func isPath(s string) bool {
	slash := strings.LastIndexByte(s, '/')
	return slash >= 0 && len(s) <= 200 && strings.Contains(s[slash:], ".") && !strings.ContainsAny(s, "\"'`<>*{}=,;") && plain.Printable(s) == s
}

// MaskCall returns an old call's arguments with the bulky ones shortened. A
// JSON object stays one, with its keys and short values. ok is false if there
// is too little to gain.
func MaskCall(call memory.Event) (arguments string, ok bool) {
	if len(call.Text) < minMasked {
		return "", false
	}
	m := masker{id: cite(call.Hash())}
	if strings.HasPrefix(strings.TrimSpace(call.Text), "{") && json.Valid([]byte(call.Text)) {
		m.value(gjson.Parse(call.Text), "", 0)
		arguments = m.String()
	} else {
		arguments = m.shortened(call.Text, true)
	}
	if 3*Tokens(arguments) > 2*Tokens(call.Text) {
		return "", false
	}
	return arguments, true
}

// A masker writes JSON without its long strings.
type masker struct {
	bytes.Buffer
	id string
}

func (m *masker) value(v gjson.Result, key string, depth int) {
	switch {
	case len(v.Raw) <= maxValue:
		m.WriteString(v.Raw)
	case v.Type == gjson.String:
		m.quote(m.shortened(v.Str, plain.Words(" command cmd prompt message query description ").Has(key)))
	case v.Type != gjson.JSON:
		m.WriteString(v.Raw)
	case depth == maxDepth:
		m.quote(m.shortened(v.Raw, false))
	default:
		m.members(v, key, depth)
	}
}

func (m *masker) members(v gjson.Result, key string, depth int) {
	brackets, n := "[]", 0
	if v.IsObject() {
		brackets = "{}"
	}
	m.WriteByte(brackets[0])
	v.ForEach(func(name, member gjson.Result) bool {
		if n++; n > 1 {
			m.WriteByte(',')
		}
		if v.IsObject() {
			key = name.Str
			m.WriteString(name.Raw + ":")
		} else if n > maxElements {
			m.quote("[Lore removed the other elements from the history; recall " + m.id + " returns them]")
			return false
		}
		m.value(member, key, depth+1)
		return true
	})
	m.WriteByte(brackets[1])
}

func (m *masker) quote(s string) {
	enc := json.NewEncoder(m)
	enc.SetEscapeHTML(false)
	_ = enc.Encode(s) // a string always encodes
	m.Truncate(m.Len() - len("\n"))
}

// shortened returns a note in place of a text. Only a command or a request is
// quoted: a model that saw file contents cut short would write them so.
func (m *masker) shortened(text string, quoted bool) string {
	about := ""
	if paths := tooluse.Patched(text); paths != nil {
		about = " It patched " + plain.Excerpt(strings.Join(paths, ", "), 2*tooluse.MaxPath) + "."
	} else if quoted {
		about = " It began: " + plain.Excerpt(text, 160)
	}
	return defused(fmt.Sprintf("[Lore removed %d bytes from the history after this call ran with them in full; never write such a note yourself. recall %s returns them.%s]",
		len(text), m.id, about))
}
