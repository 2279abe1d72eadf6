package gpu

import (
	"math"

	"github.com/shaderdb/shaderdb/compiler/ir"
)

// TexCoordSets is how many sets of texture coordinates the fixed functions have.
const TexCoordSets = 8

// A Matrix is four columns.
type Matrix [4][4]float32

// Identity returns the matrix that changes nothing.
func Identity() Matrix { return Matrix{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}, {0, 0, 0, 1}} }

// Transposed returns the matrix whose columns are m's rows.
func (m Matrix) Transposed() (t Matrix) {
	for column := range m {
		for row := range m {
			t[row][column] = m[column][row]
		}
	}
	return t
}

// FixedFunction stands in for the vertex or the fragment shader of a program that lacks one,
// as OpenGL does with lighting and fog off.
//
// Its vertex stage takes each attribute in the slot where it leaves it, in eye coordinates.
type FixedFunction struct {
	Projection Matrix
	// Textures modulate the colour, each at its own coordinates.
	Textures [TexCoordSets]Resource
}

func (f *FixedFunction) shadeVertices(vertices []Vertex) {
	rows := f.Projection.Transposed()
	for i := range vertices {
		v := &vertices[i]
		eye := v.In[ir.SlotPosition]
		v.Out = v.In
		v.Out[ir.SlotClipVertex] = eye
		for c, row := range rows {
			v.Out[ir.SlotPosition][c] = math.Float32bits(float32(dot(row, eye.Floats())))
		}
	}
}

func (f *FixedFunction) shadeQuads(s *Setup, quads []Quad) {
	for i := range quads {
		q := &quads[i]
		colors := s.interpolateQuad(q, ir.SlotColor)
		for unit := range f.Textures {
			if f.Textures[unit].Texture != nil {
				modulate(&colors, f.Textures[unit], s.interpolateQuad(q, ir.SlotTexCoord+ir.Slot(unit)))
			}
		}
		for pixel, color := range colors {
			*q.Out[pixel].Output(ir.SlotBroadcastColor) = Floats(color)
		}
	}
}

func (s *Setup) interpolateQuad(q *Quad, slot ir.Slot) (values [4][4]float32) {
	for pixel := range values {
		b1, b2 := s.Barycentric(q.Center(pixel), ir.Smooth)
		for c := range values[pixel] {
			values[pixel][c] = math.Float32frombits(s.Interpolate(slot, c, b1, b2))
		}
	}
	return values
}

func modulate(colors *[4][4]float32, unit Resource, coords [4][4]float32) {
	lookup := Lookup{HasGradients: true}
	for c := range lookup.Ddx {
		for pixel := range coords {
			coords[pixel][c] /= coords[pixel][3]
		}
		lookup.Ddx[c], lookup.Ddy[c] = coords[1][c]-coords[0][c], coords[2][c]-coords[0][c]
	}
	for pixel := range colors {
		lookup.Coord = coords[pixel]
		for c, factor := range unit.Texture.Sample(unit.Sampler, &lookup).Floats() {
			colors[pixel][c] *= factor
		}
	}
}
