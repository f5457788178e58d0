package evaluate

import (
	"context"
	_ "embed"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/lore/lore/internal/model/worker"
)

//go:embed prompts/judge.txt
var judgePrompt string

// A Verdict is what became of an answer. Only Correct counts.
type Verdict string

// The verdicts.
const (
	Correct Verdict = "correct"
	Wrong   Verdict = "wrong"
	Unclear Verdict = "unclear" // the judge said neither
)

var verdictWord = regexp.MustCompile(`^\W*(correct|wrong)\b`)

// judge goes by the question's literals if it has any, and else asks the model,
// which is not told whose answer it is.
func (m model) judge(ctx context.Context, via http.RoundTripper, q question, answer string) (Verdict, Spending, error) {
	missing := func(literal string) bool { return !mentions(answer, literal) }
	if answer == "" || slices.ContainsFunc(q.Expect, missing) {
		return Wrong, Spending{}, nil
	} else if len(q.Expect) > 0 {
		return Correct, Spending{}, nil
	}
	text, spent, err := m.complete(ctx, via, worker.Prompt{
		System: judgePrompt, MaxTokens: answerTokens,
		User: fmt.Sprintf("<question>%s</question>\n<reference>%s</reference>\n<answer>%s</answer>", q.Question, q.Answer, answer),
	})
	if word := verdictWord.FindStringSubmatch(strings.ToLower(text)); word != nil {
		return Verdict(word[1]), spent, err
	}
	return Unclear, spent, err
}

var thousands = regexp.MustCompile(`(\d),(\d{3})\b`)

// mentions reports whether text has a literal, and not only as part of a longer word
// or number. It ignores case, spacing, backticks and commas between thousands.
func mentions(text, literal string) bool {
	plain := func(s string) string {
		s = strings.Join(strings.Fields(strings.ToLower(strings.ReplaceAll(s, "`", ""))), " ")
		for thousands.MatchString(s) {
			s = thousands.ReplaceAllString(s, "$1$2")
		}
		return s
	}
	text, literal = plain(text), plain(literal)
	if literal == "" || !strings.Contains(text, literal) {
		return false
	}
	// A unit may follow a number, as in 250ms.
	edge := func(c byte, afterDigit string) string {
		switch {
		case '0' <= c && c <= '9':
			return afterDigit
		case 'a' <= c && c <= 'z':
			return `(?:^|$|[^a-z0-9])`
		}
		return ""
	}
	pattern := edge(literal[0], `(?:^|[^\d.]|\D\.)`) + regexp.QuoteMeta(literal) + edge(literal[len(literal)-1], `(?:\.?$|[^\d.]|\.\D)`)
	found, _ := regexp.MatchString(pattern, text) // only invalid UTF-8 fails to compile
	return found
}
