package encoder_test

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"flag"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lore/lore/internal/model/encoder"
	"github.com/lore/lore/internal/model/encoder/wordpiece"
	"github.com/lore/lore/internal/model/modeltest"
)

var models = flag.String("models", modeltest.Embedder+","+modeltest.Reranker, "which of the models in testdata/golden to check")

// A goldenCase is a line from testdata/golden.py.
type goldenCase struct {
	Text, Passage string
	IDs           []int
	Spans         [][2]int
	Vector        []byte
	Score         *float64
	Labels        []string
	Probabilities []float64
}

func TestRealModelsAgreeWithSentenceTransformers(t *testing.T) {
	for repo := range strings.SplitSeq(*models, ",") {
		t.Run(repo, func(t *testing.T) {
			model := open(t, modeltest.Dir(t, repo)).Limit(96)
			lines, err := os.ReadFile(filepath.Join("testdata", "golden", repo+".jsonl"))
			if err != nil || len(lines) == 0 {
				t.Fatalf("no golden file: %v", err)
			}
			worst := 0.0
			for line := range bytes.Lines(lines) {
				var c goldenCase
				if err := json.Unmarshal(line, &c); err != nil {
					t.Fatal(err)
				}
				off := c.difference(t, model)
				if worst = max(worst, off); !(off < 1e-4) {
					t.Errorf("%q is off by %g", c.Text, off)
				}
			}
			t.Logf("the largest difference is %.1e", worst)
		})
	}
}

func (c goldenCase) difference(t *testing.T, model *encoder.Model) (worst float64) {
	if c.Score != nil {
		return math.Abs(float64(must(model.Score(t.Context(), c.Text, c.Passage))) - *c.Score)
	}
	var tokens []wordpiece.Token
	for i, id := range c.IDs {
		tokens = append(tokens, wordpiece.Token{ID: id, Start: c.Spans[i][0], End: c.Spans[i][1]})
	}
	if diff := cmp.Diff(tokens, model.Tokens(c.Text)); diff != "" {
		t.Fatalf("tokens of %q: %s", c.Text, diff)
	}
	if c.Vector != nil {
		for i, got := range must(model.Embed(t.Context(), c.Text)) {
			want := math.Float32frombits(binary.LittleEndian.Uint32(c.Vector[4*i:]))
			worst = max(worst, math.Abs(float64(got-want)))
		}
		return worst
	}
	for i, label := range must(model.Classify(t.Context(), c.Text)) {
		if label.Name != c.Labels[i] {
			t.Errorf("%q is %s, want %s", c.Text[label.Start:label.End], label.Name, c.Labels[i])
		}
		worst = max(worst, math.Abs(float64(label.Probability)-c.Probabilities[i]))
	}
	return worst
}

func open(t testing.TB, dir string) *encoder.Model {
	t.Helper()
	model, err := encoder.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { model.Close() })
	return model
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
