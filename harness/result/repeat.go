package result

import (
	"math"
	"slices"
)

// WaverPercent is how far a driver's figures may differ between two compiles of one program, and still be
// compared. LLVM's code for radeonsi, for one, differs by an instruction in a few programs out of thousands.
const WaverPercent = 1

// WithinWaver reports whether two values differ by less than [WaverPercent], or were both not measured.
func WithinWaver(a, b float64) bool {
	return a == b || math.IsNaN(a) && math.IsNaN(b) || 100*math.Abs(a-b) < WaverPercent*math.Abs(a)
}

// A Repetition says how well one build repeated itself. The worse is the greater.
type Repetition int

// The repetitions.
const (
	Exact    Repetition = iota
	Wavering            // allowed only to drivers
	Unstable
)

// Repeats judges two outcomes that one build gave for one program on this target.
func (t *Target) Repeats(first, second *Outcome) Repetition {
	alike := func(a, b Shader) bool { return a.Key == b.Key && slices.EqualFunc(a.Values, b.Values, WithinWaver) }
	switch {
	case first.SameCode(second):
		return Exact
	case t.Driver != "" && first.Status == second.Status && slices.EqualFunc(first.Shaders, second.Shaders, alike):
		return Wavering
	}
	return Unstable
}
