package llama

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

const (
	logSize   = 64 << 10
	maxQuoted = 4 // lines
	maxLine   = 300
)

// A tail keeps the end of an engine's output. That stays in memory, since at higher
// verbosity it holds prompts.
type tail struct {
	mu   sync.Mutex
	text []byte
}

func (t *tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.text = append(t.text, p...); len(t.text) > 2*logSize {
		t.text = slices.Clone(t.text[len(t.text)-logSize:])
	}
	return len(p), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return string(t.text)
}

// mark forgets what has been written, so that an old complaint is not taken for the
// cause of a later crash.
func (t *tail) mark() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = t.text[:0]
}

var logPatterns = sync.OnceValues(func() (prefix, trouble *regexp.Regexp) {
	return regexp.MustCompile(`^[\d.]+ [A-Z] `),
		regexp.MustCompile(`^[\d.]+ E |^(?:[\d.]+ W |[^\d]).*(?i:error|fail|assert|unable to|not loaded|not found|out of memory|what\(\))|^(?i:error)`)
})

// quote returns the first lines of an output that tell of trouble, after a colon, or
// "". The first is the cause, and those after it are its callers giving up.
func quote(output string) string {
	prefix, trouble := logPatterns()
	var lines []string
	for line := range strings.Lines(output) {
		if trouble.MatchString(line) && len(lines) < maxQuoted {
			line = strings.Join(strings.Fields(prefix.ReplaceAllString(line, "")), " ")
			if line = strings.ToValidUTF8(line[:min(len(line), maxLine)], ""); !slices.Contains(lines, line) {
				lines = append(lines, line)
			}
		}
	}
	if lines == nil {
		return ""
	}
	return ": " + strings.Join(lines, "; ")
}
