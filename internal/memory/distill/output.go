package distill

import (
	"strings"

	"github.com/tidwall/gjson"

	"github.com/lore/lore/internal/memory"
)

const (
	maxLine   = 360     // bytes kept of one line of output
	maxFaults = 100     // distinct error lines kept of one output
	maxEnd    = 2 << 10 // bytes read for how an output ends
)

// An output is a tool's result without what its client wrapped it in.
type output struct {
	text   string
	failed bool
}

func parseOutput(e *memory.Event) output {
	o := output{text: strings.TrimSpace(e.Text), failed: e.Failed}
	if strings.HasSuffix(o.text, "</system-reminder>") {
		o.text, _, _ = strings.Cut(o.text, "<system-reminder>")
	}
	if header, _, ok := strings.Cut(head(o.text, 300), "Output:"); ok && strings.Contains(header, "Wall time") {
		o.text = strings.TrimSpace(o.text[len(header)+len("Output:"):])
		for line := range strings.Lines(header) {
			o.status(line)
		}
	}
	if strings.HasPrefix(o.text, "{") && containsAny(o.text, `"exit_code"`, `"chunk_id"`) {
		o.unwrap()
	}
	if first, rest, _ := strings.Cut(o.text, "\n"); o.status(first) {
		o.text = rest
	}
	if i := strings.LastIndexByte(o.text, '\n'); o.status(o.text[i+1:]) {
		o.text = o.text[:i+1]
	}
	o.text = strings.TrimSpace(strings.TrimSuffix(strings.TrimPrefix(o.text, "<tool_use_error>"), "</tool_use_error>"))
	if o.text == "(no output)" {
		o.text = ""
	}
	return o
}

// status takes note of a line that says how a command ended, if it is one.
func (o *output) status(line string) bool {
	if len(line) > 40 || !startsWithAny(line, "Exit code", "Command exited with code", "Process exited with code", "Script failed") {
		return false
	}
	o.failed = o.failed || !strings.HasSuffix(strings.TrimSpace(line), " 0")
	return true
}

// unwrap replaces JSON records of commands with what the commands printed.
func (o *output) unwrap() {
	var texts []string
	gjson.ForEachLine(o.text, func(record gjson.Result) bool {
		if text := record.Get("output"); text.Exists() {
			texts = append(texts, text.String())
			o.failed = o.failed || record.Get("exit_code").Int() != 0 || record.Get("metadata.exit_code").Int() != 0
		}
		return true
	})
	if texts != nil {
		o.text = strings.TrimSpace(strings.Join(texts, "\n"))
	}
}

// lastLines returns up to n lines that hold words from the end of the output.
func (o output) lastLines(n int) []string {
	var lines []string
	for line := range strings.Lines(tail(o.text, maxEnd)) {
		if line = excerpt(line, maxLine); strings.Trim(line, "{}[]()=-─━,; ") != "" {
			lines = append(lines, line)
		}
	}
	return lines[max(len(lines)-n, 0):]
}

// tally returns the line in which a test runner counts its results, or "".
func (o output) tally() string {
	var counts []string
	for _, line := range o.lastLines(14) {
		lower := strings.ToLower(line)
		counted := strings.ContainsAny(line, "0123456789") &&
			containsAny(lower, " passed", " passing", " failed", " failing", " failure", "# pass", "# fail", "ℹ pass", "ℹ fail", " tests in ")
		if len(line) < 160 && (counted || startsWithAny(line, "ok ", "ok\t", "Found ")) {
			counts = append(counts, strings.Trim(line, "= "))
		}
	}
	return strings.Join(counts[max(len(counts)-2, 0):], "; ")
}

// A commit is one that git reports having made.
type commit struct{ branch, id, subject string }

var commitLine = lazy(`^\[(detached HEAD|\S+)(?: \(root-commit\))? ([0-9a-f]{7,40})\] (.*)`)

// commits reads both ends of the output, as hooks print before git does.
func (o output) commits() []commit {
	const reach = 16 << 10
	text := o.text
	if len(text) > 2*reach {
		text = head(text, reach) + "\n" + tail(text, reach)
	}
	var all []commit
	for line := range strings.Lines(text) {
		if line[0] != '[' {
			continue
		}
		if m := commitLine().FindStringSubmatch(excerpt(line, 160)); m != nil {
			all = append(all, commit{m[1], m[2], m[3]})
		}
	}
	return all
}
