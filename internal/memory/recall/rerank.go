package recall

import "math"

// Rerank has a cross-encoder judge results, the best first, until it fails, as it does at
// its deadline. Those that it judged are put in a new order. It returns how many those are.
// Copies stay last.
func Rerank(results []Result, judge func(passage string) (logit float64, err error)) (judged int, err error) {
	// The first search knows of neighbours, speakers and dates, so its scores still count.
	const weight, spread = 1.0, 3.0
	for ; judged < len(results) && !results[judged].repeats; judged++ {
		r := &results[judged]
		var logit float64
		if logit, err = judge(r.told()); err != nil {
			break
		}
		r.Score = math.Round((r.Score+weight/(1+math.Exp(-logit/spread)))*1000) / 1000
	}
	sortByScore(results[:judged])
	return judged, err
}

// told is the text with its speaker, whom a question may name.
func (r *Result) told() string {
	if r.speaker == "" {
		return r.Text
	}
	return r.speaker + ": " + r.Text
}
