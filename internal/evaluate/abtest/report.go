package abtest

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"github.com/lore/lore/internal/local/registry"
)

// A Report is all that a run measured.
type Report struct {
	Models      map[string]string `json:"models"` // labels by name
	Temperature float64           `json:"temperature"`
	Seed        uint32            `json:"seed"`
	MaxTokens   int               `json:"max_tokens"`
	Suites      []SuiteResult     `json:"suites"`
	Answers     []Answer          `json:"answers"`
}

// A SuiteResult compares the arms on one suite. The first is [Direct].
type SuiteResult struct {
	Suite  string        `json:"suite"`
	Kind   registry.Task `json:"kind"`
	Asked  int           `json:"asked"`
	Arms   []ArmResult   `json:"arms"`
	Judged Judged        `json:"classifier,omitzero"`

	scores   []registry.Score
	verdicts []registry.Verdict
}

// Judged is how the classifier did on a suite's questions.
type Judged struct {
	Asked   int     `json:"asked"`
	Kind    int     `json:"right_kind"`
	Parts   int     `json:"right_about_parts"`
	Seconds float64 `json:"seconds"` // for all
}

func (j *Judged) add(kind, parts bool, took time.Duration) {
	j.Asked, j.Kind, j.Parts, j.Seconds = j.Asked+1, j.Kind+one(kind), j.Parts+one(parts), j.Seconds+took.Seconds()
}

func one(b bool) int {
	if b {
		return 1
	}
	return 0
}

// An ArmResult is one arm on one suite. Time and tokens are for a question, over all its calls.
type ArmResult struct {
	Arm       string   `json:"arm"`
	Right     int      `json:"right"`
	Accuracy  Estimate `json:"accuracy"`
	Seconds   Estimate `json:"seconds"`
	Input     Estimate `json:"input_tokens"`
	Output    Estimate `json:"output_tokens"`
	Truncated int      `json:"truncated"`
	Fallbacks int      `json:"fallbacks"`
	// Lead is its accuracy less that of [Direct], which has neither that nor a verdict.
	Lead    Estimate `json:"lead,omitzero"`
	Verdict Verdict  `json:"verdict,omitempty"`
}

// A Verdict is how an arm compares with [Direct], at 95% confidence.
type Verdict string

// The verdicts.
const (
	// Wins is more often right, or clearly faster and at most [tolerance] less often right.
	Wins    Verdict = "wins"
	Loses   Verdict = "loses" // less often right
	Unclear Verdict = "unclear"
)

const tolerance = 0.05

func verdictOf(a, direct ArmResult) Verdict {
	switch {
	case a.Lead.High < 0:
		return Loses
	case a.Lead.Low > 0:
		return Wins
	// Being quickly wrong where the primary is wrong too is no gain.
	case a.Lead.Low >= -tolerance && a.Seconds.High < direct.Seconds.Low && a.Accuracy.Low >= 0.5:
		return Wins
	}
	return Unclear
}

// summarise takes a row of answers for each question, in the order of the arms.
func (b *Bench) summarise(s Suite, arms []arm, rows [][]Answer, judged Judged) SuiteResult {
	r := SuiteResult{Suite: s.Name, Kind: s.Kind, Asked: len(rows), Judged: judged}
	for at, a := range arms {
		result := ArmResult{Arm: a.name}
		var seconds, input, output []float64
		gained, lost := 0, 0
		for _, row := range rows {
			own, direct := row[at], row[0]
			seconds, input, output = append(seconds, own.Seconds), append(input, float64(own.Input)), append(output, float64(own.Output))
			result.Right, result.Truncated, result.Fallbacks = result.Right+one(own.Right), result.Truncated+one(own.Truncated), result.Fallbacks+one(own.Fallback != "")
			gained, lost = gained+one(own.Right && !direct.Right), lost+one(direct.Right && !own.Right)
		}
		result.Accuracy, result.Seconds, result.Input, result.Output = share(result.Right, len(rows)), mean(seconds), mean(input), mean(output)
		if at > 0 {
			result.Lead = lead(gained, lost, len(rows))
			result.Verdict = verdictOf(result, r.Arms[0])
		}
		r.Arms = append(r.Arms, result)

		if a.strategy == "" {
			r.scores = append(r.scores, b.scores(s, a, rows, at)...)
			continue
		}
		if result.Verdict != Unclear || len(rows) >= minOverruling {
			r.verdicts = append(r.verdicts, registry.Verdict{Roles: registry.Roles(b.catalog), Strategy: string(a.strategy), Task: s.Kind, Wins: result.Verdict == Wins, Time: now()})
		}
	}
	return r
}

// minOverruling is how many questions it takes for an unclear result to undo an earlier
// verdict, which a short trial run should not.
const minOverruling = 30

func now() time.Time { return time.Now().UTC().Truncate(time.Second) }

// scores returns a model's for each kind of task that the questions check. Their
// benchmark's name changes with the questions and settings, so only like meets like.
func (b *Bench) scores(s Suite, a arm, rows [][]Answer, at int) (scores []registry.Score) {
	passed, asked, digest := map[registry.Task]int{}, map[registry.Task]int{}, sha256.New()
	fmt.Fprintln(digest, b.Temperature, b.Seed, b.MaxTokens, s.Window)
	for i, row := range rows {
		fmt.Fprintln(digest, s.Questions[i].Text)
		for c, check := range s.Questions[i].checks {
			passed[check.task] += one(row[at].passed[c])
			asked[check.task]++
		}
	}
	model, _ := b.catalog.Find(a.model.Name) // it was described
	for _, task := range registry.Tasks {
		if n := asked[task]; n > 0 {
			name := fmt.Sprintf("%s-%s-%.3x", s.Name, task, digest.Sum(nil))
			scores = append(scores, registry.Score{Model: registry.ID(model), Task: task, Benchmark: name, Percent: 100 * float64(passed[task]) / float64(n), Samples: n, Time: now()})
		}
	}
	return scores
}

// Save records the models' scores and the verdicts on strategies, which decide from
// then on who answers.
func (b *Bench) Save(r *Report) error {
	var scores []registry.Score
	var verdicts []registry.Verdict
	for _, s := range r.Suites {
		scores, verdicts = append(scores, s.scores...), append(verdicts, s.verdicts...)
	}
	return errors.Join(registry.Record(b.Env, scores...), registry.RecordVerdicts(b.Env, verdicts...))
}
