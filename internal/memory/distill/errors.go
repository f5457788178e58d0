package distill

import "strings"

// A severity is how much a line of output says about a failure.
type severity uint8

const (
	harmless severity = iota
	noise             // it comes with a failure, or warns of one
	grave
)

// A finding is a line that is not harmless.
type finding struct {
	line     string
	severity severity
}

// findings returns the distinct lines of a text that report trouble, in order,
// and whether any is grave. Of very many it keeps the first ones and the last.
func findings(text string) (found []finding, failed bool) {
	seen := map[string]bool{}
	var count [grave + 1]int
	var last finding
	for line := range strings.Lines(text) {
		if len(line) < len("FAIL") || !suspect(head(line, maxLine)) {
			continue
		}
		line = excerpt(line, maxLine)
		f := finding{line, severityOf(line)}
		if f.severity == harmless || seen[line] {
			continue
		}
		if count[f.severity]++; count[f.severity] <= maxFaults {
			seen[line] = true
			found = append(found, f)
		} else if f.severity == grave {
			last = f
		}
	}
	if last.severity == grave {
		found = append(found, last)
	}
	return found, count[grave] > 0
}

// suspect is a quick test that passes every line which severityOf cares about.
func suspect(line string) bool {
	for i := 0; i+3 < len(line); i++ {
		switch c := line[i]; {
		case c == ':' && (line[i+1] == ' ' || isDigit(line[i+1])), c == 0xC3, c == 0xE2 && line[i+1] == 0x9C:
			return true
		case c|' ' == 'e' && line[i+1]|' ' == 'r' && line[i+2]|' ' == 'r':
			return true
		case c|' ' == 'f' && line[i+1]|' ' == 'a' && (line[i+2]|' ' == 'i' || line[i+2]|' ' == 'u' || line[i+2]|' ' == 't'):
			return true
		}
	}
	return startsWithAny(line, "E  ", "not ok ")
}

func severityOf(line string) severity {
	lower := strings.ToLower(line)
	switch {
	case line == "", isSource(line), startsWithAny(line, "✓", "✔", "ok ", "PASS", "--- PASS", "=== RUN"):
		return harmless
	case startsWithAny(lower, "npm err", "make: ***", "make[", "traceback ", "warning", "npm warn"), strings.Contains(lower, " warning:"), line == "FAIL":
		return noise
	case startsWithAny(line, "FAIL", "--- FAIL", "E  ", "not ok ", "✗", "✖", "✘", "✕", "× "),
		startsWithAny(lower, "error ", "fatal", "panic:", "failed to "),
		containsAny(line, "ERROR", "FATAL", " FAILED", "Exception: ", "Error ["),
		containsAny(lower, "error: ", "error[", ": error ", " - error ", "  error  ", "panicked at", "segmentation fault", "undefined reference",
			"command not found", "no such file or directory", "permission denied"),
		isDiagnostic(line):
		return grave
	case containsAny(lower, " failed", " error") && !containsAny(lower, " 0 failed", " 0 error", "no error"):
		return noise
	}
	return harmless
}

// isSource reports whether a line is code, which mentions errors without having any.
func isSource(line string) bool {
	afterNumber := strings.TrimLeft(line, "0123456789")
	return startsWithAny(line, "//", "/*", "* ", "+", "at ", "throw ", "raise ", "return ", "except ", "> ") ||
		endsWithAny(line, ");", ") {", "},", `",`) && !strings.Contains(line, ": error") && !strings.Contains(head(line, 24), "Error: ") ||
		afterNumber != line && startsWithAny(afterNumber, "→", "\t", " │", " |", ":\t", ": ", "-\t")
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
