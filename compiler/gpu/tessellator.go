package gpu

import (
	"math"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/ir"
)

const maxTessLevel = 64

// A tessellator divides a patch's domain as OpenGL specifies: concentric rings or a grid
// inside, joined to the outer edges by strips of triangles.
type tessellator struct {
	points  [][3]float32
	indices []int
	corners int // of each primitive
	spacing ir.Spacing
}

func (t *tessellator) run(shader *ir.Execution, outer, inner [4]float32) {
	*t = tessellator{points: t.points[:0], indices: t.indices[:0], corners: 3, spacing: shader.Spacing}
	edges, divide := 3, t.triangle
	switch shader.InputPrimitive {
	case ir.Quads:
		edges, divide = 4, t.quad
	case ir.Isolines:
		edges, divide, t.corners = 2, t.isolines, 2
	}
	for _, level := range outer[:edges] {
		if !(level > 0) {
			return
		}
	}
	divide(outer, inner)
	switch {
	case shader.PointMode:
		t.corners, t.indices = 1, t.indices[:0]
		for i := range t.points {
			t.indices = append(t.indices, i)
		}
	case shader.Clockwise && t.corners == 3:
		for triangle := range slices.Chunk(t.indices, 3) {
			triangle[1], triangle[2] = triangle[2], triangle[1]
		}
	}
}

// quantize makes 1-x exact, as the specification demands of coordinates.
func quantize(x float64) float64 { return math.Round(x*0x1p24) * 0x1p-24 }

// cut returns where an edge is divided, from 0 to 1, symmetrically.
func cut(level float32, spacing ir.Spacing) []float64 {
	length := clamp(float64(level), 1, maxTessLevel)
	switch spacing {
	case ir.EqualSpacing:
		length = math.Ceil(length)
	case ir.FractionalEven:
		length = max(length, 2)
	case ir.FractionalOdd:
		length = min(length, maxTessLevel-1)
	}
	n := int(math.Ceil(length))
	if spacing == ir.FractionalEven && n%2 == 1 || spacing == ir.FractionalOdd && n%2 == 0 {
		n++
	}
	// Each half has one short segment, next to the middle.
	at := make([]float64, n+1)
	for i := range n/2 + 1 {
		x := float64(i)
		if i == n/2 {
			x = (length - float64(n%2)) / 2
		}
		at[i] = quantize(x / length)
		at[n-i] = 1 - at[i]
	}
	return at
}

// cutInner is cut for a patch that is more than one cell, where a level of 1 stands for a little more.
func (t *tessellator) cutInner(level float32) []float64 {
	return cut(clamp(level, 1+0x1p-16, maxTessLevel), t.spacing)
}

// isUndivided reports whether every level gives one segment.
func (t *tessellator) isUndivided(levels ...float32) bool {
	return t.spacing != ir.FractionalEven && !slices.ContainsFunc(levels, func(level float32) bool { return level > 1 })
}

func (t *tessellator) add(u, v, w float64) int {
	t.points = append(t.points, [3]float32{float32(u), float32(v), float32(w)})
	return len(t.points) - 1
}

func (t *tessellator) isolines(outer, _ [4]float32) {
	lines, along := cut(outer[0], ir.EqualSpacing), cut(outer[1], t.spacing)
	for _, v := range lines[:len(lines)-1] {
		for i, u := range along {
			if point := t.add(u, v, 0); i > 0 {
				t.indices = append(t.indices, point-1, point)
			}
		}
	}
}

// ring adds a closed path, counter-clockwise, and returns the points of each side with both its ends.
func (t *tessellator) ring(cuts [][]float64, place func(side int, along float64) int) [][]int {
	sides := make([][]int, len(cuts))
	for side, at := range cuts {
		for _, along := range at[:len(at)-1] {
			sides[side] = append(sides[side], place(side, along))
		}
	}
	for side := range sides {
		sides[side] = append(sides[side], sides[(side+1)%len(sides)][0])
	}
	return sides
}

// stitch fills the space between two rings with triangles.
func (t *tessellator) stitch(outside, inside [][]int) {
	for side, out := range outside {
		in := inside[side]
		for i, j := 0, 0; i < len(out)-1 || j < len(in)-1; {
			// Advance along the side whose next segment has the earlier middle.
			if j == len(in)-1 || i < len(out)-1 && (2*i+1)*(len(in)+1) <= (2*j+3)*(len(out)-1) {
				t.indices = append(t.indices, out[i], out[i+1], in[j])
				i++
			} else {
				t.indices = append(t.indices, out[i], in[j+1], in[j])
				j++
			}
		}
	}
}

func (t *tessellator) triangle(outer, inner [4]float32) {
	// Side i runs from corner i to the next. A ring's depth is the cut at which its sides start.
	var depth float64
	place := func(side int, along float64) int {
		var c [3]float64
		third := quantize(depth / 3)
		c[side], c[(side+1)%3], c[(side+2)%3] = 1-along-third, along-third, 2*third
		return t.add(c[0], c[1], c[2])
	}
	ring := t.ring([][]float64{cut(outer[2], t.spacing), cut(outer[0], t.spacing), cut(outer[1], t.spacing)}, place)
	if !t.isUndivided(outer[0], outer[1], outer[2], inner[0]) {
		for at := t.cutInner(inner[0]); len(at) > 2; {
			at = at[1 : len(at)-1]
			if len(at) == 1 {
				center := []int{t.add(1.0/3, 1.0/3, 1.0/3)}
				t.stitch(ring, [][]int{center, center, center})
				return
			}
			depth = at[0]
			next := t.ring([][]float64{at, at, at}, place)
			t.stitch(ring, next)
			ring = next
		}
	}
	t.indices = append(t.indices, ring[0][0], ring[1][0], ring[2][0])
}

func (t *tessellator) quad(outer, inner [4]float32) {
	cuts := [][]float64{cut(outer[1], t.spacing), cut(outer[2], t.spacing), cut(outer[3], t.spacing), cut(outer[0], t.spacing)}
	ring := t.ring(cuts, func(side int, along float64) int {
		c := [4][2]float64{{along, 0}, {1, along}, {1 - along, 1}, {0, 1 - along}}[side]
		return t.add(c[0], c[1], 0)
	})
	if t.isUndivided(outer[0], outer[1], outer[2], outer[3], inner[0], inner[1]) {
		t.indices = append(t.indices, 0, 1, 2, 0, 2, 3)
		return
	}
	us, vs := t.cutInner(inner[0]), t.cutInner(inner[1])
	us, vs = us[1:len(us)-1], vs[1:len(vs)-1]
	first, columns, rows := len(t.points), len(us), len(vs)
	for y, v := range vs {
		for x, u := range us {
			if p := t.add(u, v, 0); x > 0 && y > 0 {
				t.indices = append(t.indices, p-columns-1, p-columns, p, p-columns-1, p, p-1)
			}
		}
	}
	border, at := make([][]int, 4), first
	for side, walk := range [4]struct{ points, step int }{{columns, 1}, {rows, columns}, {columns, -1}, {rows, -columns}} {
		for i := range walk.points {
			border[side] = append(border[side], at+i*walk.step)
		}
		at += (walk.points - 1) * walk.step
	}
	t.stitch(ring, border)
}
