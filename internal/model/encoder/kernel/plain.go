package kernel

import "math"

const log2e = math.Log2E

// These are minimax fits, highest power first, which the assembly reads too.
var (
	// exp2Terms give 2^f for f within ±½, to a relative error of 1e-7.
	exp2Terms = [6]float32{0.00132647352, 0.00967151753, 0.0555073377, 0.24022242, 0.693146978, 1}
	// tailTerms give log₂ Φ(−t) for t up to tailEnd, so that t·Φ(−t) is right to 1e-7.
	tailTerms = [7]float32{2.79811699e-05, -0.000722887161, 0.00792235966, -0.0531561379, -0.458971019, -1.1511338, -1}
	tailEnd   = float32(6)
	// leastPower keeps softmax's weights, and their products, from being slow subnormals.
	leastPower = float32(-64)
)

func horner(terms []float32, x float32) (y float32) {
	for _, term := range terms {
		y = y*x + term
	}
	return y
}

// exp2 needs x between leastPower and 0.
func exp2(x float32) float32 {
	whole := int32(x - 0.5)
	return horner(exp2Terms[:], x-float32(whole)) * math.Float32frombits(uint32(whole+127)<<23)
}

func mulGo(dst []Row, m Matrix, bias []float32, src []Row) {
	for r := range dst {
		var start float32
		if bias != nil {
			start = bias[r]
		}
		weights := m.Row(r)[:len(src)]
		for half := 0; half < Lanes; half += 8 { // Eight sums fit in registers.
			a, b, c, d, e, f, g, h := start, start, start, start, start, start, start, start
			for k, w := range weights {
				x := (*[8]float32)(src[k][half&8:])
				a, b, c, d = a+w*x[0], b+w*x[1], c+w*x[2], d+w*x[3]
				e, f, g, h = e+w*x[4], f+w*x[5], g+w*x[6], h+w*x[7]
			}
			*(*[8]float32)(dst[r][half:]) = [8]float32{a, b, c, d, e, f, g, h}
		}
	}
}

// geluGo uses x·Φ(x) = max(x, 0) − |x|·Φ(−|x|).
func geluGo(x []Row) {
	for r := range x {
		for l, v := range &x[r] {
			t := min(max(v, -v), tailEnd)
			x[r][l] = max(v, 0) - t*exp2(horner(tailTerms[:], t))
		}
	}
}

// softmaxGo is to the base 2.
func softmaxGo(x []Row, scale float32) {
	for l := range Lanes {
		top, sum := float32(math.Inf(-1)), float32(0)
		for r := range x {
			top = max(top, x[r][l])
		}
		for r := range x {
			x[r][l] = exp2(max((x[r][l]-top)*scale, leastPower))
			sum += x[r][l]
		}
		for r := range x {
			x[r][l] /= sum
		}
	}
}

func addNormGo(x, add []Row, gain, bias []float32, epsilon float32) {
	for l := range Lanes {
		var mean, variance float32
		for r := range x {
			x[r][l] += add[r][l]
			mean += x[r][l]
		}
		mean /= float32(len(x))
		for r := range x {
			x[r][l] -= mean
			variance += x[r][l] * x[r][l]
		}
		scale := float32(1 / math.Sqrt(float64(variance/float32(len(x))+epsilon)))
		for r := range x {
			x[r][l] = x[r][l]*scale*gain[r] + bias[r]
		}
	}
}

func dotGo(a, b []int8) (sum int32) {
	b = b[:len(a)]
	for i, v := range a {
		sum += int32(v) * int32(b[i])
	}
	return sum
}
