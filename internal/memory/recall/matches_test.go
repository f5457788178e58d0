package recall_test

import (
	"strings"
	"testing"

	"github.com/lore/lore/internal/memory/recall"
)

func TestMatchesGoByTheTermsOfTheIndex(t *testing.T) {
	for query, want := range map[string]string{
		"the retry":    "the [Retries] of the day",
		"header":       "call parseHTTP[Header](x)",
		"parse_header": "[parse]HTTP[Header] or [parse] it",
		"cafe":         "un [Café], \xff",
		"数据库":          "这个[数据库]很大",
		"nothing":      "",
	} {
		var got strings.Builder
		for piece, matches := range recall.Parse(query).Matches(strings.NewReplacer("[", "", "]", "").Replace(want)) {
			if matches {
				piece = "[" + piece + "]"
			}
			got.WriteString(piece)
		}
		if got.String() != want {
			t.Errorf("%s: %q, want %q", query, &got, want)
		}
	}
}
