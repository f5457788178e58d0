package registry

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"
)

// A benchmark is one of the hub's whose scores are shares of right answers. Others may
// have any unit, or be better when lower, and are not compared.
type benchmark struct {
	name string
	task Task
	part string // what the id of the data set's task must hold, where it has several
	// easy is set if no model scores under 1%, so that a value up to 1 is a fraction.
	easy bool
}

// benchmarks are by the data set's id in lower case.
var benchmarks = map[string]benchmark{
	"swe-bench/swe-bench_verified": {"SWE-bench Verified", Code, "", false},
	"scaleai/swe-bench_pro":        {"SWE-bench Pro", Code, "", false},
	"openai/gsm8k":                 {"GSM8K", Math, "", true},
	"matharena/aime_2026":          {"AIME 2026", Math, "", false},
	"idavidrein/gpqa":              {"GPQA Diamond", Reasoning, "diamond", true},
	"cais/hle":                     {"Humanity's Last Exam", Reasoning, "", false},
	"tiger-lab/mmlu-pro":           {"MMLU-Pro", Knowledge, "", true},
}

// scoresOf reads the evaluation results that the hub lists for a model.
func scoresOf(model gjson.Result) (scores []Score) {
	repo := model.Get("id").Str
	for _, result := range model.Get("evalResults").Array() {
		if data := result.Get("data"); data.Exists() {
			result = data
		}
		b, known := benchmarks[strings.ToLower(result.Get("dataset.id").Str)]
		percent := result.Get("value").Float()
		if percent <= 1 && b.easy {
			percent *= 100
		}
		if known && percent > 1 && percent <= 100 && strings.Contains(strings.ToLower(result.Get("dataset.task_id").Str), b.part) {
			scores = append(scores, Score{Model: repo, Task: b.task, Benchmark: b.name, Percent: percent, Source: cmp.Or(result.Get("source.url").Str, repo)})
		}
	}
	return scores
}

// quantisedTag starts the tag by which a repository names the one that it was made from.
const quantisedTag = "base_model:quantized:"

// baseOf returns the repository that a model is a quantisation of, or "".
func baseOf(model gjson.Result) string {
	for _, tag := range model.Get("tags").Array() {
		if base, ok := strings.CutPrefix(tag.Str, quantisedTag); ok {
			return base
		}
	}
	return ""
}
