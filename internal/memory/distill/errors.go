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
		if seen[line] {
			continue
		}
		f := finding{line, severityOf(line)}
		if f.severity == harmless {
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

// suspect is a quick test that passes every line which severityOf cares about:
// it looks for three letters of each word there, a position or a cross.
func suspect(line string) bool {
	for i := 0; i+3 <= len(line); i++ {
		switch string([]byte{line[i] | ' ', line[i+1] | ' ', line[i+2] | ' '}) {
		case "err", "fai", "fat", "fau", "xce", "pan", "war", "ceb", "fou", "suc", "den", "efe":
			return true
		}
		if isDigit(line[i]) && line[i+1] == ':' && line[i+2] == ' ' {
			return true
		}
	}
	return startsWithAny(strings.TrimSpace(line), "E  ", "not ok ", "✗", "✖", "✘", "✕", "× ")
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
		endsWithAny(line, ";", "{", ",") && !strings.Contains(line, ": error") && !strings.Contains(head(line, 24), "Error: ") ||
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
