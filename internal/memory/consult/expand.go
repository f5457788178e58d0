package consult

import (
	_ "embed"
	"slices"
	"strings"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/redact"
)

//go:embed expand.txt
var expandInstructions string

// ExpandPrompt asks for other ways to put a query.
func ExpandPrompt(query string) (system, user string) {
	return expandInstructions, encode(map[string]string{"query": memory.Clip(redact.Text(query), 2*MaxStatement)})
}

// Expansions reads the answer to an ExpandPrompt. They are only ever searched for.
func Expansions(answer, query string) (queries []string) {
	const most, longest = 3, 200
	var a struct{ Queries []string }
	if !decode(answer, &a) {
		return nil
	}
	for _, q := range a.Queries {
		if q = memory.OneLine(q); q != "" && len(q) <= longest && len(queries) < most && !strings.EqualFold(q, query) && !slices.Contains(queries, q) {
			queries = append(queries, q)
		}
	}
	return queries
}
