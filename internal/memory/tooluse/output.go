package tooluse

import (
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/plain"
)

// Bounds on what is read of an output.
const (
	MaxLine     = 360     // bytes kept of one line of output
	MaxTroubles = 100     // distinct error lines kept of one output
	MaxEnd      = 2 << 10 // bytes read for how an output ends
)

// An Output is a tool's result without what its client wrapped it in.
type Output struct {
	Text   string
	Failed bool
}

// ParseOutput reads a tool result.
func ParseOutput(e *memory.Event) Output {
	o := Output{Text: strings.TrimSpace(e.Text), Failed: e.Failed}
	if strings.HasSuffix(o.Text, "</system-reminder>") {
		o.Text, _, _ = strings.Cut(o.Text, "<system-reminder>")
	}
	if header, _, ok := strings.Cut(plain.Head(o.Text, 300), "Output:"); ok && strings.Contains(header, "Wall time") {
		o.Text = strings.TrimSpace(o.Text[len(header)+len("Output:"):])
		for line := range strings.Lines(header) {
			o.status(line)
		}
	}
	if strings.HasPrefix(o.Text, "{") && plain.ContainsAny(o.Text, `"exit_code"`, `"chunk_id"`) {
		o.unwrap()
	}
	if first, rest, _ := strings.Cut(o.Text, "\n"); o.status(first) {
		o.Text = rest
	}
	if i := strings.LastIndexByte(o.Text, '\n'); o.status(o.Text[i+1:]) {
		o.Text = o.Text[:i+1]
	}
	o.Text = strings.TrimSpace(strings.TrimSuffix(strings.TrimPrefix(o.Text, "<tool_use_error>"), "</tool_use_error>"))
	if o.Text == "(no output)" {
		o.Text = ""
	}
	return o
}

// status takes note of a line that says how a command ended, if it is one.
func (o *Output) status(line string) bool {
	if len(line) > 40 || !plain.StartsWithAny(line, "Exit code", "Command exited with code", "Process exited with code", "Script failed") {
		return false
	}
	o.Failed = o.Failed || !strings.HasSuffix(strings.TrimSpace(line), " 0")
	return true
}

// unwrap replaces JSON records of commands with what the commands printed.
func (o *Output) unwrap() {
	var texts []string
	gjson.ForEachLine(o.Text, func(record gjson.Result) bool {
		if text := record.Get("output"); text.Exists() {
			texts = append(texts, text.String())
			o.Failed = o.Failed || record.Get("exit_code").Int() != 0 || record.Get("metadata.exit_code").Int() != 0
		}
		return true
	})
	if texts != nil {
		o.Text = strings.TrimSpace(strings.Join(texts, "\n"))
	}
}

// LastLines returns up to n lines that hold words from the end of the output.
func (o Output) LastLines(n int) []string {
	var lines []string
	for line := range strings.Lines(plain.Tail(o.Text, MaxEnd)) {
		if line = plain.Excerpt(line, MaxLine); strings.Trim(line, "{}[]()=-─━,; ") != "" {
			lines = append(lines, line)
		}
	}
	return lines[max(len(lines)-n, 0):]
}

// Tally returns the line in which a test runner counts its results, or "".
func (o Output) Tally() string {
	var counts []string
	for _, line := range o.LastLines(14) {
		lower := strings.ToLower(line)
		counted := strings.ContainsAny(line, "0123456789") &&
			plain.ContainsAny(lower, " passed", " passing", " failed", " failing", " failure", "# pass", "# fail", "ℹ pass", "ℹ fail", " tests in ")
		if len(line) < 160 && (counted || plain.StartsWithAny(line, "ok ", "ok\t", "Found ")) {
			counts = append(counts, strings.Trim(line, "= "))
		}
	}
	return strings.Join(counts[max(len(counts)-2, 0):], "; ")
}

// A Commit is one that git reports having made.
type Commit struct{ Branch, ID, Subject string }

var commitLine = regexp.MustCompile(`^\[(detached HEAD|\S+)(?: \(root-commit\))? ([0-9a-f]{7,40})\] (.*)`)

// Commits reads both ends of the output, as hooks print before git does.
func (o Output) Commits() []Commit {
	const reach = 16 << 10
	text := o.Text
	if len(text) > 2*reach {
		text = plain.Head(text, reach) + "\n" + plain.Tail(text, reach)
	}
	var all []Commit
	for line := range strings.Lines(text) {
		if line[0] != '[' {
			continue
		}
		if m := commitLine.FindStringSubmatch(plain.Excerpt(line, 160)); m != nil {
			all = append(all, Commit{m[1], m[2], m[3]})
		}
	}
	return all
}
