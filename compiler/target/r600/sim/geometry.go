package sim

import (
	"math"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target/r600/abi"
	"github.com/shaderdb/shaderdb/compiler/target/r600/isa"
)

// A patchLayout is where a driver has put patches in the local data share.
type patchLayout struct {
	vertices                           int // that the stage is given
	inputStride, outputStride, outputs int
}

func pack(memory gpu.Buffer, at int, layout abi.Layout, slots *gpu.Slots) {
	for i := range 4 * len(layout) {
		memory.Store(uint32(at+4*i), 4, uint64(slots[layout[i/4]][i%4]))
	}
}

func unpack(memory gpu.Buffer, at int, layout abi.Layout, slots *gpu.Slots) {
	for i := range 4 * len(layout) {
		slots[layout[i/4]][i%4] = uint32(memory.Load(uint32(at+4*i), 4))
	}
}

// movePatch packs or unpacks the output patch at an address, whose vertices have a layout.
func (m *machine) movePatch(move func(gpu.Buffer, int, abi.Layout, *gpu.Slots), at int, vertex abi.Layout, p *gpu.Patch) {
	move(m.local, at, m.Patch, &p.PerPatch)
	for v := range p.Out {
		move(m.local, at+m.Patch.Bytes()+v*vertex.Bytes(), vertex, &p.Out[v])
	}
}

// shadeVertices runs a vertex or an evaluation shader on so many vertices.
func (m *machine) shadeVertices(count int, input func(in *abi.Input, vertex int) uint32, out func(vertex int) *gpu.Slots) error {
	for first := 0; first < count; first += isa.WaveSize {
		n := min(isa.WaveSize, count-first)
		w := m.spawn(0, n, func(in *abi.Input, lane int) uint32 { return input(in, first+lane) })
		w.output = func(lane int, slot ir.Slot) *gpu.Vec4 { return &out(first + lane)[slot] }
		if m.Role == abi.LS {
			m.local = reuse.Zeroed(m.local, n*m.Out.Bytes())
		}
		if err := m.run(1); err != nil {
			return err
		}
		for lane := 0; m.Role == abi.LS && lane < n; lane++ {
			unpack(m.local, lane*m.Out.Bytes(), m.Out, out(first+lane))
		}
	}
	return nil
}

// ShadeVertices implements [gpu.Executor].
func (m *machine) ShadeVertices(env *gpu.Env, vertices []gpu.Vertex) error {
	m.begin(ir.Vertex, env)
	return m.shadeVertices(len(vertices), func(in *abi.Input, i int) uint32 {
		switch in.Kind {
		case abi.VertexID:
			return vertices[i].ID
		case abi.InstanceID:
			return vertices[i].Instance
		case abi.VertexIndex:
			return uint32(i % isa.WaveSize)
		case abi.Attribute:
			return vertices[i].In[in.Slot][in.Lane]
		}
		return 0
	}, func(i int) *gpu.Slots { return &vertices[i].Out })
}

// ShadePatches implements [gpu.Executor].
func (m *machine) ShadePatches(env *gpu.Env, patches []gpu.Patch) error {
	const factorBase = 64
	s, inputs, lanes := m.shaders[ir.TessControl], len(patches[0].In), len(patches[0].Out)
	perWave, factors := isa.WaveSize/lanes, abi.Factors(s.InputPrimitive)
	m.patchLayout = patchLayout{inputs, inputs * s.In.Bytes(), s.Patch.Bytes() + lanes*s.Out.Bytes(), perWave * inputs * s.In.Bytes()}
	m.begin(ir.TessControl, env)
	for batch := range slices.Chunk(patches, perWave) {
		m.local, m.factors = reuse.Zeroed(m.local, m.outputs+len(batch)*m.outputStride), reuse.Zeroed(m.factors, factorBase+4*len(batch)*len(factors))
		for i := range len(batch) * inputs {
			pack(m.local, i*s.In.Bytes(), s.In, batch[i/inputs].In[i%inputs])
		}
		m.spawn(0, len(batch)*lanes, func(in *abi.Input, lane int) uint32 {
			switch in.Kind {
			case abi.PatchIndex:
				return uint32(lane / lanes)
			case abi.InvocationID:
				return uint32(lane % lanes)
			case abi.FactorBase:
				return factorBase
			}
			return batch[lane/lanes].ID
		})
		if err := m.run(1); err != nil {
			return err
		}
		for i := range batch {
			m.movePatch(unpack, m.outputs+i*m.outputStride, s.Out, &batch[i])
			for j, word := range factors {
				batch[i].PerPatch[word.Slot][word.Component] = uint32(m.factors.Load(uint32(factorBase+4*(i*len(factors)+j)), 4))
			}
		}
	}
	return nil
}

// ShadeDomain implements [gpu.Executor].
func (m *machine) ShadeDomain(env *gpu.Env, patch *gpu.Patch, points []gpu.DomainPoint) error {
	const index, outputs = 1, 48 // anything but 0, which a shader could leave out unnoticed
	s := m.shaders[ir.TessEval]
	m.patchLayout = patchLayout{vertices: len(patch.Out), outputStride: s.Patch.Bytes() + len(patch.Out)*s.In.Bytes(), outputs: outputs}
	m.begin(ir.TessEval, env)
	m.local = reuse.Zeroed(m.local, outputs+(index+1)*m.outputStride)
	m.movePatch(pack, outputs+index*m.outputStride, s.In, patch)
	return m.shadeVertices(len(points), func(in *abi.Input, i int) uint32 {
		switch in.Kind {
		case abi.TessCoord:
			return math.Float32bits(points[i].Coord[in.Lane])
		case abi.PatchIndex:
			return index
		}
		return patch.ID
	}, func(i int) *gpu.Slots { return &points[i].Out })
}

// ShadePrimitives implements [gpu.Executor].
func (m *machine) ShadePrimitives(env *gpu.Env, primitives []gpu.Primitive) error {
	m.begin(ir.Geometry, env)
	vertices, size := m.InputPrimitive.Vertices(), m.In.Bytes()
	for batch := range slices.Chunk(primitives, isa.WaveSize) {
		m.ring = reuse.Zeroed(m.ring, len(batch)*vertices*size)
		for i := range len(batch) * vertices {
			pack(m.ring, i*size, m.In, batch[i/vertices].In[i%vertices])
		}
		w := m.spawn(0, len(batch), func(in *abi.Input, lane int) uint32 {
			switch in.Kind {
			case abi.RingOffset:
				return uint32((lane*vertices + int(in.Lane)) * size / 4)
			case abi.InvocationID:
				return batch[lane].Invocation
			}
			return batch[lane].ID
		})
		w.primitives, w.streams = batch, append(w.streams[:0], make([][maxStreams]stream, len(batch))...)
		if err := m.run(1); err != nil {
			return err
		}
	}
	return nil
}

const maxStreams = 4

// A stream is one invocation's part of a ring that a geometry shader writes.
type stream struct {
	ring    gpu.Buffer
	emitted int
}

// writeRing stores a dword of a vertex.
func (w *wave) writeRing(in *isa.CF, lane int, dword, value uint32) {
	switch {
	case w.Role == abi.GS:
		s := &w.streams[lane][max(int(in.Op)-int(isa.WriteRing1)+1, 0)]
		if s.ring == nil {
			s.ring = make(gpu.Buffer, int(w.OutputVertices)*w.Out.Bytes())
		}
		s.ring.Store(4*dword, 4, uint64(value))
	case w.Role == abi.ES && in.Op == isa.WriteRing && int(dword/4) < len(w.Out):
		w.output(lane, w.Out[dword/4])[dword%4] = value
	default:
		w.failf("there is no such place in a ring")
	}
}

// emit does what the copy shader would, at once.
func (w *wave) emit(in *isa.CF) {
	if w.Role != abi.GS || in.Count >= maxStreams {
		w.failf("there is no such stream")
		return
	}
	for lane := range w.active.All() {
		p, s := &w.primitives[lane], &w.streams[lane][in.Count]
		if in.Op == isa.CutVertex {
			p.EndStrip(in.Count)
			continue
		}
		var out gpu.Slots
		unpack(s.ring, s.emitted*w.Out.Bytes(), w.Out, &out)
		p.Emit(in.Count, &out)
		s.emitted++
	}
}
