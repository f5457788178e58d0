package curate

import "strings"

// OwnWords returns what a person typed in a message, without what they pasted or quoted.
func OwnWords(text string) string {
	var lines []string
	for _, p := range ownPassages(text) {
		lines = append(lines, p.text+p.body)
	}
	return strings.Join(lines, "\n")
}
