package gpu

import (
	"math"
	"math/bits"

	"github.com/shaderdb/shaderdb/compiler/ir"
)

// A Setup is a point, a line or a triangle as its fragments see it. An input is
//
//	v0 + b1*(v1 - v0) + b2*(v2 - v0)
//
// where b1 and b2 come from [Setup.Barycentric], which is the plane equation that hardware takes.
type Setup struct {
	// Vertices holds v0, v1 and v2. Two-sided colours are already chosen, and a point's
	// ir.SlotPointCoord is filled in.
	Vertices [3]*Slots
	// Flat holds the inputs that are not interpolated, with ir.SlotLayer, ir.SlotViewport
	// and ir.SlotPrimitiveID.
	Flat        *Slots
	FrontFacing bool

	Samples   int  // of each pixel; at least 1
	PerSample bool // whether the quads are for one sample alone
	Sample    int  // which one that is, or else 0

	weights [3]plane // of each vertex, divided by w
	w       [3]float64
	depth   plane
}

// NewSetup returns a front-facing triangle of one sample a pixel. Its corners are x, y and
// depth in the window, and w. The caller supplies the inputs.
func NewSetup(corners [3][4]float64) *Setup {
	s := &Setup{FrontFacing: true, Samples: 1}
	var v [3]homogeneous
	for i, c := range corners {
		v[i] = homogeneous{c[0] * c[3], c[1] * c[3], c[2] * c[3], c[3]}
	}
	s.solve(v)
	return s
}

// A plane is a linear function of window coordinates.
type plane struct{ dx, dy, origin float64 }

func (p plane) at(x, y float64) float64 { return p.dx*x + p.dy*y + p.origin }

// A Point is a place in window coordinates.
type Point struct{ X, Y float32 }

// Center returns the centre of one of the quad's pixels.
func (q *Quad) Center(pixel int) Point {
	return Point{float32(q.X+int32(pixel&1)) + 0.5, float32(q.Y+int32(pixel>>1)) + 0.5}
}

// Locate returns where a pixel's inputs are evaluated under ir.AtCenter, ir.AtCentroid or ir.AtOwnSample.
func (s *Setup) Locate(q *Quad, pixel int, at ir.Sampling) Point {
	covered := q.Coverage[pixel]
	switch {
	case at == ir.AtCenter:
	case s.PerSample:
		return s.LocateSample(q, pixel, s.Sample)
	case at == ir.AtCentroid && covered != 0 && covered != 1<<s.Samples-1:
		return s.LocateSample(q, pixel, bits.TrailingZeros32(covered))
	}
	return q.Center(pixel)
}

// LocateSample returns the place of one of a pixel's samples.
func (s *Setup) LocateSample(q *Quad, pixel, sample int) Point {
	center, within := q.Center(pixel), SamplePosition(s.Samples, sample)
	return Point{center.X - 0.5 + within.X, center.Y - 0.5 + within.Y}
}

// Barycentric returns the weights of v1 and v2 at a point, for ir.Smooth or ir.NoPerspective inputs.
func (s *Setup) Barycentric(p Point, how ir.Interpolation) (b1, b2 float32) {
	x, y := float64(p.X), float64(p.Y)
	w0, w1, w2 := s.weights[0].at(x, y), s.weights[1].at(x, y), s.weights[2].at(x, y)
	if how == ir.NoPerspective {
		return float32(w1 * s.w[1]), float32(w2 * s.w[2])
	}
	sum := w0 + w1 + w2
	return float32(w1 / sum), float32(w2 / sum)
}

// Interpolate returns a component of an input at barycentric coordinates.
func (s *Setup) Interpolate(slot ir.Slot, component int, b1, b2 float32) uint32 {
	v0, v1, v2 := s.Vertices[0][slot].Float(component), s.Vertices[1][slot].Float(component), s.Vertices[2][slot].Float(component)
	partial := float32(math.FMA(float64(v2-v0), float64(b2), float64(v0)))
	return math.Float32bits(float32(math.FMA(float64(v1-v0), float64(b1), float64(partial))))
}

// A Plane is a linear function of window coordinates, as the factors of x and y, and the constant.
type Plane [3]float32

// Plane returns a component of an input as hardware iterates it: divided by w, if it is ir.Smooth.
func (s *Setup) Plane(slot ir.Slot, component int, how ir.Interpolation) Plane {
	var values [3]float64
	for i, v := range s.Vertices {
		if values[i] = float64(v[slot].Float(component)); how == ir.NoPerspective {
			values[i] *= s.w[i]
		}
	}
	return s.weighted(values)
}

// InverseW returns the plane of 1/w.
func (s *Setup) InverseW() Plane { return s.weighted([3]float64{1, 1, 1}) }

func (s *Setup) weighted(values [3]float64) Plane {
	var sum plane
	for i, w := range s.weights {
		sum = plane{sum.dx + w.dx*values[i], sum.dy + w.dy*values[i], sum.origin + w.origin*values[i]}
	}
	return Plane{float32(sum.dx), float32(sum.dy), float32(sum.origin)}
}

// FragCoord returns ir.SysFragCoord for a pixel: x, y, depth and 1/w.
func (s *Setup) FragCoord(q *Quad, pixel int) [4]float32 {
	return s.At(s.Locate(q, pixel, ir.AtOwnSample))
}

// At returns x, y, depth and 1/w at a point.
func (s *Setup) At(p Point) [4]float32 {
	x, y := float64(p.X), float64(p.Y)
	return [4]float32{p.X, p.Y, float32(s.depth.at(x, y)), float32(s.weights[0].at(x, y) + s.weights[1].at(x, y) + s.weights[2].at(x, y))}
}

// MaxSamples is the most samples that a pixel has.
const MaxSamples = 8

// samplePatterns holds Direct3D's and Vulkan's standard patterns, in sixteenths of a pixel.
// The pattern for n samples starts at index n.
var samplePatterns = [2 * MaxSamples][2]uint8{
	1: {8, 8},
	2: {12, 12}, {4, 4},
	4: {6, 2}, {14, 6}, {2, 10}, {10, 14},
	8: {9, 5}, {7, 11}, {13, 9}, {5, 3}, {3, 13}, {1, 7}, {11, 15}, {15, 1},
}

// SamplePosition returns where in its pixel a sample lies. The count is a power of two.
func SamplePosition(samples, sample int) Point {
	p := samplePatterns[samples+sample&(samples-1)]
	return Point{float32(p[0]) / 16, float32(p[1]) / 16}
}
