package route

import (
	"errors"
	"maps"
	"math"
	"slices"
)

const (
	// penalty is on the square of the weights, against the summed loss. It was chosen by
	// cross-validation on the built-in examples, as the features were.
	penalty = 0.02
	steps   = 300
	folds   = 5
)

// Train fits a model. The same examples in the same order give the same model.
func Train(examples []Example) (*Model, error) {
	for _, route := range []Route{Specialist, Primary} {
		if !slices.ContainsFunc(examples, func(e Example) bool { return e.Route == route }) {
			return nil, errors.New("training needs examples for both the specialist and the primary")
		}
	}
	return fit(examples), nil
}

// A row is an example as a sparse vector of length 1.
type row struct {
	columns        []int
	values         []float64
	simple, weight float64
}

func fit(examples []Example) *Model {
	found, counts := make([][]string, len(examples)), map[string]int{}
	for i, e := range examples {
		found[i] = features(e.Prompt)
		for _, feature := range found[i] {
			counts[feature]++
		}
	}
	m, columns := &Model{terms: map[string]term{}}, map[string]int{}
	for i, feature := range slices.Sorted(maps.Keys(counts)) {
		columns[feature] = i
		m.terms[feature] = term{idf: 1 + math.Log(float64(len(examples))/float64(counts[feature]))}
	}
	rows := make([]row, len(examples))
	for i, e := range examples {
		rows[i] = m.row(found[i], columns)
		if rows[i].weight = float64(max(1, e.Weight)); e.Route == Specialist {
			rows[i].simple = 1
		}
	}
	weights := descend(rows, len(columns))
	for feature, column := range columns {
		m.terms[feature] = term{m.terms[feature].idf, weights[column]}
	}
	return m
}

func (m *Model) row(found []string, columns map[string]int) row {
	r, squares := row{}, 0.0
	for _, feature := range found {
		idf := m.terms[feature].idf
		r.columns, r.values, squares = append(r.columns, columns[feature]), append(r.values, idf), squares+idf*idf
	}
	for i := range r.values {
		r.values[i] /= math.Sqrt(squares)
	}
	return r
}

// descend minimises the penalised log loss by Nesterov's accelerated gradient. Each
// weight's step is the inverse of a bound on its curvature, so none overshoots.
func descend(rows []row, size int) []float64 {
	curvature := slices.Repeat([]float64{penalty}, size)
	for _, r := range rows {
		total := 0.0
		for _, v := range r.values {
			total += v
		}
		for i, column := range r.columns {
			curvature[column] += r.weight * r.values[i] * total / 4
		}
	}
	weights, ahead, gradient := make([]float64, size), make([]float64, size), make([]float64, size)
	for step := range steps {
		for column, w := range ahead {
			gradient[column] = penalty * w
		}
		for _, r := range rows {
			score := 0.0
			for i, column := range r.columns {
				score += ahead[column] * r.values[i]
			}
			miss := r.weight * (sigmoid(score) - r.simple)
			for i, column := range r.columns {
				gradient[column] += miss * r.values[i]
			}
		}
		momentum := float64(step) / float64(step+3)
		for column := range weights {
			next := ahead[column] - gradient[column]/curvature[column]
			weights[column], ahead[column] = next, next+momentum*(next-weights[column])
		}
	}
	return weights
}

// A Score counts decisions against their labels.
type Score struct {
	Total     int `json:"total"`
	Right     int `json:"right"`
	Offloaded int `json:"offloaded"` // kept from the primary
	Misplaced int `json:"misplaced"` // sent to the specialist, though labelled for the primary
}

// Add counts one decision. An exact answer is right whatever the label.
func (s *Score) Add(label, got Route) {
	s.Total++
	switch got {
	case label, ToolOnly:
		s.Right++
	case Specialist:
		s.Misplaced++
	}
	if got != Primary {
		s.Offloaded++
	}
}

// CrossValidate scores each of the examples, after the gate, with a model that was
// trained on the base and on four fifths of the examples, never on itself.
func CrossValidate(base, examples []Example, gate float64) (score Score) {
	for fold := range min(folds, len(examples)) {
		training, held := slices.Clone(base), []Example{}
		for i, e := range examples {
			if i%folds == fold {
				held = append(held, e)
			} else {
				training = append(training, e)
			}
		}
		model := fit(training)
		for _, e := range held {
			score.Add(e.Route, gated(model.Simple(e.Prompt), gate).Route)
		}
	}
	return score
}
