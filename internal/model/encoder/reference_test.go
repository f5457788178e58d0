package encoder_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/lore/lore/internal/model/encoder/wordpiece"
	"github.com/lore/lore/internal/model/modeltest"
)

// reference is BERT as its paper has it, in float64, a token at a time.
type reference struct {
	*modeltest.BERT
	base string
}

type vector = []float64

func (r reference) row(name string, i int) (v vector) {
	t := r.Tensors[name]
	width := t.Shape[len(t.Shape)-1]
	for _, x := range t.Values[i*width:][:width] {
		v = append(v, float64(x))
	}
	return v
}

func dot(a, b vector) (sum float64) {
	for i := range a {
		sum += a[i] * b[i]
	}
	return sum
}

func apply(v vector, f func(i int, x float64) float64) vector {
	out := make(vector, len(v))
	for i, x := range v {
		out[i] = f(i, x)
	}
	return out
}

func add(a, b vector) vector { return apply(a, func(i int, x float64) float64 { return x + b[i] }) }

func softmax(v vector) vector {
	sum := 0.0
	for _, x := range v {
		sum += math.Exp(x)
	}
	return apply(v, func(_ int, x float64) float64 { return math.Exp(x) / sum })
}

func (r reference) linear(name string, v vector) vector {
	weights := r.Tensors[name+".weight"].Values
	return apply(r.row(name+".bias", 0), func(i int, sum float64) float64 {
		for k, x := range v {
			sum += x * float64(weights[i*len(v)+k])
		}
		return sum
	})
}

func (r reference) norm(name string, v vector) vector {
	mean, gain, bias := 0.0, r.row(name+".weight", 0), r.row(name+".bias", 0)
	for _, x := range v {
		mean += x / float64(len(v))
	}
	deviation := math.Sqrt(dot(v, v)/float64(len(v)) - mean*mean)
	return apply(v, func(i int, x float64) float64 { return (x-mean)/deviation*gain[i] + bias[i] })
}

func (r reference) forward(tokens []wordpiece.Token, second int) (state []vector) {
	for t, token := range tokens {
		v := add(r.row(r.base+"embeddings.word_embeddings.weight", token.ID), r.row(r.base+"embeddings.position_embeddings.weight", t))
		v = add(v, r.row(r.base+"embeddings.token_type_embeddings.weight", min(t/second, 1)))
		state = append(state, r.norm(r.base+"embeddings.LayerNorm", v))
	}
	for i := range r.Config["num_hidden_layers"].(int) {
		at := fmt.Sprintf("%sencoder.layer.%d.", r.base, i)
		var keys, values []vector
		for _, v := range state {
			keys, values = append(keys, r.linear(at+"attention.self.key", v)), append(values, r.linear(at+"attention.self.value", v))
		}
		for t, v := range state {
			attended := r.attend(r.linear(at+"attention.self.query", v), keys, values)
			v = r.norm(at+"attention.output.LayerNorm", add(v, r.linear(at+"attention.output.dense", attended)))
			inner := apply(r.linear(at+"intermediate.dense", v), func(_ int, x float64) float64 { return x * (1 + math.Erf(x/math.Sqrt2)) / 2 })
			state[t] = r.norm(at+"output.LayerNorm", add(v, r.linear(at+"output.dense", inner)))
		}
	}
	return state
}

func (r reference) attend(query vector, keys, values []vector) vector {
	out, width := make(vector, len(query)), len(query)/r.Config["num_attention_heads"].(int)
	for from := 0; from < len(query); from += width {
		var scores vector
		for _, key := range keys {
			scores = append(scores, dot(query[from:from+width], key[from:])/math.Sqrt(float64(width)))
		}
		for t, weight := range softmax(scores) {
			for f := from; f < from+width; f++ {
				out[f] += weight * values[t][f]
			}
		}
	}
	return out
}

// eachLength gives texts whose tokens end at every kind of place in a panel. The long and the
// short alternate, so that each meets what the other left in memory.
func eachLength(test func(text string)) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, tokens := range []int{300, 2, 127, 3, 33, 5, 32, 6, 25, 7, 24, 8, 17, 9, 16, 15} {
		var text strings.Builder
		for range tokens - 2 {
			text.WriteRune('a' + random.Int32N(26))
			text.WriteString(" "[:random.IntN(2)])
		}
		test(text.String())
	}
}

func near(t *testing.T, text string, got float32, want float64) {
	t.Helper()
	if !(math.Abs(float64(got)-want) < 1e-5) {
		t.Fatalf("%q: got %g, want %g", text, got, want)
	}
}

func TestEmbedAgreesWithTheReference(t *testing.T) {
	r := reference{modeltest.NewBERT(modeltest.Embedding, 1), ""}
	model := open(t, r.Write(t, t.TempDir()))
	eachLength(func(text string) {
		tokens, sum := model.Tokens(text), make(vector, model.Dimensions())
		for _, v := range r.forward(tokens, len(tokens)) {
			sum = add(sum, v)
		}
		got := must(model.Embed(t.Context(), text))
		for i := range sum {
			near(t, text, got[i], sum[i]/math.Sqrt(dot(sum, sum)))
		}
	})
}

func TestScoreAgreesWithTheReference(t *testing.T) {
	r := reference{modeltest.NewBERT(modeltest.Scoring, 2), "bert."}
	model := open(t, r.Write(t, t.TempDir()))
	tokenizer := must(wordpiece.New(strings.Join(r.Vocabulary, "\n"), wordpiece.Options{}))
	eachLength(func(text string) {
		first := r.forward(tokenizer.EncodePair("why", text, model.MaxTokens()))[0]
		pooled := apply(r.linear("bert.pooler.dense", first), func(_ int, x float64) float64 { return math.Tanh(x) })
		near(t, text, must(model.Score(t.Context(), "why", text)), r.linear("classifier", pooled)[0])
	})
}

func TestClassifyAgreesWithTheReference(t *testing.T) {
	r := reference{modeltest.NewBERT(modeltest.Labelling, 3), "bert."}
	model := open(t, r.Write(t, t.TempDir()))
	eachLength(func(text string) {
		tokens, labels := model.Tokens(text), must(model.Classify(t.Context(), text))
		if len(labels) != len(tokens)-2 {
			t.Fatalf("%d labels for %d tokens", len(labels), len(tokens))
		}
		state := r.forward(tokens, len(tokens))
		for i, got := range labels {
			best, classes := 0, softmax(r.linear("classifier", state[i+1]))
			for class := range classes {
				if classes[class] > classes[best] {
					best = class
				}
			}
			near(t, text, got.Probability, classes[best])
			if want := r.Config["id2label"].(map[int]string)[best]; got.Name != want || got.Start != tokens[i+1].Start || got.End != got.Start+1 {
				t.Errorf("token %d of %q: got %+v, want %s", i, text, got, want)
			}
		}
	})
}
