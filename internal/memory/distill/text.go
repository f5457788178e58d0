package distill

import (
	"strings"

	"github.com/lore/lore/internal/memory/plain"
)

// indented returns s with every line but the first moved off the margin.
func indented(s string) string {
	var lines []string
	for line := range strings.Lines(s) {
		if line = plain.Printable(line); line != "" {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "\n  ")
}

// defused returns s with no tag that Lore or a client frames text with. The
// weight is unchanged, so it can be the last step of rendering.
func defused(s string) string {
	var b []byte
	for i := range len(s) {
		if s[i] != '<' {
			continue
		}
		name := strings.ToLower(plain.Head(strings.TrimLeft(s[i+1:], "/ \t\n"), 16))
		if plain.StartsWithAny(name, "lore-", "lore>", "lore ", "system-reminder") {
			if b == nil {
				b = []byte(s)
			}
			b[i] = '['
		}
	}
	if b == nil {
		return s
	}
	return string(b)
}
