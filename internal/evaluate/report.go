package evaluate

import "math"

// Spending is what calls used, as the provider reported it. Input includes what was
// read from the cache or written to it.
type Spending struct {
	Input  int     `json:"input_tokens"`
	Output int     `json:"output_tokens"`
	Cost   float64 `json:"cost_usd"`
}

func (s *Spending) add(more Spending) {
	s.Input, s.Output, s.Cost = s.Input+more.Input, s.Output+more.Output, s.Cost+more.Cost
}

// A Report is the outcome of a run, or of as much of it as was done.
type Report struct {
	Model      string   `json:"model"`
	Strategies []Result `json:"strategies"`
	Judging    Spending `json:"judging"`
	// Spent is all that counted against the cap, with the calls of a question that
	// was left unfinished.
	Spent   float64  `json:"spent_usd"`
	Stopped string   `json:"stopped,omitempty"` // why, if the run did not finish
	Answers []Answer `json:"answers"`
}

// A Score counts answers.
type Score struct {
	Asked    int     `json:"asked"`
	Correct  int     `json:"correct"`
	Accuracy float64 `json:"accuracy"`
}

func (s *Score) add(v Verdict) {
	if s.Asked++; v == Correct {
		s.Correct++
	}
	s.Accuracy = float64(s.Correct) / float64(s.Asked)
}

// A Result is how one strategy did.
type Result struct {
	Strategy string `json:"strategy"`
	Score
	Depths []Band `json:"by_depth"`
	// Spending is for its answers and its summaries.
	Spending
	Summaries      Spending `json:"summaries"`
	CostPerCorrect *float64 `json:"cost_per_correct_usd"` // nil if none was
}

// A Band is the score on the questions of a range of depths.
type Band struct {
	Depth string `json:"depth"`
	Score
	below int
}

// An Answer is one strategy's to one question.
type Answer struct {
	Scenario string  `json:"scenario"`
	Question string  `json:"question"`
	Depth    int     `json:"depth_tokens"` // from the evidence to the end of the conversation
	Strategy string  `json:"strategy"`
	Text     string  `json:"answer"`
	Verdict  Verdict `json:"verdict"`
	Spending
}

// The strategies, in the order of a report.
const (
	withLore = iota
	withCompaction
	withTail
)

func newReport(model string) *Report {
	r := &Report{Model: model, Answers: []Answer{}}
	for _, name := range []string{withLore: "lore", withCompaction: "compaction", withTail: "tail"} {
		r.Strategies = append(r.Strategies, Result{Strategy: name, Depths: []Band{
			{Depth: "0-20k", below: 20_000}, {Depth: "20k-80k", below: 80_000}, {Depth: "80k-250k", below: 250_000},
			{Depth: "250k-1M", below: 1_000_000}, {Depth: "1M+", below: math.MaxInt},
		}})
	}
	return r
}

func (r *Result) score(a Answer) {
	r.Score.add(a.Verdict)
	for i := range r.Depths {
		if a.Depth < r.Depths[i].below {
			r.Depths[i].add(a.Verdict)
			break
		}
	}
	r.charge(a.Spending)
}

func (r *Result) charge(s Spending) {
	if r.Spending.add(s); r.Correct > 0 {
		r.CostPerCorrect = new(r.Cost / float64(r.Correct))
	}
}
