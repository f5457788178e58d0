package encoder

import (
	"context"
	"math"

	"github.com/lore/lore/internal/model/encoder/kernel"
	"github.com/lore/lore/internal/model/encoder/wordpiece"
)

type input struct {
	tokens []wordpiece.Token
	second int // the first token of a pair's second text
	wanted int // how many tokens, from the first, the result is needed for
}

// A pass is the memory of one call, which is kept for the next.
type pass struct {
	*network
	x               activations // the state, and in the end the result
	y, z, inner     activations
	keys, values    []float32
	attentionScores []kernel.Row
}

func (p *pass) forward(ctx context.Context, in input) error {
	p.embed(in)
	for i := range p.layers {
		if err := ctx.Err(); err != nil {
			return err
		}
		l := &p.layers[i]
		l.key.apply(&p.y, &p.x)
		keys := p.y.byToken(&p.keys)
		l.value.apply(&p.y, &p.x)
		values := p.y.byFeature(&p.values)
		if i == len(p.layers)-1 { // From here on, no token reads another.
			p.x.tokens = in.wanted
		}
		l.query.apply(&p.y, &p.x)
		p.attend(&p.z, &p.y, keys, values)
		l.merge.apply(&p.y, &p.z)
		l.attentionNorm.apply(&p.x, &p.y)

		l.expand.apply(&p.inner, &p.x)
		for i := range p.inner.panels() {
			kernel.GELU(p.inner.panel(i))
		}
		l.contract.apply(&p.y, &p.inner)
		l.outputNorm.apply(&p.x, &p.y)
	}
	return nil
}

func (p *pass) embed(in input) {
	for _, a := range []*activations{&p.x, &p.y} {
		a.resize(len(in.tokens), p.Hidden)
		clear(a.panel(a.panels() - 1)) // Spare lanes are computed too, and odd values are slow.
	}
	for t, token := range in.tokens {
		word, position, segment := p.words.Row(token.ID), p.positions.Row(t), p.segments.Row(0)
		if t >= in.second {
			segment = p.segments.Row(1)
		}
		x, lane := p.x.token(t)
		y, _ := p.y.token(t)
		for f := range x {
			x[f][lane], y[f][lane] = word[f]+segment[f], position[f]
		}
	}
	p.norm.apply(&p.x, &p.y)
}

// attend takes keys with a row for each token, and values with a row for each feature.
func (p *pass) attend(dst, queries *activations, keys, values kernel.Matrix) {
	dst.resize(queries.tokens, p.Hidden)
	scores := grow(&p.attentionScores, keys.Rows)
	width := p.Hidden / p.Heads
	scale := float32(1 / math.Sqrt(float64(width)))
	for from := 0; from < p.Hidden; from += width {
		to := from + width
		headKeys := kernel.Matrix{Data: keys.Data[from:], Rows: keys.Rows, Cols: width, Stride: keys.Stride}
		for i := range queries.panels() {
			kernel.Mul(scores, headKeys, nil, queries.panel(i)[from:to], queries.lanes(i))
			kernel.Softmax(scores, scale)
			kernel.Mul(dst.panel(i)[from:to], values.Slice(from, to), nil, scores, queries.lanes(i))
		}
	}
}

// apply goes through the weights in blocks that stay in the second-level cache while each
// panel meets them.
func (l linear) apply(dst, src *activations) {
	const blockValues, tile = 48 << 10, kernel.TileRows
	dst.resize(src.tokens, l.Rows)
	block := max(blockValues/l.Cols/tile, 1) * tile
	for from := 0; from < l.Rows; {
		to := from + block
		if to+tile > l.Rows { // Less than a tile would be left.
			to = l.Rows
		}
		for i := range src.panels() {
			kernel.Mul(dst.panel(i)[from:to], l.Slice(from, to), l.bias[from:to], src.panel(i), src.lanes(i))
		}
		from = to
	}
}

func (n norm) apply(x, add *activations) {
	for i := range x.panels() {
		kernel.AddNorm(x.panel(i), add.panel(i), n.gain, n.bias, n.epsilon)
	}
}
