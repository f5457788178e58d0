package recall_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/lore/lore/internal/memory/recall"
)

func best(query string, found ...recall.Result) []recall.Result {
	var k recall.Ranking
	for i := range found {
		found[i].ID = fmt.Sprint(i)
	}
	k.Add(recall.Parse(query), found, 1)
	return k.Best(10)
}

func like(kind, text string, words, similarity float64) recall.Result {
	return recall.Result{Kind: kind, Text: text, Match: recall.Match{Words: words, Similarity: similarity, Score: words + similarity}}
}

func TestALongTextWithOnlyAFaintMeaningHasAScore(t *testing.T) {
	got := best("sudo", like("event", "sudo", 0.5, 0), like("event", strings.Repeat("other words ", 500), 0, 0.2))
	if len(got) != 2 || math.IsNaN(got[1].Score) {
		t.Errorf("%+v", got)
	}
}

func TestAFactAnswersIfItClearlyLeads(t *testing.T) {
	for second, want := range map[float64]int{0.16: 2, 0.26: 0} {
		if got := best("task queue", like("fact", "Jobs run on Sidekiq", 0, 0.28), like("fact", "The logo is green", 0, second)); len(got) != want {
			t.Errorf("beside %v: %+v", second, got)
		}
	}
}

func TestOnlyItsSpellingAnswersAVersion(t *testing.T) {
	for text, want := range map[string]int{"4 of 9, and 0 left": 0, "we run 0.9.4": 1} {
		if got := best("0.9.4", like("event", text, 1, 0)); len(got) != want {
			t.Errorf("%s: %+v", text, got)
		}
	}
}

func TestRerankingLeavesCopiesLast(t *testing.T) {
	got := best("build failed", like("event", "Build 1 failed", 1, 0), like("event", "Build 2 failed", 1, 0), like("event", "The build lacks memory", 0.5, 0))
	_, err := recall.Rerank(got, func(passage string) (float64, error) { return 10 * float64(strings.Count(passage, "failed")), nil })
	if err != nil || !strings.Contains(got[1].Text, "memory") {
		t.Errorf("%+v: %v", got, err)
	}
}
