package stats

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
)

// Darwin's differences in the height of 15 pairs of maize plants, in eighths of an inch, as
// Fisher analyses them in The Design of Experiments (1935), chapter 3.
var darwin = []float64{49, -67, 8, 16, 6, 23, 28, 41, 14, 29, 56, 24, 75, 60, -48}

func near(t *testing.T, what string, got, want []float64, tolerance float64) {
	t.Helper()
	if !floats.EqualApprox(got, want, tolerance) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func TestPublishedExamples(t *testing.T) {
	// Fisher counts 1,726 of the 32,768 arrangements as being at least as extreme.
	near(t, "sign flip", []float64{SignFlip(darwin)}, []float64{1726.0 / 32768}, 1e-12)

	// Student's sleep data (1908), as R's t.test prints them.
	i := MeanInterval([]float64{1.2, 2.4, 1.3, 1.3, 0, 1.0, 1.8, 0.8, 4.6, 1.4}, 0.95)
	near(t, "t interval", []float64{i.Estimate, i.Low, i.High}, []float64{1.58, 0.7001142, 2.4598858}, 1e-6)

	// The depression scores of Hollander and Wolfe's Nonparametric Statistical Methods, example 3.1.
	depression := floats.SubTo(make([]float64, 9),
		[]float64{0.878, 0.647, 0.598, 2.05, 1.06, 1.29, 1.06, 3.14, 1.29},
		[]float64{1.83, 0.50, 1.62, 2.48, 1.68, 1.88, 1.55, 3.06, 1.30})
	i = HodgesLehmann(depression, 0.95)
	near(t, "signed rank", []float64{SignedRank(depression), i.Estimate, i.Low, i.High}, []float64{0.0390625, -0.46, -0.786, -0.01}, 1e-9)

	// The 15 p-values of Benjamini and Hochberg (1995), section 4: they reject four, and Holm three.
	p := []float64{0.0001, 0.0004, 0.0019, 0.0095, 0.0201, 0.0278, 0.0298, 0.0344, 0.0459, 0.3240, 0.4262, 0.5719, 0.6528, 0.7590, 1}
	slices.Reverse(p)
	near(t, "Benjamini-Hochberg", BenjaminiHochberg(p)[8:], []float64{0.063857, 0.063857, 0.0603, 0.035625, 0.0095, 0.003, 0.0015}, 1e-6)
	near(t, "Holm", Holm(p)[8:], []float64{0.278, 0.278, 0.2211, 0.114, 0.0247, 0.0056, 0.0015}, 1e-9)
}

func TestFewSamples(t *testing.T) {
	if i := HodgesLehmann([]float64{1, 2, 3, 4, 6}, 0.99); i != (Interval{3, 1, 6, 0.9375}) {
		t.Errorf("five samples give %+v", i)
	}
	if i := HodgesLehmann([]float64{2}, 0.99); i != (Interval{2, 2, 2, 0}) {
		t.Errorf("one sample gives %+v", i)
	}
	near(t, "p", []float64{SignFlip(nil), SignedRank([]float64{0, 0}), SignedRank([]float64{1, 1, 1, -1}), SignFlip([]float64{1, 1, 1, 0})},
		[]float64{1, 1, 0.625, 0.25}, 0)
	if FewestSamples(0.05) != 6 || FewestSamples(0.01) != 8 {
		t.Error("2/2^n first falls below 5% at 6, and below 1% at 8")
	}
}

// With equal magnitudes both tests are the sign test, whose p-value is a binomial tail.
func TestLargeSamples(t *testing.T) {
	x := make([]float64, 100)
	for i := range x {
		x[i] = math.Copysign(1, float64(i)-39.5)
	}
	near(t, "40 of 100", []float64{SignFlip(x), SignedRank(x)}, []float64{0.0569, 0.0569}, 0.012)
}

// Under the null hypothesis every pattern of signs is as likely, so counting them gives the exact rate.
func TestStoppingOnPrecisionKeepsTheLevel(t *testing.T) {
	const rounds, level = 11, 0.05
	random := rand.New(rand.NewPCG(3, 4))
	for range 8 {
		var magnitudes [rounds]float64
		for i := range magnitudes {
			magnitudes[i] = math.Abs(random.NormFloat64())
		}
		alarms := 0
		for signs := range 1 << rounds {
			var x []float64
			for len(x) < 6 || len(x) < rounds && BlindMargin(x, 1-level) > 0.8 {
				x = append(x, magnitudes[len(x)]*float64(signs>>len(x)&1*2-1))
			}
			if SignedRank(x) <= level {
				alarms++
			}
		}
		if rate := float64(alarms) / (1 << rounds); rate > level || rate < level/2 {
			t.Errorf("the rate of false alarms is %v", rate)
		}
	}
}

func TestMedianAgreesWithSorting(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 2000 {
		x, distinct := make([]float64, 1+random.IntN(40)), 1+random.IntN(50)
		for i := range x {
			x[i] = float64(random.IntN(distinct))
		}
		sorted := slices.Sorted(slices.Values(x))
		if got, want := Median(x), (sorted[(len(x)-1)/2]+sorted[len(x)/2])/2; got != want {
			t.Fatalf("the median of %v is %v, not %v", x, want, got)
		}
	}
}
