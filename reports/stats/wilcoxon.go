package stats

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"
)

// exactRanks is the most samples for which the distribution of the rank sum is enumerated.
const exactRanks = 50

// SignedRank returns the two-sided p-value of Wilcoxon's signed-rank test that x is symmetric
// about zero. Zeros are left out, and ties share their ranks.
func SignedRank(x []float64) float64 {
	x = nonzero(x)
	slices.SortFunc(x, func(a, b float64) int { return cmp.Compare(math.Abs(a), math.Abs(b)) })
	ranks := make([]int, len(x)) // doubled, so that shared ones are whole
	var positive, negative int
	for first, end := 0, 0; first < len(x); first = end {
		for end < len(x) && math.Abs(x[end]) == math.Abs(x[first]) {
			end++
		}
		for i := first; i < end; i++ {
			if ranks[i] = first + end + 1; x[i] > 0 {
				positive += ranks[i]
			} else {
				negative += ranks[i]
			}
		}
	}
	return min(1, 2*rankSumCDF(ranks)(min(positive, negative)))
}

// HodgesLehmann returns the median of the pairwise means of x, which must not be empty, with the
// interval that [SignedRank] would not reject. If x is too short to reach the confidence asked
// for, the interval is its range and has the confidence of that.
func HodgesLehmann(x []float64, confidence float64) Interval {
	means := make([]float64, 0, len(x)*(len(x)+1)/2)
	ranks := make([]int, len(x))
	for i := range x {
		ranks[i] = 2 * (i + 1)
		for _, other := range x[i:] {
			means = append(means, (x[i]+other)/2)
		}
	}
	slices.Sort(means)
	cdf, outside := rankSumCDF(ranks), 0
	for cdf(2*(outside+1)) <= (1-confidence)/2 {
		outside++
	}
	return Interval{Median(means), means[outside], means[len(means)-1-outside], min(confidence, 1-2*cdf(0))}
}

// rankSumCDF returns the distribution function of the sum of a random subset of doubled ranks.
func rankSumCDF(ranks []int) func(sum int) float64 {
	var total, squares int
	for _, r := range ranks {
		total, squares = total+r, squares+r*r
	}
	if len(ranks) > exactRanks {
		normal := distuv.Normal{Mu: float64(total) / 2, Sigma: math.Sqrt(float64(squares)) / 2}
		return func(sum int) float64 { return normal.CDF(float64(sum + 1)) } // with half a rank for continuity
	}
	chance := make([]float64, total+1)
	chance[0] = math.Ldexp(1, -len(ranks))
	for _, r := range ranks {
		for sum := total; sum >= r; sum-- {
			chance[sum] += chance[sum-r]
		}
	}
	for sum := range total {
		chance[sum+1] += chance[sum]
	}
	return func(sum int) float64 { return chance[min(sum, total)] }
}
