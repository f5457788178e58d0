package curate

import (
	"cmp"
	_ "embed"
	"strings"
	"sync"
)

//go:embed respellings.txt
var respellingsFile string

var respellings = sync.OnceValue(func() map[string]string {
	all := map[string]string{}
	for line := range strings.Lines(respellingsFile) {
		spelling, variants, _ := strings.Cut(line, " | ")
		for variant := range strings.FieldsSeq(variants) {
			all[variant] = spelling
		}
	}
	return all
})

// respelled returns a text with the words that patterns look for in their usual
// spelling. It is for reading only: a rule is stored as it was typed.
func respelled(text string) string {
	words := strings.Split(text, " ")
	for i, word := range words {
		word = strings.ToLower(word)
		if spelling, ok := respellings()[word]; ok {
			words[i] = spelling
		} else if i == 0 {
			words[i] = cmp.Or(respellings()["^"+word], words[i])
		}
	}
	return strings.Join(words, " ")
}
