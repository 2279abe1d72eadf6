package gpu

import (
	"math"

	"github.com/shaderdb/shaderdb/compiler/ir"
)

// A rasterizer holds the primitive that is being drawn.
type rasterizer struct {
	setup    Setup
	inputs   [3]Slots // copies of the vertices, with the fixed stages' changes
	flat     Slots
	viewport Viewport

	polygon, spare []corner
	outline        []gridPoint // convex
	quads          []Quad

	// Where every fragment of the primitive must give the same result, repeats is set, and
	// known once a batch has shown what that is.
	repeats, known bool
	result         Fragment
}

// rasterize draws a point, a line or a triangle.
func (p *Pipeline) rasterize(id uint32, vertices []*Slots) error {
	if err := p.Spend(1); err != nil || p.isCulled(vertices) {
		return err
	}
	p.flat = *p.provoking(vertices)
	p.flat[ir.SlotPrimitiveID][0] = id
	p.viewport = p.Viewports[0]
	if index := p.flat[ir.SlotViewport][0]; index < MaxViewports {
		p.viewport = p.Viewports[index]
	}
	p.setup = Setup{Flat: &p.flat, FrontFacing: true, Samples: p.Framebuffer.samples()}
	switch len(vertices) {
	case 1:
		return p.drawPoint(vertices[0])
	case 2:
		return p.drawLine(vertices[0], vertices[1])
	}
	return p.drawTriangle(vertices[0], vertices[1], vertices[2])
}

// enter makes the vertices the polygon to be clipped, and returns where they are in the window.
func (p *Pipeline) enter(vertices ...*Slots) (window [3]homogeneous) {
	p.polygon = p.polygon[:0]
	for i, v := range vertices {
		p.polygon = append(p.polygon, p.corner(v))
		window[i] = p.viewport.transform(&p.polygon[i])
	}
	return window
}

func (p *Pipeline) drawTriangle(a, b, c *Slots) error {
	orientation := p.setup.solve(p.enter(a, b, c))
	p.setup.FrontFacing = orientation > 0
	if p.PolygonMode != FillSolid {
		return p.drawUnfilled([]*Slots{a, b, c, a})
	}
	if p.clip(); len(p.polygon) < 3 || orientation == 0 {
		return nil
	}
	p.outline = p.outline[:0]
	for i := range p.polygon {
		p.outline = append(p.outline, p.viewport.transform(&p.polygon[i]).snapped())
	}
	p.setInputs(a, b, c)
	return p.fill()
}

func (p *Pipeline) drawUnfilled(path []*Slots) (err error) {
	for i := 0; i < len(path)-1 && err == nil; i++ {
		if p.PolygonMode == FillEdges {
			err = p.drawLine(path[i], path[i+1])
		} else {
			err = p.drawPoint(path[i])
		}
	}
	return err
}

// drawLine draws a parallelogram one pixel thick, over which the inputs vary along the line alone.
func (p *Pipeline) drawLine(a, b *Slots) error {
	window := p.enter(a, b)
	if p.clip(); len(p.polygon) != 2 {
		return nil
	}
	from, to := p.viewport.transform(&p.polygon[0]).snapped(), p.viewport.transform(&p.polygon[1]).snapped()
	dx, dy := to.x-from.x, to.y-from.y
	window[2] = window[0].shifted(-dy, dx)
	if p.setup.solve(window) == 0 {
		return nil
	}
	half := gridPoint{y: 0.5}
	if math.Abs(dy) > math.Abs(dx) {
		half = gridPoint{x: 0.5}
	}
	p.outline = append(p.outline[:0],
		gridPoint{from.x - half.x, from.y - half.y}, gridPoint{to.x - half.x, to.y - half.y},
		gridPoint{to.x + half.x, to.y + half.y}, gridPoint{from.x + half.x, from.y + half.y})
	p.setInputs(a, b, a)
	return p.fill()
}

// drawPoint draws a square, with ir.SlotPointCoord's origin at its upper left.
func (p *Pipeline) drawPoint(v *Slots) error {
	center := p.enter(v)[0]
	if p.clip(); len(p.polygon) == 0 {
		return nil
	}
	const maxPointSize = 255
	half := 0.5
	if p.ProgramPointSize && p.linkage.writesPointSize {
		half = clamp(float64(v[ir.SlotPointSize].Float(0)), 1, maxPointSize) / 2
	}
	corners := [3]homogeneous{center.shifted(-half, half), center.shifted(half, half), center.shifted(-half, -half)}
	if p.setup.solve(corners) == 0 {
		return nil
	}
	p.outline = append(p.outline[:0], corners[0].snapped(), corners[1].snapped(), center.shifted(half, -half).snapped(), corners[2].snapped())
	p.setInputs(v, v, v)
	for i, coord := range [3][4]float32{{0, 0, 0, 1}, {1, 0, 0, 1}, {0, 1, 0, 1}} {
		p.inputs[i][ir.SlotPointCoord] = Floats(coord)
	}
	return p.fill()
}

func (p *Pipeline) setInputs(a, b, c *Slots) {
	p.chooseColors(&p.flat)
	for i, v := range [3]*Slots{a, b, c} {
		in := &p.inputs[i]
		*in = *v
		p.chooseColors(in)
		for color, exempt := range p.linkage.ownInterp {
			if slot := ir.SlotColor + ir.Slot(color); p.FlatColors && !exempt {
				in[slot] = p.flat[slot]
			}
		}
		p.setup.Vertices[i] = in
	}
}

// chooseColors picks the side of the built-in colours, and clamps them.
func (p *Pipeline) chooseColors(v *Slots) {
	side := ir.SlotColor
	if p.TwoSidedColors && !p.setup.FrontFacing {
		side = ir.SlotBackColor
	}
	for i := range ir.Slot(2) {
		color := v[side+i].Floats()
		for c := range color {
			color[c] = clamp(color[c], 0, 1)
		}
		v[ir.SlotColor+i] = Floats(color)
	}
}

// hasEqualInputs reports whether the vertices agree on everything that a fragment shader can read.
func (p *Pipeline) hasEqualInputs() bool {
	shader := &p.linkage.execution[ir.Fragment]
	first := ir.SlotColor
	if shader.ClipDistances > 0 || shader.CullDistances > 0 {
		first = ir.SlotClipDistance
	}
	for slot := first; slot < ir.SlotPatch; slot++ {
		if v := p.inputs[0][slot]; v != p.inputs[1][slot] || v != p.inputs[2][slot] {
			return false
		}
	}
	return true
}
