package config

import (
	"fmt"
	"strings"
	"unicode"
)

// A Problem is something wrong in a settings file.
type Problem struct {
	File    string `json:"file"`
	Line    int    `json:"line"` // 0 if it concerns the whole file
	Message string `json:"message"`
	// Warning is set where a key was ignored. Otherwise a value or the file
	// could not be read, and the last good values are in force.
	Warning bool `json:"warning"`
}

// String returns the problem as "file:line: message".
func (p Problem) String() string {
	where := p.File
	if p.Line > 0 {
		where = fmt.Sprintf("%s:%d", p.File, p.Line)
	}
	if p.Warning {
		return where + ": warning: " + p.Message
	}
	return where + ": " + p.Message
}

// excerpt makes a file's text safe to print: at most n characters, on one line,
// with none that a terminal would obey.
func excerpt(s string, n int) string {
	if runes := []rune(s); len(runes) > n {
		s = string(runes[:n]) + "…"
	}
	return strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return ' '
		}
		return r
	}, s)
}

// unknownKey explains a name that is not a field of parent, which is at path.
func unknownKey(parent *key, path, name string) string {
	name = excerpt(name, 40)
	message := fmt.Sprintf("unknown setting %q", join(path, name))
	if meant := nearest(parent, path, name); meant != "" {
		message += fmt.Sprintf("; did you mean %q?", meant)
	}
	return message
}

// nearest returns the path of the key below parent whose name is closest to
// name, or "" if none is close. Of equals, the least nested wins.
func nearest(parent *key, path, name string) string {
	type candidate struct {
		*key
		path string
	}
	best, least := "", len(name)/3+1
	for queue := []candidate{{parent, path}}; len(queue) > 0; queue = queue[1:] {
		for _, f := range queue[0].fields {
			c := candidate{f, join(queue[0].path, f.name)}
			if d := distance(fold(name), fold(f.name)); d < least {
				best, least = c.path, d
			}
			queue = append(queue, c)
		}
	}
	return best
}

// distance counts the insertions, deletions, changes and swaps that turn a into b.
func distance(a, b string) int {
	d := make([][]int, len(a)+1)
	for i := range d {
		d[i] = make([]int, len(b)+1)
		for j := range d[i] {
			switch {
			case i == 0 || j == 0:
				d[i][j] = i + j
			case a[i-1] == b[j-1]:
				d[i][j] = d[i-1][j-1]
			case i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1]:
				d[i][j] = 1 + min(d[i-1][j], d[i][j-1], d[i-2][j-2])
			default:
				d[i][j] = 1 + min(d[i-1][j], d[i][j-1], d[i-1][j-1])
			}
		}
	}
	return d[len(a)][len(b)]
}
