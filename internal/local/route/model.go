package route

import (
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// A Model is a logistic regression on the TF-IDF of a prompt's features. It has no
// bias, so that with no evidence it leans neither way.
type Model struct{ terms map[string]term }

type term struct{ idf, weight float64 }

// builtin is what Train makes of BuiltinExamples. `go test -update` writes it.
//
//go:embed model.tsv
var builtin string

// Builtin returns the model that ships with Lore, which is read at the first call.
var Builtin = sync.OnceValue(func() *Model {
	model, err := ParseModel(builtin)
	if err != nil {
		panic(err)
	}
	return model
})

// Simple returns the probability that a prompt is a task for the specialist.
func (m *Model) Simple(prompt string) float64 {
	var sum, squares float64
	for _, feature := range features(prompt) {
		if t, ok := m.terms[feature]; ok {
			sum, squares = sum+t.idf*t.weight, squares+t.idf*t.idf
		} else {
			squares += unknown
		}
	}
	return sigmoid(sum / math.Sqrt(squares))
}

// unknown is what a feature that a model lacks adds to the square of a vector's
// length. So a prompt unlike any example scores near a half, which fails the gate.
const unknown = 16

func sigmoid(x float64) float64 { return 1 / (1 + math.Exp(-x)) }

// header starts a model's file. Its number changes whenever the features do.
const magic, header = "lore-router ", magic + "1"

// String returns the model as text: a header with the number of features,
// then a line for each with its IDF and weight.
func (m *Model) String() string {
	var out strings.Builder
	fmt.Fprintf(&out, "%s\t%d\n", header, len(m.terms))
	for _, feature := range slices.Sorted(maps.Keys(m.terms)) {
		fmt.Fprintf(&out, "%s\t%.2f\t%.3f\n", feature, m.terms[feature].idf, m.terms[feature].weight)
	}
	return out.String()
}

// ParseModel reads what String wrote.
func ParseModel(text string) (*Model, error) {
	first, rest, _ := strings.Cut(strings.TrimSpace(text), "\n")
	size, ok := strings.CutPrefix(strings.TrimSpace(first), header+"\t")
	if !ok {
		return nil, errors.New("not a router model of this version of Lore: make one with `lore local train`")
	}
	m, n := &Model{make(map[string]term, strings.Count(rest, "\n"))}, 1
	for line := range strings.Lines(rest) {
		feature, numbers, _ := strings.Cut(strings.TrimSpace(line), "\t")
		left, right, _ := strings.Cut(numbers, "\t")
		idf, errIDF := strconv.ParseFloat(left, 64)
		weight, errWeight := strconv.ParseFloat(right, 64)
		if n++; errIDF != nil || errWeight != nil || !(idf >= 1 && idf+math.Abs(weight) < 1e9) {
			return nil, fmt.Errorf("line %d: expected a feature, its IDF and its weight", n)
		}
		m.terms[feature] = term{idf, weight}
	}
	if strconv.Itoa(len(m.terms)) != size {
		return nil, fmt.Errorf("the model has %d of its %s features", len(m.terms), size)
	}
	return m, nil
}
