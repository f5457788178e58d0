package tooluse

import (
	"strings"

	"github.com/lore/lore/internal/memory/plain"
)

// A Severity is how much a line of output says about a failure.
type Severity uint8

// The severities.
const (
	Harmless Severity = iota
	Noise             // it comes with a failure, or warns of one
	Grave
)

// A Trouble is a line that is not harmless.
type Trouble struct {
	Line     string
	Severity Severity
}

// Troubles returns the distinct lines of a text that report trouble, in order,
// and whether any is grave. Of very many it keeps the first ones and the last.
func Troubles(text string) (found []Trouble, failed bool) {
	seen := map[string]bool{}
	var count [Grave + 1]int
	var last Trouble
	for line := range strings.Lines(text) {
		if len(line) < len("FAIL") || !suspect(plain.Head(line, MaxLine)) {
			continue
		}
		line = plain.Excerpt(line, MaxLine)
		if seen[line] {
			continue
		}
		f := Trouble{line, SeverityOf(line)}
		if f.Severity == Harmless {
			continue
		}
		if count[f.Severity]++; count[f.Severity] <= MaxTroubles {
			seen[line] = true
			found = append(found, f)
		} else if f.Severity == Grave {
			last = f
		}
	}
	if last.Severity == Grave {
		found = append(found, last)
	}
	return found, count[Grave] > 0
}

// suspect is a quick test that passes every line which SeverityOf cares about:
// it looks for three letters of each word there, a position or a cross.
func suspect(line string) bool {
	for i := 0; i+3 <= len(line); i++ {
		switch string([]byte{line[i] | ' ', line[i+1] | ' ', line[i+2] | ' '}) {
		case "err", "fai", "fat", "fau", "xce", "pan", "war", "ceb", "fou", "suc", "den", "efe":
			return true
		}
		if plain.IsDigit(line[i]) && line[i+1] == ':' && line[i+2] == ' ' {
			return true
		}
	}
	return plain.StartsWithAny(strings.TrimSpace(line), "E  ", "not ok ", "✗", "✖", "✘", "✕", "× ")
}

// SeverityOf judges one line of output.
func SeverityOf(line string) Severity {
	lower := strings.ToLower(line)
	switch {
	case line == "", IsSource(line), plain.StartsWithAny(line, "✓", "✔", "ok ", "PASS", "--- PASS", "=== RUN"):
		return Harmless
	case plain.StartsWithAny(lower, "npm err", "make: ***", "make[", "traceback ", "warning", "npm warn"), strings.Contains(lower, " warning:"), line == "FAIL":
		return Noise
	case plain.StartsWithAny(line, "FAIL", "--- FAIL", "E  ", "not ok ", "✗", "✖", "✘", "✕", "× "),
		plain.StartsWithAny(lower, "error ", "fatal", "panic:", "failed to "),
		plain.ContainsAny(line, "ERROR", "FATAL", " FAILED", "Exception: ", "Error ["),
		plain.ContainsAny(lower, "error: ", "error[", ": error ", " - error ", "  error  ", "panicked at", "segmentation fault", "undefined reference",
			"command not found", "no such file or directory", "permission denied"),
		isDiagnostic(line):
		return Grave
	case plain.ContainsAny(lower, " failed", " error") && !plain.ContainsAny(lower, " 0 failed", " 0 error", "no error"):
		return Noise
	}
	return Harmless
}

// IsSource reports whether a line is code, which mentions errors without having any.
func IsSource(line string) bool {
	afterNumber := strings.TrimLeft(line, "0123456789")
	return plain.StartsWithAny(line, "//", "/*", "* ", "+", "at ", "throw ", "raise ", "return ", "except ", "> ") ||
		plain.EndsWithAny(line, ";", "{", ",") && !strings.Contains(line, ": error") && !strings.Contains(plain.Head(line, 24), "Error: ") ||
		afterNumber != line && plain.StartsWithAny(afterNumber, "→", "\t", " │", " |", ":\t", ": ", "-\t")
}

// isDiagnostic reports whether a line starts as "file.ext:line:column: " does,
// or as the line of a failing Go test.
func isDiagnostic(line string) bool {
	place, _, ok := strings.Cut(line, ": ")
	file, position, _ := strings.Cut(place, ":")
	return ok && position != "" && strings.Trim(position, "0123456789:") == "" &&
		strings.Contains(file, ".") && !strings.Contains(file, " ") &&
		(strings.Contains(position, ":") || strings.HasSuffix(file, "_test.go"))
}
