package sim

import (
	"fmt"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target/xe/abi"
)

// The stages before the rasterizer all run in SIMD8, and pass their data through the URB.
const urbChannels = 8

// outputEntries empties the URB, and allocates an entry of some slots for each of a thread's
// channels. Channel c's handle is firstHandle + c.
func (m *machine) outputEntries(channels, slots int) {
	m.urb.reset()
	for c := range channels {
		m.start.set(m.payload.Handles, c, m.urb.allocate(slots))
	}
}

func (m *machine) output(channel int) []cell { return m.urb.entry(firstHandle + uint32(channel)) }

// inputEntry returns the handle of a new entry that holds a vertex.
func (m *machine) inputEntry(vertex *gpu.Slots) uint32 {
	handle := m.urb.allocate(m.In.Slots)
	pack(m.urb.entry(handle), m.in, vertex)
	return handle
}

// unpackVertex reads a vertex that a kernel wrote.
func (m *machine) unpackVertex(entry []cell, out *gpu.Slots) error {
	if m.rasterized && (!entry[1].written || !entry[2].written) {
		return fmt.Errorf("the %s kernel leaves the layer or the viewport of a vertex unwritten", m.Stage)
	}
	unpack(entry, m.out, out)
	return nil
}

// ShadeVertices implements [gpu.Executor].
func (m *machine) ShadeVertices(env *gpu.Env, vertices []gpu.Vertex) error {
	m.begin(ir.Vertex, env, noValues)
	for batch := range slices.Chunk(vertices, urbChannels) {
		m.outputEntries(len(batch), m.Out.Slots)
		t := m.spawn(0, len(batch))
		for c := range batch {
			for e, element := range m.Elements {
				for i, value := range fetch(env, &batch[c], element) {
					t.set(m.payload.Inputs+4*e+i, c, value)
				}
			}
		}
		if err := m.run(1); err != nil {
			return err
		}
		for c := range batch {
			if err := m.unpackVertex(m.output(c), &batch[c].Out); err != nil {
				return err
			}
		}
	}
	return nil
}

func fetch(env *gpu.Env, v *gpu.Vertex, e abi.Element) gpu.Vec4 {
	switch e {
	case abi.VertexValues:
		return gpu.Vec4{env.FirstVertex, env.BaseInstance, v.ID - env.FirstVertex, v.Instance}
	case abi.DrawValues:
		return gpu.Vec4{env.DrawID, allOnesIf(env.BaseVertex == env.FirstVertex)}
	}
	return v.In[e]
}

// levels lists the tessellation levels that a patch's entry holds.
func (k *kernel) levels() (list []placement) {
	for _, slot := range [...]ir.Slot{ir.SlotTessOuter, ir.SlotTessInner} {
		for i := range 4 {
			if dword, ok := abi.LevelDword(k.InputPrimitive, slot, i); ok {
				list = append(list, placement{dword, slot, i})
			}
		}
	}
	return list
}

// transferPatch packs or unpacks a patch's entry, whose vertices have the given layout.
func (k *kernel) transferPatch(transfer func([]cell, []placement, *gpu.Slots), entry []cell, vertex []placement, p *gpu.Patch) {
	transfer(entry, k.levels(), &p.PerPatch)
	transfer(entry[4*abi.PatchHeaderSlots:], k.patch, &p.PerPatch)
	for v := range p.Out {
		transfer(entry[4*k.PatchSlot(v):], vertex, &p.Out[v])
	}
}

// ShadePatches implements [gpu.Executor].
func (m *machine) ShadePatches(env *gpu.Env, patches []gpu.Patch) error {
	inputs, threads := len(patches[0].In), len(patches[0].Out)
	m.begin(ir.TessControl, env, func(abi.Value) uint32 { return uint32(inputs) })
	if inputs > m.PatchVertices {
		return fmt.Errorf("the kernel is for patches of at most %d vertices, not %d", m.PatchVertices, inputs)
	}
	for batch := range slices.Chunk(patches, urbChannels) {
		m.outputEntries(len(batch), m.PatchSlot(threads))
		for c := range batch {
			if m.PrimitiveID {
				m.start.set(m.payload.PrimitiveID, c, batch[c].ID)
			}
			for v := range m.PatchVertices { // The handles past the patch's end are stale ones.
				if v < inputs {
					m.inputEntry(batch[c].In[v])
				}
				m.start.set(m.payload.VertexHandles+v, c, firstHandle+uint32(len(m.urb.entries)-1))
			}
		}
		for i := range threads {
			m.spawn(i, len(batch)).setField(abi.InvocationID, uint32(i))
		}
		if err := m.run(threads); err != nil {
			return err
		}
		for c := range batch {
			m.transferPatch(unpack, m.output(c), m.out, &batch[c])
		}
	}
	return nil
}

func (r *registers) setField(f abi.HeaderField, value uint32) {
	field := uint32(firstChannels(f.Bits)) << f.Shift
	r.set(f.Reg, f.Dword, r.dwords[8*f.Reg+f.Dword]&^field|value<<f.Shift&field)
}

// ShadeDomain implements [gpu.Executor].
func (m *machine) ShadeDomain(env *gpu.Env, patch *gpu.Patch, points []gpu.DomainPoint) error {
	m.begin(ir.TessEval, env, func(abi.Value) uint32 { return uint32(len(patch.Out)) })
	m.outputEntries(urbChannels, m.Out.Slots)
	handle := m.urb.allocate(max(m.PatchSlot(len(patch.Out)), 2*m.ReadLength))
	m.transferPatch(pack, m.urb.entry(handle), m.in, patch)
	m.start.set(0, 0, handle)
	m.start.set(0, 1, patch.ID)
	for dword, c := range m.urb.entry(handle)[:8*m.ReadLength] {
		m.start.set(m.payload.Inputs, dword, c.value)
	}

	for batch := range slices.Chunk(points, urbChannels) {
		t := m.spawn(0, len(batch))
		for c := range batch {
			clear(m.output(c))
			for axis, x := range batch[c].Coord {
				t.set(m.payload.TessCoord+axis, c, bitsOf(x))
			}
		}
		if err := m.run(1); err != nil {
			return err
		}
		for c := range batch {
			if err := m.unpackVertex(m.output(c), &batch[c].Out); err != nil {
				return err
			}
		}
	}
	return nil
}

// ShadePrimitives implements [gpu.Executor].
func (m *machine) ShadePrimitives(env *gpu.Env, primitives []gpu.Primitive) error {
	m.begin(ir.Geometry, env, noValues)
	for len(primitives) > 0 {
		n := 1
		for n < min(len(primitives), urbChannels) && (m.Invocations <= 1 || slices.Equal(primitives[n].In, primitives[0].In)) {
			n++
		}
		m.spawnPrimitives(primitives[:n])
		if err := m.run(1); err != nil {
			return err
		}
		for c := range n {
			if err := m.unpackEmitted(m.output(c), &primitives[c]); err != nil {
				return err
			}
		}
		primitives = primitives[n:]
	}
	return nil
}

func (m *machine) spawnPrimitives(batch []gpu.Primitive) {
	m.outputEntries(len(batch), m.VertexSlot(int(m.OutputVertices)))
	t, p := m.spawn(0, len(batch)), &m.payload
	for c := range batch {
		const otherFields = 1 << 20
		t.set(p.Handles, c, firstHandle+uint32(c)|otherFields|batch[c].Invocation<<abi.GeometryInvocationShift)
		if m.PrimitiveID {
			t.set(p.PrimitiveID, c, batch[c].ID)
		}
		for v, vertex := range batch[c].In {
			handle := m.inputEntry(vertex)
			if m.Invocations > 1 {
				t.set(p.VertexHandles, v, handle)
				continue
			}
			t.set(p.VertexHandles+v, c, handle)
			entry := m.urb.entry(handle)
			for dword, x := range entry[:min(len(entry), 8*m.ReadLength)] {
				t.set(p.Inputs+8*m.ReadLength*v+dword, c, x.value)
			}
		}
	}
}

// unpackEmitted reads the vertices that an invocation of a geometry kernel emitted.
func (m *machine) unpackEmitted(entry []cell, p *gpu.Primitive) error {
	count, bits := cell{uint32(m.Geometry.Vertices), true}, m.Geometry.ControlBits
	if !m.Geometry.StaticCount {
		count = entry[0]
	}
	if !count.written || count.value > uint32(m.OutputVertices) {
		return fmt.Errorf("the geometry kernel's count of vertices, %d, is unwritten or too large", count.value)
	}
	for v := range int(count.value) {
		var control uint32
		if bits > 0 {
			dword := entry[4*m.ControlSlot()+v*bits/32]
			if !dword.written {
				return fmt.Errorf("the geometry kernel leaves the control bits of vertex %d unwritten", v)
			}
			control = dword.value >> (v * bits % 32) & uint32(firstChannels(bits))
		}
		p.Emitted = append(p.Emitted, gpu.EmittedVertex{EndsStrip: bits == 1 && control != 0})
		emitted := &p.Emitted[len(p.Emitted)-1]
		if bits == 2 {
			emitted.Stream = uint8(control)
		}
		if err := m.unpackVertex(entry[4*m.VertexSlot(v):], &emitted.Out); err != nil {
			return err
		}
	}
	return nil
}
