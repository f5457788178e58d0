package catalog

import (
	"regexp"
	"strings"
)

// decorations are what clients and resellers add to a folded name, outermost first. Only OpenRouter's
// own variants count: after any other colon comes a size, as in Ollama's "qwen3-coder:30b".
var decorations = []*regexp.Regexp{
	regexp.MustCompile(`\[1m\]$`),
	regexp.MustCompile(`(:(free|nitro|floor|online|exacto|thinking|extended|beta))+$`),
	regexp.MustCompile(`^[^/]*/`), // a vendor, or a segment of an ARN or a resource path
	regexp.MustCompile(`^((global|us|us-gov|eu|apac|au|jp|ca)-)?(anthropic|openai)-`), // Bedrock's region and vendor
	regexp.MustCompile(`-v?\d:\d$|@\w+$`),                                             // Bedrock's or Vertex's version
	regexp.MustCompile(`-v1$`),
	regexp.MustCompile(`-(latest|20\d{6}|20\d\d-\d\d-\d\d)$`),
}

// maxName bounds the work that a client's model name can cause.
const maxName = 512

// spellings returns a name folded, and then with one decoration less each time.
func spellings(name string) []string {
	name = fold(name)
	names := []string{name}
	if len(name) > maxName {
		return names
	}
	for _, d := range decorations {
		for at := d.FindStringIndex(name); at != nil; at = d.FindStringIndex(name) {
			name = name[:at[0]] + name[at[1]:]
			names = append(names, name)
		}
	}
	return names
}

// fold removes the differences that never tell two models apart.
func fold(name string) string {
	return strings.ReplaceAll(strings.ToLower(strings.TrimSpace(name)), ".", "-")
}
