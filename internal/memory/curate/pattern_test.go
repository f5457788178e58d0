package curate

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestCluesMissNoMatch(t *testing.T) {
	patterns := []pattern{quoted, sentenceEnd, abbreviation, clauseEnd, reason, factual, order, prediction, standing, filler, temporary, cjkRule, bareValue}
	for _, c := range categories {
		patterns = append(patterns, c.pattern)
	}
	rapid.Check(t, func(t *rapid.T) {
		p := rapid.SampledFrom(patterns).Draw(t, "pattern")
		a := rapid.SampledFrom(p().alternatives).Draw(t, "alternative")
		text := rapid.StringMatching(a.re().String()).Draw(t, "text")
		if !a.clues.in(text) {
			t.Fatalf("%q matches %s, but lacks one of %q", text, a.re(), a.clues)
		}
		if got, want := p.index(text), p().whole().FindStringIndex(text); !slices.Equal(got, want) {
			t.Fatalf("the first match in %q is %v, want %v", text, got, want)
		}
	})
}
