package registry

import (
	"cmp"
	"math"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/lore/lore/internal/local/catalog"
)

// A Task is a kind of work that models differ at.
type Task string

// The kinds of task.
const (
	Code       Task = "code"
	Math       Task = "math"
	Reasoning  Task = "reasoning"
	Knowledge  Task = "knowledge"
	Extraction Task = "extraction"
)

// Tasks lists them all.
var Tasks = []Task{Code, Math, Reasoning, Knowledge, Extraction}

// A Score is how one model did on one benchmark.
type Score struct {
	// Model is an [ID] or a label if the score was measured here, and a repository if it was published.
	Model     string  `json:"model"`
	Task      Task    `json:"task"`
	Benchmark string  `json:"benchmark"` // scores are compared only if this is the same
	Percent   float64 `json:"percent"`   // of the questions answered rightly
	// Samples is how many questions were asked. Only measured scores have it.
	Samples int       `json:"samples,omitempty"`
	Time    time.Time `json:"time,omitzero"`
	Source  string    `json:"source,omitempty"` // where it was published
}

// ID names a model's weights, whichever role they have: another quantisation is
// another model, since it is measured anew.
func ID(m catalog.Model) string {
	if m.URL != "" {
		return strings.TrimSpace(m.URL + " " + m.Model)
	}
	return m.Source()
}

var packaging = regexp.MustCompile(`(?:[-._](?:gguf|ud|i1|b?f\d\d|i?q\d(?:_[a-z0-9]+)*))+$`)

// family returns a model's name without its owner and how it was packaged.
func family(name string) string {
	return packaging.ReplaceAllString(strings.ToLower(path.Base(name)), "")
}

// A Comparison is two models on a benchmark that both have a score for.
type Comparison struct {
	Benchmark string  `json:"benchmark"`
	Task      Task    `json:"task"`
	Percent   float64 `json:"percent"`
	Against   float64 `json:"against"`          // the other model's
	Source    string  `json:"source,omitempty"` // of Percent
	variance  float64 // of the difference, from the number of samples
}

// compare pairs two models' scores. Of several for one benchmark, as with and without
// tools, a model has its lowest.
func compare(scores, against []Score) (shared []Comparison) {
	lowestFirst := func(a, b Score) int {
		return cmp.Or(cmp.Compare(a.Benchmark, b.Benchmark), cmp.Compare(a.Percent, b.Percent))
	}
	against = slices.SortedFunc(slices.Values(against), lowestFirst)
	for _, s := range slices.SortedFunc(slices.Values(scores), lowestFirst) {
		i := slices.IndexFunc(against, func(o Score) bool { return o.Benchmark == s.Benchmark })
		if i >= 0 && (shared == nil || shared[len(shared)-1].Benchmark != s.Benchmark) {
			shared = append(shared, Comparison{s.Benchmark, s.Task, s.Percent, against[i].Percent, s.Source, s.variance() + against[i].variance()})
		}
	}
	return shared
}

// variance adds one right and one wrong answer, so that 3 of 3 is not taken as certain.
func (s Score) variance() float64 {
	if s.Samples == 0 {
		return 0
	}
	n := float64(s.Samples)
	p := (s.Percent*n + 100) / (n + 2)
	return p * (100 - p) / (n + 2)
}

// minGain is how much higher published scores must be, since no two were taken alike.
const minGain = 0.05

// gain returns how much higher the first model's scores are in all, as a share of the other's.
func gain(shared []Comparison) float64 {
	var own, other float64
	for _, c := range shared {
		own, other = own+c.Percent, other+c.Against
	}
	return (own - other) / max(other, 1)
}

// beyondChance reports whether the first model's measured lead is over its standard error.
func beyondChance(shared []Comparison) bool {
	var lead, variance float64
	for _, c := range shared {
		lead, variance = lead+c.Percent-c.Against, variance+c.variance
	}
	return lead > math.Sqrt(variance)
}

func where(scores []Score, keep func(Score) bool) []Score {
	return slices.DeleteFunc(slices.Clone(scores), func(s Score) bool { return !keep(s) })
}
