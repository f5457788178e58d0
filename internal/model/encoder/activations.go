package encoder

import "github.com/lore/lore/internal/model/encoder/kernel"

// activations are a vector for each token, in panels of [kernel.Lanes] tokens.
type activations struct {
	rows             []kernel.Row
	tokens, features int
}

// resize leaves the content undefined.
func (a *activations) resize(tokens, features int) {
	a.tokens, a.features = tokens, features
	grow(&a.rows, a.panels()*features)
}

func (a *activations) panels() int { return (a.tokens + kernel.Lanes - 1) / kernel.Lanes }

func (a *activations) panel(i int) []kernel.Row { return a.rows[i*a.features:][:a.features] }

// lanes is how many of a panel's lanes hold a token.
func (a *activations) lanes(i int) int { return min(kernel.Lanes, a.tokens-i*kernel.Lanes) }

func (a *activations) token(t int) (panel []kernel.Row, lane uint) {
	return a.panel(t / kernel.Lanes), uint(t) % kernel.Lanes
}

// byToken copies a into buf, as a matrix with a row for each token.
func (a *activations) byToken(buf *[]float32) kernel.Matrix {
	m := matrixIn(buf, a.tokens, a.features)
	for t := range a.tokens {
		panel, lane := a.token(t)
		row := m.Row(t)[:len(panel)]
		for f := range panel {
			row[f] = panel[f][lane]
		}
	}
	return m
}

// byFeature copies a into buf, as a matrix with a row for each feature.
func (a *activations) byFeature(buf *[]float32) kernel.Matrix {
	m := matrixIn(buf, a.features, a.tokens)
	for i := range a.panels() {
		panel := a.panel(i)
		for f := range panel {
			*(*kernel.Row)(m.Data[f*m.Stride+i*kernel.Lanes:]) = panel[f]
		}
	}
	return m
}

// matrixIn pads each row to an odd number of cache lines, so that a column spreads over
// all of the cache's sets.
func matrixIn(buf *[]float32, rows, cols int) kernel.Matrix {
	stride := ((cols+kernel.Lanes-1)/kernel.Lanes | 1) * kernel.Lanes
	return kernel.Matrix{Data: grow(buf, rows*stride), Rows: rows, Cols: cols, Stride: stride}
}

func grow[T any](buf *[]T, n int) []T {
	if cap(*buf) < n {
		*buf = make([]T, n)
	}
	*buf = (*buf)[:n]
	return *buf
}
