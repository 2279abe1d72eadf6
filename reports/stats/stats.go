// Package stats holds the tests that reports rest on. Each takes paired differences, one for
// each independent unit: an application for counts, a round for times. docs/statistics.md says why.
package stats

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// An Interval is an estimate with its confidence interval.
type Interval struct {
	Estimate   float64 `json:"estimate"`
	Low        float64 `json:"low"`
	High       float64 `json:"high"`
	Confidence float64 `json:"confidence"` // zero if there are too few samples for an interval
}

// Margin is half the interval's width.
func (i Interval) Margin() float64 { return (i.High - i.Low) / 2 }

// Percent turns an interval of log-ratios into one of percentage changes.
func (i Interval) Percent() Interval {
	return Interval{100 * math.Expm1(i.Estimate), 100 * math.Expm1(i.Low), 100 * math.Expm1(i.High), i.Confidence}
}

// MeanInterval returns the mean of x, which must not be empty, with Student's interval.
func MeanInterval(x []float64, confidence float64) Interval {
	if len(x) == 1 {
		return Interval{x[0], x[0], x[0], 0}
	}
	mean, deviation := stat.MeanStdDev(x, nil)
	margin := studentMargin(deviation, len(x), confidence)
	return Interval{mean, mean - margin, mean + margin, confidence}
}

func studentMargin(deviation float64, n int, confidence float64) float64 {
	return distuv.StudentsT{Sigma: 1, Nu: float64(n - 1)}.Quantile((1+confidence)/2) * stat.StdErr(deviation, float64(n))
}

// BlindMargin bounds the margin of x's mean from the magnitudes alone. Under the null hypothesis
// those say nothing of the signs, which are all that [SignedRank] tests. So sampling may go on
// until this margin is small without raising the rate of false alarms at all.
func BlindMargin(x []float64, confidence float64) float64 {
	if len(x) < 2 {
		return math.Inf(1)
	}
	magnitudes := make([]float64, len(x))
	for i, v := range x {
		magnitudes[i] = math.Abs(v)
	}
	// Folding a normal distribution shrinks its deviation by at most this factor, when its mean is zero.
	folded := math.Sqrt(1 - 2/math.Pi)
	return studentMargin(stat.StdDev(magnitudes, nil)/folded, len(x), confidence)
}

// Detectable returns the true change that an experiment with this interval finds 9 times in 10.
func (i Interval) Detectable() float64 {
	if i.Confidence == 0 {
		return 0
	}
	z := distuv.UnitNormal.Quantile
	return i.Margin() * (1 + z(0.9)/z((1+i.Confidence)/2))
}

// FewestSamples returns how many differences a test of their signs needs before it can reach a level.
func FewestSamples(level float64) int { return int(math.Ceil(math.Log2(2 / level))) }

// SignFlip returns the two-sided p-value of Fisher's randomization test: the share of the ways
// to flip signs in x that leave its sum as far from zero. It is exact for up to 20 differences
// other than zero, and beyond that a seeded estimate that errs on the large side.
func SignFlip(x []float64) float64 {
	x = nonzero(x)
	sum := floats.Sum(x)
	threshold := math.Abs(sum) - 1e-9*floats.Norm(x, 1) // ties count, whatever the rounding
	extreme, trials := 1, 1<<15
	if len(x) <= 20 {
		trials = 1 << len(x)
		for i := 1; i < trials; i++ { // in Gray code order, one flip at a time
			j := bits.TrailingZeros(uint(i))
			sum, x[j] = sum-2*x[j], -x[j]
			if math.Abs(sum) >= threshold {
				extreme++
			}
		}
		return float64(extreme) / float64(trials)
	}
	random := rand.NewPCG(1, 1)
	for range trials - 1 {
		sum = 0
		for chunk := range slices.Chunk(x, 64) {
			signs := random.Uint64()
			for i, v := range chunk {
				sum += math.Float64frombits(math.Float64bits(v) ^ signs>>i<<63)
			}
		}
		if math.Abs(sum) >= threshold {
			extreme++
		}
	}
	return float64(extreme) / float64(trials)
}

func nonzero(x []float64) []float64 {
	return slices.DeleteFunc(slices.Clone(x), func(v float64) bool { return v == 0 })
}

// Holm adjusts p-values so that rejecting those below a level keeps the chance of any false
// rejection below that level.
func Holm(p []float64) []float64 {
	adjusted, floor := make([]float64, len(p)), 0.0
	for rank, i := range ascending(p) {
		floor = max(floor, min(1, p[i]*float64(len(p)-rank)))
		adjusted[i] = floor
	}
	return adjusted
}

// BenjaminiHochberg adjusts p-values so that rejecting those below a level keeps the expected
// share of false rejections below that level.
func BenjaminiHochberg(p []float64) []float64 {
	adjusted, ceiling := make([]float64, len(p)), 1.0
	for rank, i := range slices.Backward(ascending(p)) {
		ceiling = min(ceiling, p[i]*float64(len(p))/float64(rank+1))
		adjusted[i] = ceiling
	}
	return adjusted
}

// ascending returns the indices of x in the order of their values.
func ascending(x []float64) []int {
	order := make([]int, len(x))
	floats.ArgsortStable(slices.Clone(x), order)
	return order
}

// Median returns the middle of x, which must not be empty, or the mean of its two middle values.
func Median(x []float64) float64 { return MedianInPlace(slices.Clone(x)) }

// MedianInPlace is like [Median], but leaves x in another order.
func MedianInPlace(x []float64) float64 {
	// Hoare's selection, until the middle value is in its place with none greater before it.
	middle, random := len(x)/2, rand.New(rand.NewPCG(1, 1))
	for low, high := 0, len(x)-1; low < high; {
		pivot, i, j := x[low+random.IntN(high-low+1)], low, high
		for i <= j {
			for x[i] < pivot {
				i++
			}
			for x[j] > pivot {
				j--
			}
			if i <= j {
				x[i], x[j], i, j = x[j], x[i], i+1, j-1
			}
		}
		if j < middle {
			low = i
		}
		if middle < i {
			high = j
		}
	}
	if len(x)%2 == 0 {
		return (floats.Max(x[:middle]) + x[middle]) / 2
	}
	return x[middle]
}
