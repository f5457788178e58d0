package curate

import (
	"testing"

	"pgregory.net/rapid"
)

func TestOpeningsMissNoMatch(t *testing.T) {
	patterns := []pattern{quoted, sentenceEnd, abbreviation, clauseEnd, reason, factual, order, prediction, standing, filler, temporary, cjkRule, bareValue}
	for _, c := range categories {
		patterns = append(patterns, c.pattern)
	}
	rapid.Check(t, func(t *rapid.T) {
		m := rapid.SampledFrom(patterns).Draw(t, "pattern")()
		if text := rapid.StringMatching(m.String()).Draw(t, "text"); !m.mayMatch(text) {
			t.Fatalf("%q matches %s, but holds none of %q", text, m, m.openings)
		}
	})
}
