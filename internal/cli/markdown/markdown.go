// Package markdown renders Markdown for a terminal while it is being written. Renderers
// that need the whole text would show a slow model's answer only at its end.
//
// Text is held back only until its meaning is clear: the start of a line for a few
// characters, and a span until it closes. What is not markup stays as it is.
package markdown

import (
	"io"
	"regexp"
	"strings"
	"sync"
)

const (
	reset, bold, faint, italic = "\x1b[0m", "\x1b[1m", "\x1b[2m", "\x1b[3m"
	code                       = "\x1b[36m"
	// maxSpan is how long a span may get before its opening is taken for text.
	maxSpan = 160
)

var patterns = sync.OnceValue(func() (p struct{ undecided, fence, heading, bullet, rule *regexp.Regexp }) {
	p.undecided = regexp.MustCompile("^[ \t]*(#{1,6}|[-*_+>]*|`{1,2}|~{1,2}|(```|~~~).*)$")
	p.fence = regexp.MustCompile("^[ \t]*(```+|~~~+)([^`]*)$")
	p.heading = regexp.MustCompile(`^#{1,6} +`)
	p.bullet = regexp.MustCompile(`^([ \t]*)[-*+] `)
	p.rule = regexp.MustCompile(`^(-{3,}|\*{3,}|_{3,})\n$`)
	return p
})

// A Writer renders what is written to it, in pieces of any size, as if it had come whole.
type Writer struct {
	out     io.Writer
	held    string
	begun   bool   // the line's start has been rendered
	style   string // of the whole line
	fence   string // that opened the code block, if in one
	inWord  bool   // the last character cannot come before an opening * or _
	pending strings.Builder
}

// NewWriter returns a Writer to a terminal.
func NewWriter(out io.Writer) *Writer { return &Writer{out: out} }

func (w *Writer) Write(p []byte) (int, error) {
	w.held += string(p)
	for more := true; more && w.held != ""; {
		more = w.step()
	}
	_, err := io.WriteString(w.out, w.pending.String())
	w.pending.Reset()
	return len(p), err
}

// Close renders what is held back, and ends the last line.
func (w *Writer) Close() (err error) {
	if w.begun || w.held != "" {
		_, err = w.Write([]byte("\n"))
	}
	return err
}

// emit renders the next n bytes as text.
func (w *Writer) emit(n int, text string) {
	w.held = w.held[n:]
	w.pending.WriteString(text)
}

// step renders something, or reports that it needs more text.
func (w *Writer) step() bool {
	line, _, whole := strings.Cut(w.held, "\n")
	switch {
	case !w.begun:
		return w.begin(line, whole)
	case line == "" && w.style != "":
		w.emit(0, reset)
		w.style = ""
	case line == "":
		w.emit(1, "\n")
		w.begun = false
	case w.fence != "":
		w.emit(len(line), line)
	default:
		return w.inline(line, whole)
	}
	return true
}

func (w *Writer) begin(line string, whole bool) bool {
	p := patterns()
	if !whole && p.undecided.MatchString(line) {
		return false
	}
	w.begun, w.inWord = true, false
	switch fence := p.fence.FindStringSubmatch(line); {
	case fence != nil && w.fence == "":
		w.fence = fence[1]
		w.emit(len(line), faint+line+reset)
	case fence != nil && strings.HasPrefix(fence[1], w.fence) && strings.TrimSpace(fence[2]) == "":
		w.fence = ""
		w.emit(len(line), faint+line+reset)
	case w.fence != "":
		w.style = code
	case whole && p.rule.MatchString(line+"\n"):
		w.emit(len(line), faint+strings.Repeat("─", 40)+reset)
	case p.heading.MatchString(line):
		w.style = bold
		w.emit(strings.IndexByte(line, ' ')+1, "")
	case p.bullet.MatchString(line):
		indent := p.bullet.FindStringSubmatch(line)[1]
		w.emit(len(indent)+2, indent+"• ")
	case strings.HasPrefix(line, "> "):
		w.emit(2, faint+"│ "+reset)
	}
	w.emit(0, w.style)
	return true
}

func (w *Writer) inline(line string, whole bool) bool {
	if at := strings.IndexAny(line+"`", "`*_"); at > 0 {
		w.inWord = !strings.ContainsAny(line[at-1:at], " \t([\"'")
		w.emit(at, line[:at])
		return true
	}
	rest := strings.TrimLeft(line, line[:1])
	mark := line[:len(line)-len(rest)]
	style := map[string]string{"`": code, "``": code, "*": italic, "_": italic, "**": bold, "***": bold + italic}[mark]
	if rest == "" && !whole {
		return false
	}
	if style == code || style != "" && !w.inWord && rest != "" && rest[0] != ' ' {
		inside, after, closed := strings.Cut(rest, mark)
		switch {
		case len(inside) > maxSpan+len(mark):
		case !whole && (!closed || after == "" && style != code):
			return false
		case closed && len(inside) <= maxSpan && (style == code || closes(inside, after)):
			if w.inWord = true; style != code {
				inside = strings.ReplaceAll(inside, "`", "")
			}
			w.emit(len(line)-len(after), style+inside+reset+w.style)
			return true
		}
	}
	w.inWord = true
	w.emit(len(mark), mark)
	return true
}

// closes reports whether a mark between two texts ends an emphasis, unlike the second
// in "*.go and *.md" or "_private_name".
func closes(inside, after string) bool {
	return !strings.HasSuffix(inside, " ") && (after == "" || strings.ContainsAny(after[:1], " \t.,:;!?)]\"'-") || after[0] >= 0x80)
}
