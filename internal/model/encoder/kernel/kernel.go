// Package kernel is the arithmetic of the encoder and of the vector scan, in assembly for
// AVX2 and NEON. Other processors, and the build tag purego, get plain Go.
//
// Activations are held in panels: a []Row has one Row for each feature, and in it one lane
// for each of 16 tokens. So a product reads the weights where they lie in the model's file,
// with no repacking, and softmax and layer norm never add across a register.
//
// Functions panic if their arguments' sizes do not agree.
package kernel

// Lanes is how many tokens a panel holds.
const Lanes = 16

// TileRows is how many rows of a matrix [Mul] keeps in registers. It is slow with fewer.
const TileRows = 6

// A Row is one feature of a panel's tokens.
type Row = [Lanes]float32

// A Matrix has its element (r, c) at Data[r*Stride+c].
type Matrix struct {
	Data               []float32
	Rows, Cols, Stride int
}

// Slice returns the rows from up to to.
func (m Matrix) Slice(from, to int) Matrix {
	return Matrix{Data: m.Data[from*m.Stride:], Rows: to - from, Cols: m.Cols, Stride: m.Stride}
}

// Row returns one row.
func (m Matrix) Row(r int) []float32 { return m.Data[r*m.Stride:][:m.Cols] }

// Mul sets dst to m·src + bias, in at least the first lanes lanes. The others get their
// product or zero. Bias may be nil. Dst and src must not overlap.
func Mul(dst []Row, m Matrix, bias []float32, src []Row, lanes int) {
	if len(dst) != m.Rows || len(src) != m.Cols || bias != nil && len(bias) != m.Rows ||
		m.Stride < m.Cols || len(m.Data) < (m.Rows-1)*m.Stride+m.Cols {
		panic("kernel: the sizes of a product do not agree")
	}
	if !accelerated || m.Rows < TileRows || m.Cols == 0 {
		mulGo(dst, m, bias, src)
		return
	}
	var zeros [TileRows]float32
	for r := 0; r < m.Rows; r += TileRows {
		r := min(r, m.Rows-TileRows) // The last tile overlaps the one before.
		start := &zeros[0]
		if bias != nil {
			start = &bias[r]
		}
		if lanes > Lanes/2 {
			tile(&dst[r], &m.Data[r*m.Stride], m.Stride, &src[0], m.Cols, start)
		} else {
			halfTile(&dst[r], &m.Data[r*m.Stride], m.Stride, &src[0], m.Cols, start)
		}
	}
}

// GELU replaces each x by x·Φ(x).
func GELU(x []Row) {
	if accelerated && len(x) > 0 {
		gelu(&x[0], len(x))
		return
	}
	geluGo(x)
}

// Softmax replaces each lane by the softmax of its values times scale, which is positive.
func Softmax(x []Row, scale float32) {
	if accelerated && len(x) > 0 {
		softmax(&x[0], len(x), scale*log2e)
		return
	}
	softmaxGo(x, scale*log2e)
}

// AddNorm replaces each lane of x by the layer norm of x + add.
func AddNorm(x, add []Row, gain, bias []float32, epsilon float32) {
	if len(add) != len(x) || len(gain) != len(x) || len(bias) != len(x) {
		panic("kernel: the sizes of a layer norm do not agree")
	}
	if accelerated && len(x) > 0 {
		addNorm(&x[0], &add[0], len(x), &gain[0], &bias[0], 1/float32(len(x)), epsilon)
		return
	}
	addNormGo(x, add, gain, bias, epsilon)
}

// Dots sets out[i] to the dot product of query and row i of matrix, which is len(out) rows
// of len(query) values. It is exact for rows of up to 131,071 values.
func Dots(query, matrix []int8, out []int32) {
	if len(matrix) != len(out)*len(query) {
		panic("kernel: the sizes of a scan do not agree")
	}
	const step = 32
	done := 0
	if accelerated && len(out) > 0 && len(query) >= step {
		done = len(query) / step * step
		// Assembly cannot be preempted, so one call must not hold up a garbage collection.
		const batch = 4096
		for r := 0; r < len(out); r += batch {
			dots(&query[0], done, &matrix[r*len(query)], len(query), &out[r], min(batch, len(out)-r))
		}
	} else {
		clear(out)
	}
	if done < len(query) {
		for r := range out {
			out[r] += dotGo(query[done:], matrix[r*len(query)+done:])
		}
	}
}
