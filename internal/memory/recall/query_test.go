package recall_test

import (
	"fmt"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/lore/lore/internal/memory/recall"
)

func TestTheDatesOfAQuestion(t *testing.T) {
	wednesday := time.Date(2025, 3, 12, 15, 0, 0, 0, time.UTC)
	for question, want := range map[string]string{
		"what broke on 2024-02-29":     "2024-02-29 2024-03-01",
		"the 3rd of March, 2023":       "2023-03-03 2023-03-04",
		"On Sept. 9 2021":              "2021-09-09 2021-09-10",
		"plans for December 2022":      "2022-12-01 2023-01-01",
		"what we did in 2020":          "2020-01-01 2021-01-01",
		"Yesterday's deploy":           "2025-03-11 2025-03-12",
		"last week":                    "2025-03-03 2025-03-10",
		"three months ago":             "2024-12-01 2025-01-01",
		"last wednesday":               "2025-03-05 2025-03-06",
		"port 2020 may be closed":      "",
		"2023-02-30 is not a day":      "",
		"3/4/2020 is either of two":    "",
		"the march of the release bot": "",
	} {
		var got []string
		for _, p := range recall.ParseAt(question, wednesday).Periods {
			got = append(got, p.From.Format(time.DateOnly), p.To.Format(time.DateOnly))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %v, want %s", question, got, want)
		}
	}
}

func TestPiecesCoverTheStartOfAText(t *testing.T) {
	for _, text := range []string{"one line", strings.Repeat("A sentence. ", 300), strings.Repeat("用", 1000), strings.Repeat("x", 2000)} {
		var joined string
		for _, p := range recall.Split(text, 100) {
			if joined += p.Text; !utf8.ValidString(p.Text) || len(p.Text) > 700 || !strings.HasPrefix(strings.TrimSpace(text[p.Start:]), p.Text) {
				t.Errorf("a piece at %d is %q", p.Start, p.Text)
			}
		}
		if squeeze := strings.NewReplacer(" ", "").Replace; squeeze(joined) != squeeze(text) || len(recall.Split(text, 1)) != 1 {
			t.Errorf("%.20q is not split whole, or past the limit", text)
		}
	}
}

func TestRewords(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{"Run the linter before committing", "Before you commit, always run the linter"}: true,
		{"Copy staging to production", "Copy production to staging"}:                     false,
		{"Sync it from staging to production", "Sync it to staging from production"}:     false,
		{"Ask security and legal", "Ask security or legal"}:                              false,
		{"Use short names", "Use long names"}:                                            false,
		{"Use tabs", "Use tabs in Go files"}:                                             false,
	} {
		if recall.Rewords(pair[0], pair[1]) != want {
			t.Errorf("%q should be %v", pair, want)
		}
	}
}

func TestWhatTheRerankerDoesNotReachKeepsItsPlace(t *testing.T) {
	results := []recall.Result{{Text: "no", Score: 0.6}, {Text: "yes", Score: 0.5}, {Text: "late", Score: 0.4}, {Text: "yes", Score: 0.3}}
	judged, err := recall.Rerank(results, func(passage string) (float64, error) {
		if passage == "late" {
			return 0, fmt.Errorf("too %s", passage)
		}
		return map[string]float64{"no": -8, "yes": 8}[passage], nil
	})
	if judged != 2 || err == nil || results[0].Text != "yes" || results[1].Text != "no" || results[2].Text != "late" {
		t.Errorf("%d were judged (%v): %+v", judged, err, results)
	}
}
