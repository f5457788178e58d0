package abtest

import "math"

// z is the width of a 95% interval, in standard errors.
const z = 1.96

// An Estimate is a value with its 95% confidence interval.
type Estimate struct {
	Value float64 `json:"value"`
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
}

// share uses Wilson's interval, which holds for few samples and for none or all right.
func share(right, asked int) Estimate {
	if asked == 0 {
		return Estimate{High: 1}
	}
	n := float64(asked)
	p, scale := float64(right)/n, 1+z*z/n
	middle, half := (p+z*z/(2*n))/scale, z*math.Sqrt(p*(1-p)/n+z*z/(4*n*n))/scale
	return Estimate{p, max(middle-half, 0), min(middle+half, 1)}
}

// lead is the difference of two shares of the same questions, given how many only one
// side got right. Its interval is Bonett and Price's, which adds one to each count.
func lead(gained, lost, asked int) Estimate {
	n := float64(asked + 2)
	g, l := float64(gained+1)/n, float64(lost+1)/n
	half := z * math.Sqrt((g+l-(g-l)*(g-l))/n)
	return Estimate{float64(gained-lost) / float64(max(asked, 1)), max(g-l-half, -1), min(g-l+half, 1)}
}

// mean uses Student's interval, cut off at 0. Of one value it is that value alone.
func mean(values []float64) Estimate {
	n, sum, squares := float64(len(values)), 0.0, 0.0
	for _, v := range values {
		sum += v
	}
	m := sum / max(n, 1)
	if n < 2 {
		return Estimate{m, m, m}
	}
	for _, v := range values {
		squares += (v - m) * (v - m)
	}
	half := student(len(values)-1) * math.Sqrt(squares/(n-1)/n)
	return Estimate{m, max(m-half, 0), m + half}
}

// student is z for a mean with some degrees of freedom, to within 1%.
func student(freedom int) float64 {
	if few := []float64{12.71, 4.30, 3.18}; freedom <= len(few) {
		return few[freedom-1]
	}
	f := float64(freedom)
	return z + 2.37/f + 3.4/(f*f)
}
