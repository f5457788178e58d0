package orchestrate

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/lore/lore/internal/local/registry"
)

func TestPlansThatCannotRunAreRefused(t *testing.T) {
	for cause, steps := range map[string][]Step{
		"the most is 5":    {sum("a"), sum("b"), sum("c"), sum("d"), sum("e"), sum("f")},
		"step 2 is empty":  {sum("a"), sum(" ")},
		"unknown kind":     {sum("a"), {Do: "b", Task: "poetry"}},
		"needs step 3":     {sum("a"), sum("b", 3)},
		"needs step 0":     {sum("a"), sum("b", 0)},
		"cycle":            {sum("a"), sum("b", 3), sum("c", 2)},
		"in a cycle":       {code("a"), sum("b", 1), code("c", 2)}, // once the code has one writer
		"does not divide":  {code("a"), code("b")},
		"request does not": {sum("a"), find("A ")},
	} {
		_, err := NewPlan(steps)
		fails(t, err, cause)
	}
}

func TestCodeHasOneWriter(t *testing.T) {
	p := planOf(t, code("parser"), sum("limit"), code("tests", 1, 2), find("explain", 3))
	equal(t, "the steps", fmt.Sprintf("%q", p.steps[0].Do)+fmt.Sprint(p.steps[0].Needs, p.steps[1:]), `"parser\ntests"[2] [{limit math []} {explain extraction [1]}]`)
	equal(t, "the waves", fmt.Sprint(p.waves), "[[1] [0] [2]]")
}

func TestAnyPlanThatIsAcceptedCanRun(t *testing.T) {
	r, accepted := rand.New(rand.NewPCG(1, 2)), 0
	for range 3000 {
		steps := make([]Step, r.IntN(7))
		for i := range steps {
			steps[i] = Step{Do: fmt.Sprint(r.IntN(9)), Task: registry.Tasks[r.IntN(3)]}
			for range r.IntN(3) {
				steps[i].Needs = append(steps[i].Needs, 1+r.IntN(len(steps)))
			}
		}
		p, err := NewPlan(steps)
		if err != nil {
			continue
		}
		accepted++
		var done []int
		for _, wave := range p.waves {
			for _, i := range wave {
				if slices.ContainsFunc(p.steps[i].Needs, func(n int) bool { return !slices.Contains(done, n-1) }) {
					t.Fatalf("step %d of %v runs too early", i+1, p)
				}
			}
			done = append(done, wave...)
		}
		writers := len(slices.DeleteFunc(slices.Clone(p.steps), func(s Step) bool { return !writesCode(s) }))
		lost := slices.ContainsFunc(steps, func(s Step) bool {
			return !slices.ContainsFunc(p.steps, func(kept Step) bool { return strings.Contains(kept.Do, s.Do) })
		})
		if len(done) != len(p.steps) || len(done) > MaxSteps || writers > 1 || lost {
			t.Fatalf("%v became %v", steps, p)
		}
	}
	if accepted < 300 {
		t.Errorf("only %d plans were accepted", accepted)
	}
}

func TestJudgements(t *testing.T) {
	for reply, want := range map[string]string{
		`{"independent":true,"tasks":["math","code"]}`:  "mixed true",
		`{"independent":true,"tasks":["math","math"]}`:  "math true",
		`{"independent":true,"tasks":["code","code"]}`:  "code false",
		`{"independent":true,"tasks":["math"]}`:         "math false",
		`{"independent":false,"tasks":["code","math"]}`: "code false",
		`{"independent":true,"tasks":[]}`:               "",
		`{"independent":true,"tasks":["poetry"]}`:       "",
		`It has two parts.`:                             "",
	} {
		o, models := orchestrator(saying(reply))
		got := ""
		if j, err := o.Judge(t.Context(), "small", "Start. "+strings.Repeat("middle ", 9000)+"End?"); err == nil {
			got = fmt.Sprint(j.Kind(), " ", j.Divisible())
		}
		equal(t, "the judgement of "+reply, got, want)
		if c := models.calls[0]; c.Schema == "" || len(c.Text) > 2500 || !strings.Contains(c.Text, "Start.") || !strings.Contains(c.Text, "End?") {
			t.Fatalf("the call is %+v", c)
		}
	}
}

func TestOneClauseHasNoParts(t *testing.T) {
	for request, want := range map[string]bool{
		"Why does my mutex deadlock?\n": false, "What is in v1.2.3 of standard.go?": false,
		"Who wrote Emma? When?": true, "Name a river and a lake": true, "- a\n- b": true, "首都は？人口は？": true,
	} {
		equal(t, request, MayHaveParts(request), want)
	}
}
