package trial

import (
	"fmt"
	"math"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/interp"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// A Mismatch is a result that no correct implementation gives.
type Mismatch struct {
	Stage     ir.Stage
	Where     string // such as "position.y of vertex 3"
	Want, Got string
	Trial     uint64
}

func (m *Mismatch) Error() string {
	return fmt.Sprintf("%s shader: %s is %s, want %s (trial %d)", m.Stage, m.Where, m.Got, m.Want, m.Trial)
}

// A tally counts the results of each stage, and those of them that are tightly known.
type tally [ir.NumStages]struct{ results, definite int }

func (t *tally) isConclusive() (some bool) {
	for _, n := range t {
		if n.results > 0 && n.definite == 0 {
			return false
		}
		some = some || n.definite > 0
	}
	return some
}

// improvesOn reports whether some stage has its first definite results.
func (t *tally) improvesOn(earlier *tally) bool {
	for stage := range t {
		if t[stage].definite > 0 && earlier[stage].definite == 0 {
			return true
		}
	}
	return false
}

// A comparison walks the two sides of a trial, and keeps the first difference.
type comparison struct {
	want     *trial
	got      *run
	captures []ir.Capture // of got

	stage    ir.Stage
	tally    tally
	mismatch *Mismatch
}

// A place describes a result. It is called only for one that is wrong.
type place func() string

func (c *comparison) fail(where place, want, got string) {
	if c.mismatch == nil {
		c.mismatch = &Mismatch{c.stage, where(), want, got, c.want.number}
	}
}

func (c *comparison) count(definite bool) {
	if c.tally[c.stage].results++; definite {
		c.tally[c.stage].definite++
	}
}

// scalar compares what starts in a word. Want and got also hold the word after it.
func (c *comparison) scalar(t interp.Tolerance, want, got uint64, where place) {
	if t.Type == ir.Void {
		return
	}
	if t.Type == ir.Bool {
		want, got = min(want<<32, 1), min(got<<32, 1)
	}
	want, got = want&t.Type.Mask(), got&t.Type.Mask()
	size := t.Type.Bits()
	c.count(t.Bound == 0 || t.Bound < interp.Undefined && t.Bound <= max(math.Abs(ir.DecodeFloat(want, size)), 0.1)/100)
	switch {
	case t.Admits(want, got):
	case t.Type.IsFloat() && !math.IsNaN(ir.DecodeFloat(want, size)) || t.Bound != 0:
		c.fail(where, fmt.Sprintf("%.9g ± %.2g", ir.DecodeFloat(want, size), t.Bound), fmt.Sprintf("%.9g", ir.DecodeFloat(got, size)))
	default:
		c.fail(where, fmt.Sprintf("%#x", want), fmt.Sprintf("%#x", got))
	}
}

func pair(v *gpu.Vec4, component int) uint64 {
	return uint64(v[component]) | uint64(v[(component+1)%4])<<32
}

// tolerance returns that of an output, with what the hardware does to it on the way out.
func (c *comparison) tolerance(slot ir.Slot, want *gpu.Vec4, k int) interp.Tolerance {
	t, x := c.want.tracker.Slot(&want[k]), float64(want.Float(k))
	switch {
	case c.stage == ir.Fragment && c.want.tracker.OnlyHalves:
		t.Bound = interp.HalfBound(x, t.Bound)
	case c.stage != ir.Fragment && slot == ir.SlotPosition && c.want.projects:
		w, doubt := math.Abs(float64(want.Float(3))), c.want.tracker.Slot(&want[3]).Bound
		if t.Bound += 0x1p-21 * (math.Abs(x) + w + doubt); !(w-doubt > 0x1p-30 && t.Bound < 0x1p60) {
			t.Bound = interp.Undefined
		}
	}
	return t
}

func (c *comparison) slot(slot ir.Slot, want, got *gpu.Vec4, components int, owner place) {
	for k := range components {
		c.scalar(c.tolerance(slot, want, k), pair(want, k), pair(got, k), func() string {
			return fmt.Sprintf("%v.%c of %s", slot, "xyzw"[k], owner())
		})
	}
}

func (c *comparison) compare() {
	want, got := c.want, c.got
	if c.stage = ir.TessControl; want.has(c.stage) {
		for i := range want.patches {
			c.patch(i, &want.patches[i], &got.patches[i])
		}
	}
	for s := range want.plan.program.Shaders() {
		if s.Stage < ir.Fragment {
			c.stage = s.Stage
		}
	}
	switch {
	case c.stage == ir.Geometry:
		for i := range want.primitives {
			c.primitive(i, &want.primitives[i], &got.primitives[i])
		}
	case c.stage != ir.TessControl:
		for i := range want.stream {
			c.vertex(want.stream[i], got.stream[i], 0, func() string { return fmt.Sprint("vertex ", i) })
		}
	}
	if want.has(ir.Fragment) && c.mismatch == nil {
		c.stage = ir.Fragment
		for triangle, quads := range want.quads {
			for i := range quads {
				c.quad(&quads[i], &got.quads[triangle][i])
			}
		}
	}
	if want.has(ir.Compute) {
		c.stage = ir.Compute
	}
	for i, r := range want.plan.resources {
		switch a, b := want.env.Resources[i], got.env.Resources[i]; r.Kind {
		case ir.StorageBuffer, ir.CounterBuffer:
			c.memory(r.Name, a.Buffer, b.Buffer)
		case ir.Image:
			c.memory(r.Name, a.Texture.Mips[0].Data, b.Texture.Mips[0].Data)
		}
	}
}

func (c *comparison) patch(i int, want, got *gpu.Patch) {
	owner := func() string { return fmt.Sprint("patch ", i) }
	outer, inner := 4, 2
	evaluation := c.want.plan.program.Shader(ir.TessEval)
	if evaluation == nil {
		evaluation = c.want.plan.program.Shader(ir.TessControl) // which may state the domain too
		for k := range want.Out {
			c.slots(0, ir.SlotPatch, &want.Out[k], &got.Out[k], func() string { return fmt.Sprintf("vertex %d of patch %d", k, i) })
		}
		c.slots(ir.SlotPatch, ir.NumSlots, &want.PerPatch, &got.PerPatch, owner)
	}
	switch evaluation.InputPrimitive {
	case ir.Triangles:
		outer, inner = 3, 1
	case ir.Isolines:
		outer, inner = 2, 0
	}
	c.slot(ir.SlotTessOuter, &want.PerPatch[ir.SlotTessOuter], &got.PerPatch[ir.SlotTessOuter], outer, owner)
	c.slot(ir.SlotTessInner, &want.PerPatch[ir.SlotTessInner], &got.PerPatch[ir.SlotTessInner], inner, owner)
}

func (c *comparison) slots(first, end ir.Slot, want, got *gpu.Slots, owner place) {
	for slot := first; slot < end; slot++ {
		c.slot(slot, &want[slot], &got[slot], 4, owner)
	}
}

// vertex compares one that leaves the last stage before the rasterizer.
func (c *comparison) vertex(want, got *gpu.Slots, stream uint8, owner place) {
	p := c.want.plan.program
	switch {
	case stream != 0:
	case !c.want.has(ir.Fragment) || p.Separable:
		c.slots(0, ir.SlotPatch, want, got, owner)
	default:
		c.slots(0, ir.SlotPrimitiveID, want, got, owner)
		c.slots(ir.SlotClipVertex, ir.SlotClipVertex+1, want, got, owner)
	}
	for _, a := range p.Captures {
		for k := range a.Count {
			offset := a.Offset + 4*uint32(k)
			where := func() string { return fmt.Sprintf("byte %d of feedback buffer %d for %s", offset, a.Buffer, owner()) }
			i := slices.IndexFunc(c.captures, func(b ir.Capture) bool {
				return b.Buffer == a.Buffer && b.Offset <= offset && offset < b.Offset+4*uint32(b.Count)
			})
			if i < 0 {
				c.fail(where, "a value", "not captured")
			} else if b, from := c.captures[i], int(a.Component+k); a.Stream == stream {
				to := int(b.Component) + int(offset-b.Offset)/4
				c.scalar(c.want.tracker.Slot(&want[a.Slot][from]), pair(&want[a.Slot], from), pair(&got[b.Slot], to), where)
			}
		}
	}
}

func (c *comparison) primitive(i int, want, got *gpu.Primitive) {
	if c.want.tracker.LostPrimitive(want) {
		c.count(false)
		return
	}
	shape := func(p *gpu.Primitive) (text string) {
		for k, v := range p.Emitted {
			text += fmt.Sprint(v.Stream)
			continued := slices.ContainsFunc(p.Emitted[k+1:], func(next gpu.EmittedVertex) bool { return next.Stream == v.Stream })
			if v.EndsStrip && continued && c.want.plan.program.Shader(ir.Geometry).OutputPrimitive != ir.Points {
				text += "|"
			}
		}
		return "[" + text + "]"
	}
	if a, b := shape(want), shape(got); a != b {
		c.fail(func() string { return fmt.Sprint("the stream of each vertex from invocation ", i) }, a, b)
		return
	}
	for k := range want.Emitted {
		v := &want.Emitted[k]
		c.vertex(&v.Out, &got.Emitted[k].Out, v.Stream, func() string { return fmt.Sprintf("vertex %d of invocation %d", k, i) })
	}
}

func (c *comparison) quad(want, got *gpu.Quad) {
	for pixel, covered := range want.Coverage {
		a, b := &want.Out[pixel], &got.Out[pixel]
		owner := func() string { return fmt.Sprintf("pixel (%d, %d)", want.X+int32(pixel&1), want.Y+int32(pixel>>1)) }
		switch {
		case covered == 0:
		case c.want.tracker.LostFragment(a):
			c.count(false)
		case a.Discarded != b.Discarded:
			c.fail(owner, fate(a), fate(b))
		case !a.Discarded:
			c.fragment(a, b, owner)
		}
	}
}

func fate(f *gpu.Fragment) string {
	if f.Discarded {
		return "discarded"
	}
	return "kept"
}

func (c *comparison) fragment(want, got *gpu.Fragment, owner place) {
	hasOutputs := false
	for slot := ir.SlotDepth; slot < ir.SlotGeneric+gpu.MaxColorTargets; slot++ {
		if _, written := want.Written(slot); !written {
			continue
		}
		hasOutputs = true
		value, written := got.Written(slot)
		if !written && slot == ir.SlotBroadcastColor {
			value, _ = got.Written(ir.SlotGeneric)
		}
		if slot == ir.SlotStencil { // of which a framebuffer keeps eight bits
			value[0] = value[0]&0xff | want.Output(slot)[0]&^0xff
		}
		c.slot(slot, want.Output(slot), &value, 4, owner)
	}
	if !hasOutputs {
		c.count(true) // that it was kept is all there is to know
	}
}

func (c *comparison) memory(name string, want, got gpu.Buffer) {
	for offset := uint32(0); int(offset) < len(want); offset += 4 {
		if tolerances, written, split := c.want.tracker.Bytes(&want[offset]); split {
			c.bytes(name, offset, want, got, tolerances, written)
			continue
		}
		t, written := c.want.tracker.Memory(&want[offset])
		where := func() string { return fmt.Sprintf("byte %d of %s", offset, name) }
		size := max(t.Type.Bytes(), 4)
		if a, b := want.Load(offset, size), got.Load(offset, size); written {
			c.scalar(t, a, b, where)
		} else if a != b {
			c.fail(where, fmt.Sprintf("%#x, as it was", a), fmt.Sprintf("%#x", b))
		}
	}
}

// bytes compares a word that holds small scalars.
func (c *comparison) bytes(name string, first uint32, want, got gpu.Buffer, tolerances [4]interp.Tolerance, written [4]bool) {
	for k := 0; k < len(tolerances); k++ {
		t, offset := tolerances[k], first+uint32(k)
		where := func() string { return fmt.Sprintf("byte %d of %s", offset, name) }
		switch a, b := want.Load(offset, 1), got.Load(offset, 1); {
		case !written[k] && a != b:
			c.fail(where, fmt.Sprintf("%#x, as it was", a), fmt.Sprintf("%#x", b))
		case !written[k]:
		case t.Type == ir.F16 && k%2 == 0 && tolerances[k+1] == t:
			c.scalar(t, want.Load(offset, 2), got.Load(offset, 2), where)
			k++
		case t.Bound == 0:
			c.scalar(interp.Tolerance{Type: ir.I8}, a, b, where)
		case t.Type.IsInt() && t.Type.Bits() < 32 && k%t.Type.Bytes() == 0:
			// A normalized channel of a texel, whose bound is in steps. It may have a sign.
			size := t.Type.Bytes()
			a, b = want.Load(offset, size), got.Load(offset, size)
			if c.count(t.Bound <= float64(t.Type.Mask())/100); math.Abs(float64(ir.SignExtend((a-b)&t.Type.Mask(), 8*size))) > t.Bound {
				c.fail(where, fmt.Sprintf("%#x ± %.2g", a, t.Bound), fmt.Sprintf("%#x", b))
			}
			k += size - 1
		default:
			c.count(false)
		}
	}
}
