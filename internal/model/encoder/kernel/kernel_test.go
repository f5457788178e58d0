package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// both runs a test with the assembly, if the processor has it, and with plain Go.
func both(t *testing.T, test func(*testing.T, *rand.Rand)) {
	defer func(was bool) { accelerated = was }(accelerated)
	if accelerated {
		t.Run("assembly", func(t *testing.T) { test(t, rand.New(rand.NewPCG(1, 2))) })
	}
	accelerated = false
	t.Run("plain", func(t *testing.T) { test(t, rand.New(rand.NewPCG(1, 2))) })
}

func floats(r *rand.Rand, n int, scale float64) []float32 {
	x := make([]float32, n)
	for i := range x {
		x[i] = float32(r.NormFloat64() * scale)
	}
	return x
}

// panel returns rows, and checks at the test's end that those around them are untouched.
func panel(t *testing.T, r *rand.Rand, rows int, scale float64) []Row {
	x := make([]Row, rows+2)
	for i := range x {
		x[i] = Row(floats(r, Lanes, scale))
	}
	before, after := x[0], x[rows+1]
	t.Cleanup(func() {
		if x[0] != before || x[rows+1] != after {
			t.Errorf("a write missed a panel of %d rows", rows)
		}
	})
	return x[1 : rows+1]
}

func near(t *testing.T, got float32, want, tolerance float64) {
	if !(math.Abs(float64(got)-want) <= tolerance*max(1, math.Abs(want))) {
		t.Helper()
		t.Fatalf("got %g, want %g", got, want)
	}
}

func TestMul(t *testing.T) {
	both(t, func(t *testing.T, r *rand.Rand) {
		for range 400 {
			m := Matrix{Rows: 1 + r.IntN(26), Cols: r.IntN(40)}
			m.Stride = m.Cols + r.IntN(3)
			m.Data = floats(r, (m.Rows-1)*m.Stride+m.Cols, 1)
			src, dst, lanes := panel(t, r, m.Cols, 1), panel(t, r, m.Rows, 1), 1+r.IntN(Lanes)
			bias := [][]float32{nil, floats(r, m.Rows, 1)}[r.IntN(2)]
			Mul(dst, m, bias, src, lanes)
			for row := range dst {
				for l, got := range dst[row] {
					want := 0.0
					if bias != nil {
						want = float64(bias[row])
					}
					for k, w := range m.Row(row) {
						want += float64(w) * float64(src[k][l])
					}
					if l < lanes || got != 0 {
						near(t, got, want, 1e-5)
					}
				}
			}
		}
	})
}

func TestGELU(t *testing.T) {
	both(t, func(t *testing.T, r *rand.Rand) {
		for _, scale := range []float64{0, 0.01, 1, 4, 1e30} {
			x := panel(t, r, 301, scale)
			was := slices.Clone(x)
			GELU(x)
			for row := range x {
				for l, v := range was[row] {
					near(t, x[row][l], float64(v)*math.Erfc(-float64(v)/math.Sqrt2)/2, 3e-7)
				}
			}
		}
	})
}

func TestSoftmax(t *testing.T) {
	both(t, func(t *testing.T, r *rand.Rand) {
		for rows := range 70 {
			x := panel(t, r, rows, []float64{0, 1, 10, 1e4}[rows%4])
			was := slices.Clone(x)
			Softmax(x, 0.25)
			for row := range x {
				for l, v := range was[row] {
					sum := 0.0
					for _, other := range was {
						sum += math.Exp((float64(other[l]) - float64(v)) * 0.25)
					}
					near(t, x[row][l], 1/sum, 1e-6)
				}
			}
		}
	})
}

func TestAddNorm(t *testing.T) {
	both(t, func(t *testing.T, r *rand.Rand) {
		const epsilon = 0.01
		for rows := range 50 {
			x, add := panel(t, r, rows, float64(rows%3)), panel(t, r, rows, float64(rows%2))
			was, gain, bias := slices.Clone(x), floats(r, rows, 1), floats(r, rows, 1)
			AddNorm(x, add, gain, bias, epsilon)
			for l := range Lanes {
				var mean, square float64
				for row := range x {
					v := float64(was[row][l] + add[row][l])
					mean, square = mean+v/float64(rows), square+v*v/float64(rows)
				}
				for row := range x {
					normal := (float64(was[row][l]+add[row][l]) - mean) / math.Sqrt(square-mean*mean+epsilon)
					near(t, x[row][l], normal*float64(gain[row])+float64(bias[row]), 1e-5)
				}
			}
		}
	})
}

func TestDots(t *testing.T) {
	both(t, func(t *testing.T, r *rand.Rand) {
		for _, shape := range [][2]int{{0, 384}, {3, 0}, {5, 1}, {5, 31}, {8200, 32}, {5, 33}, {7, 384}, {7, 1000}} {
			rows, length := shape[0], shape[1]
			for _, value := range []func() int8{func() int8 { return int8(r.Int()) }, func() int8 { return math.MinInt8 }} {
				data := make([]int8, (rows+1)*length)
				for i := range data {
					data[i] = value()
				}
				query, matrix := data[:length], data[length:]
				got, want := slices.Repeat([]int32{7}, rows), make([]int32, rows)
				for i, v := range matrix {
					want[i/length] += int32(v) * int32(query[i%length])
				}
				if Dots(query, matrix, got); !slices.Equal(got, want) {
					t.Errorf("%d rows of %d are wrong", rows, length)
				}
			}
		}
	})
}

func TestWrongSizesNeverReachTheAssembly(t *testing.T) {
	x := make([]Row, 6)
	for name, call := range map[string]func(){
		"short matrix": func() { Mul(x, Matrix{make([]float32, 35), 6, 6, 6}, nil, x, 1) },
		"short bias":   func() { Mul(x, Matrix{make([]float32, 36), 6, 6, 6}, make([]float32, 5), x, 1) },
		"short gain":   func() { AddNorm(x, x, make([]float32, 5), make([]float32, 6), 1) },
		"short scan":   func() { Dots(make([]int8, 32), make([]int8, 63), make([]int32, 2)) },
	} {
		func() {
			defer func() {
				if recover() == nil {
					t.Errorf("%s was accepted", name)
				}
			}()
			call()
		}()
	}
}

func BenchmarkMul(b *testing.B) {
	r := rand.New(rand.NewPCG(1, 2))
	m := Matrix{floats(r, 1536*384, 1), 1536, 384, 384}
	src, dst := make([]Row, m.Cols), make([]Row, m.Rows)
	for b.Loop() {
		Mul(dst, m, nil, src, Lanes)
	}
	b.ReportMetric(float64(b.N)*float64(2*len(m.Data)*Lanes)/b.Elapsed().Seconds()/1e9, "GFLOPS")
}

func BenchmarkDots(b *testing.B) {
	query, out := make([]int8, 384), make([]int32, 100_000)
	matrix := slices.Repeat([]int8{1}, len(query)*len(out))
	b.SetBytes(int64(len(matrix)))
	for b.Loop() {
		Dots(query, matrix, out)
	}
}
