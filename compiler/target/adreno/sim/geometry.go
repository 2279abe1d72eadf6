package sim

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target/adreno/abi"
)

// A mover copies between a dword of memory and a component of a slot.
type mover func(memory gpu.Buffer, dword int, component *uint32)

func pack(memory gpu.Buffer, dword int, component *uint32) {
	memory.Store(uint32(4*dword), 4, uint64(*component))
}

func unpack(memory gpu.Buffer, dword int, component *uint32) {
	*component = uint32(memory.Load(uint32(4*dword), 4))
}

func (move mover) slots(memory gpu.Buffer, first int, layout abi.Layout, slots *gpu.Slots) {
	for i, slot := range layout {
		for c := range slots[slot] {
			move(memory, first+4*i+c, &slots[slot][c])
		}
	}
}

func header(primitive, vertex, invocation, output int) gpu.Vec4 {
	const otherFields = 1 << 29
	return gpu.Vec4{uint32(primitive<<abi.LocalPrimitive.Shift | vertex<<abi.LocalVertex.Shift |
		invocation<<abi.Invocation.Shift | output<<abi.OutputVertex.Shift | otherFields)}
}

// chainedVertices is how many vertices the primitives of a chained shader are taken to have.
const chainedVertices = 3

// shadeVertices runs a vertex or an evaluation shader on so many vertices.
func (m *machine) shadeVertices(s *shader, env *gpu.Env, count int, input func(in *abi.Input, vertex int) gpu.Vec4, out func(vertex int) *gpu.Slots) error {
	m.primitiveStride = 4 * chainedVertices * s.Out.Dwords()
	m.begin(s, env)
	for first := 0; first < count; first += waveSize {
		supply := func(in *abi.Input, fiber int) gpu.Vec4 {
			if in.Kind == abi.Header {
				return header(fiber/chainedVertices, fiber%chainedVertices, 0, 0)
			}
			return input(in, first+fiber)
		}
		w := m.spawn(0, min(waveSize, count-first), supply)
		m.local = reuse.Zeroed(m.local, 4*w.count*s.Out.Dwords())
		passed := [abi.HeaderRegs]lanes(w.regs[:])
		if err := m.run(1); err != nil {
			return err
		}
		if s.Chained && (passed[0] != w.regs[0] || passed[1] != w.regs[1]) {
			return fmt.Errorf("the %s shader spoils the next stage's header", s.Stage)
		}
		for fiber := range w.count {
			slots := out(first + fiber)
			mover(unpack).slots(m.local, fiber*s.Out.Dwords(), s.Out, slots)
			w.outputs(fiber, func(slot ir.Slot) *gpu.Vec4 { return &slots[slot] })
		}
	}
	return nil
}

// ShadeVertices implements [gpu.Executor].
func (m *machine) ShadeVertices(env *gpu.Env, vertices []gpu.Vertex) error {
	input := func(in *abi.Input, i int) gpu.Vec4 {
		switch in.Kind {
		case abi.VertexID:
			return gpu.Vec4{vertices[i].ID}
		case abi.InstanceID:
			return gpu.Vec4{vertices[i].Instance}
		}
		return vertices[i].In[in.Slot]
	}
	err := m.shadeVertices(m.shaders[ir.Vertex], env, len(vertices), input, func(i int) *gpu.Slots { return &vertices[i].Out })
	if err != nil || m.binning == nil || m.strayed {
		return err
	}
	binned := make([]gpu.Slots, len(vertices))
	if err := m.shadeVertices(m.binning, env, len(vertices), input, func(i int) *gpu.Slots { return &binned[i] }); err != nil {
		return fmt.Errorf("binning: %w", err)
	}
	for i := 0; i < len(binned) && !env.ReadsUndefined; i++ {
		for slot := range ir.SlotClipVertex + 1 {
			if !sameFloats(binned[i][slot], vertices[i].Out[slot]) {
				return fmt.Errorf("binning gives vertex %d the %v %v, and not %v", i, slot, binned[i][slot].Floats(), vertices[i].Out[slot].Floats())
			}
		}
	}
	return nil
}

func sameFloats(x, y gpu.Vec4) bool {
	for i := range x {
		if cmp.Compare(x.Float(i), y.Float(i)) != 0 { // for which NaNs are alike
			return false
		}
	}
	return true
}

// movePatch packs or unpacks patch i of the buffers, whose vertices have a layout.
func (m *machine) movePatch(move mover, i int, vertex abi.Layout, p *gpu.Patch) {
	move.slots(m.patches, i*m.patchStride, m.Patch, &p.PerPatch)
	for v := range p.Out {
		move.slots(m.patches, i*m.patchStride+m.Patch.Dwords()+v*vertex.Dwords(), vertex, &p.Out[v])
	}
	for _, slot := range [...]ir.Slot{ir.SlotTessOuter, ir.SlotTessInner} {
		for c := range p.PerPatch[slot] {
			if dword, ok := abi.FactorDword(m.InputPrimitive, slot, c); ok {
				move(m.factors, i*abi.FactorStride(m.InputPrimitive)+dword, &p.PerPatch[slot][c])
			}
		}
	}
}

func (m *machine) emptyPatches(s *shader, count int) {
	m.patches, m.factors = reuse.Zeroed(m.patches, 4*count*m.patchStride), reuse.Zeroed(m.factors, 4*count*abi.FactorStride(s.InputPrimitive))
}

// packPrimitives puts the input vertices of so many primitives in local memory.
func (m *machine) packPrimitives(count int, vertices func(primitive int) []*gpu.Slots) {
	m.local = reuse.Zeroed(m.local, count*m.primitiveStride)
	for i := range count {
		for v, vertex := range vertices(i) {
			mover(pack).slots(m.local, i*m.primitiveStride/4+v*m.In.Dwords(), m.In, vertex)
		}
	}
}

// ShadePatches implements [gpu.Executor]. A patch has a fiber for each of its inputs or its outputs, whichever are more.
func (m *machine) ShadePatches(env *gpu.Env, patches []gpu.Patch) error {
	s, inputs, outputs := m.shaders[ir.TessControl], len(patches[0].In), len(patches[0].Out)
	m.patchVertices, m.primitiveStride, m.patchStride = inputs, 4*inputs*s.In.Dwords(), s.Patch.Dwords()+outputs*s.Out.Dwords()
	m.begin(s, env)
	fibers := max(inputs, outputs)
	for batch := range slices.Chunk(patches, waveSize/fibers) {
		m.packPrimitives(len(batch), func(i int) []*gpu.Slots { return batch[i].In })
		m.emptyPatches(s, len(batch))
		m.spawn(0, len(batch)*fibers, func(in *abi.Input, fiber int) gpu.Vec4 {
			switch in.Kind {
			case abi.Header:
				return header(fiber/fibers, 0, fiber%fibers, 0)
			case abi.PatchID:
				return gpu.Vec4{uint32(fiber / fibers)}
			}
			return gpu.Vec4{batch[fiber/fibers].ID}
		})
		if err := m.run(1); err != nil {
			return err
		}
		for i := range batch {
			m.movePatch(unpack, i, s.Out, &batch[i])
		}
	}
	return nil
}

// ShadeDomain implements [gpu.Executor].
func (m *machine) ShadeDomain(env *gpu.Env, patch *gpu.Patch, points []gpu.DomainPoint) error {
	const place = 1 // of the patch in the buffers
	s := m.shaders[ir.TessEval]
	m.shader, m.patchVertices, m.patchStride = s, len(patch.Out), s.Patch.Dwords()+len(patch.Out)*s.In.Dwords()
	m.emptyPatches(s, place+1)
	m.movePatch(pack, place, s.In, patch)
	return m.shadeVertices(s, env, len(points), func(in *abi.Input, i int) gpu.Vec4 {
		switch in.Kind {
		case abi.TessCoord:
			return gpu.Vec4{bitsOf(points[i].Coord[0]), bitsOf(points[i].Coord[1])}
		case abi.PatchID:
			return gpu.Vec4{place}
		}
		return gpu.Vec4{patch.ID}
	}, func(i int) *gpu.Slots { return &points[i].Out })
}

// ShadePrimitives implements [gpu.Executor]. An invocation has a fiber for each vertex that it may emit.
func (m *machine) ShadePrimitives(env *gpu.Env, primitives []gpu.Primitive) error {
	s := m.shaders[ir.Geometry]
	m.primitiveStride = 4 * s.InputPrimitive.Vertices() * s.In.Dwords()
	m.begin(s, env)
	fibers := max(int(s.OutputVertices), 1)
	for batch := range slices.Chunk(primitives, max(waveSize/fibers, 1)) {
		m.packPrimitives(len(batch), func(i int) []*gpu.Slots { return batch[i].In })
		for first := 0; first < len(batch)*fibers; first += waveSize {
			w := m.spawn(0, min(waveSize, len(batch)*fibers-first), func(in *abi.Input, fiber int) gpu.Vec4 {
				i := (first + fiber) / fibers
				if in.Kind == abi.Header {
					return header(i, 0, int(batch[i].Invocation), (first+fiber)%fibers)
				}
				return gpu.Vec4{batch[i].ID}
			})
			if err := m.run(1); err != nil {
				return err
			}
			for fiber := range w.count {
				if !w.killed.Has(fiber) && s.OutputVertices > 0 {
					w.emit(fiber, &batch[(first+fiber)/fibers])
				}
			}
		}
	}
	return nil
}

func (w *wave) emit(fiber int, p *gpu.Primitive) {
	var out gpu.Slots
	w.outputs(fiber, func(slot ir.Slot) *gpu.Vec4 { return &out[slot] })
	flags := out[ir.SlotVertexFlags][0]
	stream := uint8(flags % ir.StartsStrip)
	if out[ir.SlotVertexFlags][0] = 0; flags&ir.StartsStrip != 0 {
		p.EndStrip(stream)
	}
	p.Emit(stream, &out)
}
