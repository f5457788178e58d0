package recall

import "testing"

func TestAnAnalyzerGivesTheSameTermsAgain(t *testing.T) {
	var a Analyzer
	for range 2 {
		for text, want := range map[string]string{
			"":                           "",
			"Running tests_2 [@x`]":      "run test 2 x",
			"parseHTTPHeader, then URLs": "pars http header then url parsehttphead",
			"Café東京都ok 京":                "cafe 東京 京都 ok 京 東 京 都",
		} {
			if got := a.Index(text); got != want {
				t.Errorf("%q has the terms %q, want %q", text, got, want)
			}
		}
	}
}
