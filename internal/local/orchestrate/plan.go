package orchestrate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lore/lore/internal/local/registry"
	"github.com/lore/lore/internal/wire"
)

// MaxSteps bounds a plan.
const MaxSteps = 5

// A plan says the request again, with JSON around it. One that runs on is a model's loop.
const planFraming, maxPlanTokens = 200, 800

// A Step is one part of a request.
type Step struct {
	Do   string        `json:"do"`
	Task registry.Task `json:"task"`
	// Needs has the numbers of the steps whose answers it is given, counted from 1.
	Needs []int `json:"needs"`
}

// A Plan is steps that can be run: two to [MaxSteps] of them, with no cycle, and one
// at most that writes code.
type Plan struct {
	steps []Step
	waves [][]int // of indexes; a step's needs are all in earlier waves
}

// Plan asks the primary to divide the request.
func (o *Orchestrator) Plan(ctx context.Context, request string) (Plan, error) {
	o.Models.Progress("planning")
	schema := fmt.Sprintf(`{"type":"object","properties":{"steps":{"type":"array","minItems":1,"maxItems":%[1]d,"items":{"type":"object","properties":{`+
		`"do":{"type":"string"},"task":%[2]s,"needs":{"type":"array","maxItems":%[1]d,"items":{"type":"integer","minimum":1,"maximum":%[1]d}}},`+
		`"required":["do","task","needs"],"additionalProperties":false}}},"required":["steps"],"additionalProperties":false}`, MaxSteps, taskSchema())
	var draft struct {
		Steps []Step `json:"steps"`
	}
	call := Call{Model: o.Primary, Text: render("plan", MaxSteps), Place: After, Schema: schema, MaxTokens: min(planFraming+wire.Estimate(request), maxPlanTokens)}
	if err := o.decode(ctx, call, &draft); err != nil {
		return Plan{}, err
	}
	return NewPlan(draft.Steps)
}

// NewPlan checks steps. It makes one of all that write code, and of any that say the same.
func NewPlan(steps []Step) (Plan, error) {
	if len(steps) > MaxSteps {
		return Plan{}, fmt.Errorf("it has %d steps, and the most is %d", len(steps), MaxSteps)
	}
	for i, s := range steps {
		if strings.TrimSpace(s.Do) == "" {
			return Plan{}, fmt.Errorf("step %d is empty", i+1)
		} else if unknown(s.Task) {
			return Plan{}, fmt.Errorf("step %d is of the unknown kind %q", i+1, s.Task)
		}
		for _, n := range s.Needs {
			if n < 1 || n > len(steps) {
				return Plan{}, fmt.Errorf("step %d needs step %d, and there is none", i+1, n)
			}
		}
	}
	if steps = merged(steps); len(steps) < 2 {
		return Plan{}, errors.New("the request does not divide")
	}
	waves, err := wavesOf(steps)
	return Plan{steps, waves}, err
}

// merged also drops a step's need of itself, which asks for nothing.
func merged(steps []Step) (kept []Step) {
	numbers := make([]int, len(steps)) // among the kept
	for i, s := range steps {
		s.Do = strings.TrimSpace(s.Do)
		at := slices.IndexFunc(kept, func(k Step) bool { return strings.EqualFold(k.Do, s.Do) })
		if at < 0 && s.Task == registry.Code {
			if at = slices.IndexFunc(kept, writesCode); at >= 0 {
				kept[at].Do += "\n" + s.Do
			}
		}
		if at < 0 {
			at, kept = len(kept), append(kept, Step{Do: s.Do, Task: s.Task})
		}
		numbers[i] = at + 1
	}
	for i, s := range steps {
		into := &kept[numbers[i]-1]
		for _, n := range s.Needs {
			if need := numbers[n-1]; need != numbers[i] && !slices.Contains(into.Needs, need) {
				into.Needs = append(into.Needs, need)
			}
		}
	}
	return kept
}

func writesCode(s Step) bool { return s.Task == registry.Code }

func wavesOf(steps []Step) (waves [][]int, err error) {
	placed := make([]bool, len(steps))
	for slices.Contains(placed, false) {
		var wave []int
		for i, s := range steps {
			if !placed[i] && !slices.ContainsFunc(s.Needs, func(n int) bool { return !placed[n-1] }) {
				wave = append(wave, i)
			}
		}
		if wave == nil {
			return nil, errors.New("its steps need each other in a cycle")
		}
		for _, i := range wave {
			placed[i] = true
		}
		waves = append(waves, wave)
	}
	return waves, nil
}
