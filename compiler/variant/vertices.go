package variant

import (
	"math/bits"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/ir"
)

const maxClipPlanes = 8

var vec4 = ir.VectorOf(ir.F32.WithLanes(4), false)

// addClipPlanes declares the planes, at the end of the default block unless the shader has them, and the distances.
func (t *visitor) addClipPlanes(p *ir.Program) {
	s := t.shader
	count := bits.Len8(uint8(t.key.ClipPlanes))
	if t.clips = count > 0 && count+int(s.CullDistances) <= maxClipPlanes && t.clipVertex() >= 0; !t.clips {
		return
	}
	planes := ir.Variable{Name: "gl_ClipPlane", Type: ir.ArrayOf(vec4, maxClipPlanes, 0), Mode: ir.Uniform, Resource: uint32(len(p.Resources))}
	if t.planes = t.variable(planes); s.Vars[t.planes].Resource == planes.Resource {
		block := slices.IndexFunc(p.Resources, func(r ir.Resource) bool { return r.Kind == ir.DefaultBlock })
		if block < 0 {
			block, p.Resources = len(p.Resources), append(p.Resources, ir.Resource{Kind: ir.DefaultBlock})
		}
		offset := ir.AlignUp(p.Resources[block].Size, vec4.Size)
		s.Vars[t.planes].Resource, s.Vars[t.planes].Offset, p.Resources[block].Size = uint32(block), offset, offset+planes.Type.Size
	}
	s.ClipDistances = uint8(count)
	t.distances = s.NewVar(ir.Variable{
		Name: "gl_ClipDistance", Type: ir.ArrayOf(vec4.Elem, uint32(count), 0), Mode: ir.Output, Slot: ir.SlotClipDistance, Flags: ir.Compact,
	})
}

// clipVertex returns the output that the planes apply to, or -1.
func (t *visitor) clipVertex() int {
	for _, slot := range [...]ir.Slot{ir.SlotClipVertex, ir.SlotPosition} {
		if i := slices.IndexFunc(t.shader.Vars, func(v ir.Variable) bool { return v.Mode == ir.Output && v.Slot == slot }); i >= 0 {
			return i
		}
	}
	return -1
}

// finishVertex does what comes before a vertex leaves, and reports whether it has copied the instruction that sends it.
func (t *visitor) finishVertex(c *ir.Copier, v ir.Value) bool {
	if t.clips {
		t.writeDistances(c.Builder)
	}
	id := slices.IndexFunc(t.shader.Vars, func(v ir.Variable) bool { return v.Mode == ir.Output && v.Slot == ir.SlotPosition })
	if id < 0 || !t.key.HalfZ && !t.key.FlipY {
		return false
	}
	c.Flags |= ir.Exact // or else an invariant position might not stay so
	position := c.Load(vec4.Value, c.Var(ir.VarID(id)))
	y, z, w := c.Extract(position, 1), c.Extract(position, 2), c.Extract(position, 3)
	if t.key.FlipY {
		y = c.Unary(ir.OpFNeg, y)
	}
	if t.key.HalfZ {
		z = c.Binary(ir.OpFMul, c.Binary(ir.OpFAdd, z, w), c.Float(ir.F32, 0.5))
	}
	c.Store(c.Var(ir.VarID(id)), c.Vec(c.Extract(position, 0), y, z, w))
	c.Copy(v)
	c.Store(c.Var(ir.VarID(id)), position) // for a geometry shader that emits it again
	return true
}

func (t *visitor) writeDistances(b *ir.Builder) {
	vertex := b.Load(vec4.Value, b.Var(ir.VarID(t.clipVertex())))
	for i := range int(t.shader.ClipDistances) {
		distance := b.Float(ir.F32, 0)
		if t.key.ClipPlanes>>i&1 != 0 {
			distance = b.Binary(ir.OpFDot, vertex, b.Load(vec4.Value, b.Index(b.Var(t.planes), b.Int(i))))
		}
		b.Store(b.Index(b.Var(t.distances), b.Int(i)), distance)
	}
}

// captureOutputs records the position, then each generic output, tightly packed in the order of their slots.
func captureOutputs(p *ir.Program, s *ir.Shader) {
	var components [ir.NumSlots]uint8 // a bit for each
	for _, v := range s.Vars {
		if v.Mode == ir.Output && v.Stream == 0 && (v.Slot == ir.SlotPosition || v.Slot >= ir.SlotGeneric) {
			for word := range v.Words() {
				components[word/4] |= 1 << (word % 4)
			}
		}
	}
	for slot, mask := range components {
		for component := range uint8(4) {
			if mask>>component&1 != 0 {
				p.Captures = append(p.Captures, ir.Capture{Slot: ir.Slot(slot), Component: component, Count: 1, Offset: p.CaptureStrides[0]})
				p.CaptureStrides[0] += 4
			}
		}
	}
}
