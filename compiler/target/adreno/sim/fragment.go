package sim

import (
	"slices"

	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target/adreno/abi"
	"github.com/shaderdb/shaderdb/compiler/target/adreno/isa"
)

// ShadeQuads implements [gpu.Executor].
func (m *machine) ShadeQuads(env *gpu.Env, setup *gpu.Setup, quads []gpu.Quad) error {
	m.begin(m.shaders[ir.Fragment], env)
	m.setup = setup
	for batch := range slices.Chunk(quads, waveSize/4) {
		w := m.spawn(0, 4*len(batch), func(in *abi.Input, fiber int) gpu.Vec4 { return m.pixelInput(in.Kind, &batch[fiber/4], fiber%4) })
		w.quads = batch
		for fiber := range w.count {
			if batch[fiber/4].Coverage[fiber%4] == 0 {
				w.helpers |= 1 << fiber
			}
		}
		for _, p := range m.Prefetches {
			w.prefetch(p)
		}
		if err := m.run(1); err != nil {
			return err
		}
		for fiber := range w.count {
			out := &batch[fiber/4].Out[fiber%4]
			if out.Discarded = (w.killed | w.helpers).Has(fiber); !out.Discarded {
				w.outputs(fiber, out.Output)
			}
		}
	}
	return nil
}

func (b *batch) pixelInput(kind abi.InputKind, quad *gpu.Quad, pixel int) gpu.Vec4 {
	switch s := b.setup; kind {
	case abi.CenterW:
		center := *s
		center.PerSample = false
		return gpu.Vec4{bitsOf(1 / center.FragCoord(quad, pixel)[3])}
	case abi.FragXY:
		at := s.FragCoord(quad, pixel)
		return gpu.Vec4{uint32(16 * at[0]), uint32(16 * at[1])}
	case abi.FragZW:
		at := s.FragCoord(quad, pixel)
		return gpu.Vec4{bitsOf(at[2]), bitsOf(at[3])}
	case abi.BackFacing:
		if s.FrontFacing {
			return gpu.Vec4{}
		}
		return gpu.Vec4{0xffff}
	case abi.SampleID:
		return gpu.Vec4{uint32(s.Sample)}
	case abi.Coverage:
		return gpu.Vec4{quad.Coverage[pixel]}
	case abi.PrimitiveID:
		return s.Flat[ir.SlotPrimitiveID]
	}
	how, where := kind.Interpolation()
	i, j := b.setup.Barycentric(b.setup.Locate(quad, pixel, where), how)
	return gpu.Vec4{bitsOf(i), bitsOf(j)}
}

// varying returns the component at a location.
func (w *wave) varying(location int) (ir.Slot, int) {
	for _, v := range w.Varyings {
		if component := location - int(v.Location); 0 <= component && component < int(v.Count) {
			return v.Slot, component
		}
	}
	w.Failf("the state has no varying %d", location)
	return 0, 0
}

func (w *wave) interpolateAll(location int, weights []*lanes, to *lanes) {
	slot, component := w.varying(location)
	for fiber := range w.enabled.All() {
		to[fiber] = w.setup.Interpolate(slot, component, floatOf(weights[0][fiber]), floatOf(weights[1][fiber]))
	}
}

func (w *wave) interpolate(in *isa.Inst) {
	switch {
	case w.releasedVaryings || w.Stage != ir.Fragment:
		w.Failf("there are no varyings to read")
	case in.Dst.Value == isa.Nowhere:
	case in.Op == isa.OpBary:
		w.interpolateAll(int(in.Src[0].Value), w.vector(in.Src[1], 2), &w.result)
		w.roundResults(in)
	default:
		slot, component := w.varying(int(in.Src[0].Value))
		fill(w.result[:w.count], w.setup.Flat[slot][component])
	}
}

func (w *wave) prefetch(p abi.Prefetch) {
	in := isa.Inst{Op: isa.OpSam, Texture: p.Texture, Sampler: p.Sampler}
	l := lookup{wave: w, Inst: &in, coords: []*lanes{&w.sources[0], &w.sources[1]}}
	for i, values := range l.coords {
		w.interpolateAll(p.Location+i, []*lanes{&w.regs[0], &w.regs[1]}, values)
	}
	w.storeTexels(p.Dst, p.Mask, p.Type, l.texel)
}
