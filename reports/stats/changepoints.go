package stats

import (
	"math"
	"slices"
)

// A Shift is a lasting change in the level of a noisy series.
type Shift struct {
	// At indexes the first sample at the new level. It is very likely to be from Earliest to Latest.
	At, Earliest, Latest int
	Before, After        float64 // the medians of the stretches on either side
}

// shortestLevel is how many samples it takes to show a level. One alone is an outlier.
const shortestLevel = 2

// Noise estimates the standard deviation of x about its levels. It looks at the differences of
// neighbours, which a shift barely disturbs. A short series says little, so a guess counts as a few samples.
func Noise(x []float64, guess float64) float64 {
	const guessWeight, clipped = 4, 4.5 // a median of sizes is two thirds of a standard deviation
	sizes := []float64{guess}
	for i := 1; i < len(x); i++ {
		sizes = append(sizes, math.Abs(x[i]-x[i-1])/math.Sqrt2)
	}
	limit, sum, n := clipped*Median(sizes), guessWeight*guess*guess, float64(guessWeight)
	for _, size := range sizes[1:] {
		if size <= limit {
			sum, n = sum+size*size, n+1
		}
	}
	return math.Sqrt(sum / n)
}

// Shifts finds the change points of x that are at least of some size, given its [Noise].
//
// It cuts x where that most lowers the squared error about the pieces' means, at a price for each cut
// that noise alone rarely pays (optimal partitioning; Jackson et al., 2005). Lone outliers are tamed first.
func Shifts(x []float64, noise, least float64) []Shift {
	if len(x) < 2*shortestLevel {
		return nil
	}
	cost := squaredError(tamed(x, 2*noise))
	cuts := partition(len(x), cost, noise*noise*(2*math.Log(float64(len(x)))+5))
	level := func(i int) float64 { return Median(x[cuts[i]:cuts[i+1]]) }
	for len(cuts) > 2 {
		smallest, size := 0, least
		for i := 1; i < len(cuts)-1; i++ {
			if d := math.Abs(level(i) - level(i-1)); d < size {
				smallest, size = i, d
			}
		}
		if smallest == 0 {
			break
		}
		cuts = slices.Delete(cuts, smallest, smallest+1)
	}

	var shifts []Shift
	for i := 1; i < len(cuts)-1; i++ {
		from, at, to := cuts[i-1], cuts[i], cuts[i+1]
		s := Shift{At: at, Earliest: at, Latest: at, Before: level(i - 1), After: level(i)}
		const plausible = 6 // twice the logarithm of odds of 20 to 1
		for other := from + 1; other < to; other++ {
			if cost(from, other)+cost(other, to) <= cost(from, at)+cost(at, to)+plausible*noise*noise {
				s.Earliest, s.Latest = min(s.Earliest, other), max(s.Latest, other)
			}
		}
		shifts = append(shifts, s)
	}
	return shifts
}

// tamed brings each sample within reach of the median of it and its two neighbours, which leaves a step as it is.
func tamed(x []float64, reach float64) []float64 {
	y := make([]float64, len(x))
	for i := range x {
		first := min(max(i-1, 0), len(x)-3)
		middle := Median(x[first : first+3])
		y[i] = min(max(x[i], middle-reach), middle+reach)
	}
	return y
}

// squaredError returns a function that gives, in constant time, the error of x[from:to] about its mean.
func squaredError(x []float64) func(from, to int) float64 {
	sums, squares := make([]float64, len(x)+1), make([]float64, len(x)+1)
	for i, value := range x {
		value -= x[0] // keeps the sums small
		sums[i+1], squares[i+1] = sums[i]+value, squares[i]+value*value
	}
	return func(from, to int) float64 {
		sum := sums[to] - sums[from]
		return squares[to] - squares[from] - sum*sum/float64(to-from)
	}
}

// partition returns the bounds, from 0 to n, of the pieces with the least cost.
func partition(n int, cost func(from, to int) float64, price float64) []int {
	best, start := make([]float64, n+1), make([]int, n+1)
	for end := shortestLevel; end <= n; end++ {
		best[end] = cost(0, end)
		for from := shortestLevel; from <= end-shortestLevel; from++ {
			if total := best[from] + price + cost(from, end); total < best[end] {
				best[end], start[end] = total, from
			}
		}
	}
	cuts := []int{n}
	for end := n; end > 0; end = start[end] {
		cuts = append(cuts, start[end])
	}
	slices.Reverse(cuts)
	return cuts
}
