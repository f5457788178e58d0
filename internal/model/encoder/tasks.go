package encoder

import (
	"context"
	"errors"
	"math"

	"github.com/lore/lore/internal/model/encoder/kernel"
)

// Embed returns the mean of the tokens' vectors, scaled to a length of one. The caller adds
// any prefix that the model was trained with, such as E5's "query: ".
func (m *Model) Embed(ctx context.Context, text string) (vector []float32, err error) {
	tokens := m.Tokens(text)
	err = m.run(ctx, input{tokens: tokens, second: len(tokens), wanted: len(tokens)}, func(p *pass) error {
		sums := make([]float32, m.Dimensions())
		for i := range p.x.panels() {
			for f, row := range p.x.panel(i) {
				for _, v := range row[:p.x.lanes(i)] {
					sums[f] += v
				}
			}
		}
		var square float64
		for _, v := range sums {
			square += float64(v) * float64(v)
		}
		if !finite(square) || square == 0 {
			return errNotFinite
		}
		for f, v := range sums {
			sums[f] = float32(float64(v) / math.Sqrt(square))
		}
		vector = sums
		return nil
	})
	return vector, err
}

// Score returns a cross-encoder's logit: the higher, the better the passage answers the query.
func (m *Model) Score(ctx context.Context, query, passage string) (score float32, err error) {
	n := m.network
	if n.task != scoring {
		return 0, errors.New("the model is not a cross-encoder")
	}
	tokens, second := m.tokenizer.EncodePair(query, passage, m.limit)
	err = m.run(ctx, input{tokens: tokens, second: second, wanted: 1}, func(p *pass) error {
		n.pooler.apply(&p.y, &p.x)
		sum := float64(n.classifier.bias[0])
		for f, w := range n.classifier.Row(0) {
			sum += float64(w) * math.Tanh(float64(p.y.rows[f][0]))
		}
		if !finite(sum) {
			return errNotFinite
		}
		score = float32(sum)
		return nil
	})
	return score, err
}

// A Label is the likeliest class of the token at text[Start:End].
type Label struct {
	Name        string // as the model has it, such as "B-PER" or "O"
	Start, End  int
	Probability float32
}

// Classify labels each token that is within the limit. For a longer text, call it again
// from the last label's End, or a little before for context.
func (m *Model) Classify(ctx context.Context, text string) (labels []Label, err error) {
	n := m.network
	if n.task != labelling {
		return nil, errors.New("the model is not a token classifier")
	}
	tokens := m.Tokens(text)
	err = m.run(ctx, input{tokens: tokens, second: len(tokens), wanted: len(tokens)}, func(p *pass) error {
		n.classifier.apply(&p.y, &p.x)
		for i := range p.y.panels() {
			kernel.Softmax(p.y.panel(i), 1)
		}
		for t := 1; t < len(tokens)-1; t++ {
			best := Label{Start: tokens[t].Start, End: tokens[t].End}
			classes, lane := p.y.token(t)
			for class := range classes {
				if probability := classes[class][lane]; probability > best.Probability {
					best.Name, best.Probability = n.Labels[class], probability
				}
			}
			if best.Probability == 0 {
				return errNotFinite
			}
			labels = append(labels, best)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return labels, nil
}

func finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }
