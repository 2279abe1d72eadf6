package sim

import (
	"math/bits"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/internal/pick"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target/internal/simt"
	"github.com/shaderdb/shaderdb/compiler/target/rogue/abi"
	"github.com/shaderdb/shaderdb/compiler/target/rogue/isa"
)

// pixels is what a task of a fragment shader has beyond its registers.
type pixels struct {
	quads     []gpu.Quad
	memory    [4 * (gpu.MaxColorTargets + 2)]value // the pixel outputs, and then the tile buffers
	survivors simt.Mask
	answered  bool
}

// tileBytes is the size of a tile buffer, which here holds one task's pixels.
const tileBytes = 4 * isa.NumPixel * abi.TaskSize

// ShadeQuads implements [gpu.Executor].
func (m *machine) ShadeQuads(env *gpu.Env, setup *gpu.Setup, quads []gpu.Quad) error {
	m.setup = setup
	m.begin(ir.Fragment, env, 1)
	for _, p := range m.Planes {
		m.coeffs = append(m.coeffs, m.coefficients(p)...)
	}
	for batch := range slices.Chunk(quads, abi.TaskSize/4) {
		t := m.spawn(0, 4*len(batch), nil)
		t.quads, t.survivors, t.answered = batch, 0, false
		t.loadTile()
		if err := m.run(); err != nil {
			return err
		}
		for i := range t.count {
			out := &batch[i/4].Out[i%4]
			if out.Discarded = batch[i/4].Coverage[i%4] == 0 || m.Feedback && !t.survivors.Has(i); !out.Discarded {
				t.storeColors(i, out)
			}
		}
	}
	return nil
}

func (b *batch) coefficients(p abi.Plane) []uint32 {
	var plane gpu.Plane
	switch {
	case p.Interp == ir.Flat:
		return []uint32{0, 0, b.setup.Flat[p.Slot][p.Index], junk}
	case p == abi.InverseW:
		plane = b.setup.InverseW()
	case p != abi.Depth:
		plane = b.setup.Plane(p.Slot, int(p.Index), p.Interp)
	}
	return []uint32{bitsOf(plane[0]), bitsOf(plane[1]), bitsOf(plane[2]), junk}
}

// loadTile starts the memory of each pixel as the colour that the first render target has.
func (t *task) loadTile() {
	for i := range t.memory {
		t.memory[i].written = 0
	}
	format := gpu.RGBA32F
	if len(t.Targets) > 0 {
		format = t.Targets[0].Format
	}
	var texel [16]byte
	for i := range t.count {
		if behind := t.quads[i/4].Behind[i%4]; format == gpu.RGBA32F {
			t.set(isa.Special.At(isa.FirstPixel), i, behind[:]...)
		} else {
			gpu.Pack(format, texel[:], behind)
			t.set(isa.Special.At(isa.FirstPixel), i, uint32(gpu.Buffer(texel[:]).Load(0, 4)), uint32(gpu.Buffer(texel[:]).Load(4, 4)))
		}
	}
}

// storeColors does the work of the pixel back end.
func (t *task) storeColors(instance int, out *gpu.Fragment) {
	for _, target := range t.Targets {
		var color gpu.Vec4
		var texel [16]byte
		for i := range target.Words() {
			color[i] = t.memory[target.First+i].orZero(instance)
			gpu.Buffer(texel[:]).Store(uint32(4*i), 4, uint64(color[i]))
		}
		if target.Format != gpu.RGBA32F {
			color = gpu.Unpack(target.Format, texel[:])
		}
		for to, mask := out.Output(target.Slot), target.Mask; mask != 0; mask &= mask - 1 {
			to[bits.TrailingZeros8(mask)] = color[bits.TrailingZeros8(mask)]
		}
	}
}

func (t *task) pixelValue(r isa.Reg, instance int) uint32 {
	if t.Stage != ir.Fragment {
		t.Failf("%s means nothing in this stage", r)
		return 0
	}
	switch quad, pixel := &t.quads[instance/4], instance%4; r.Num {
	case isa.BackFace:
		return pick.Bit[uint32](!t.setup.FrontFacing)
	case isa.SampleNumber:
		return uint32(t.setup.Sample)
	case isa.PixelX:
		return bitsOf(quad.Center(pixel).X)
	case isa.PixelY:
		return bitsOf(quad.Center(pixel).Y)
	case isa.SampleX:
		return bitsOf(t.setup.Locate(quad, pixel, ir.AtOwnSample).X)
	case isa.SampleY:
		return bitsOf(t.setup.Locate(quad, pixel, ir.AtOwnSample).Y)
	}
	if r.Num-isa.TiledStore >= isa.NumPixel {
		t.Failf("%s is not modelled", r)
	}
	return 4 * (uint32(r.Num-isa.TiledStore)*abi.TaskSize + uint32(instance))
}

// iterate evaluates planes. It takes them from the primitive's vertices, and so without the error that
// their coefficients have.
func (t *task) iterate(dst isa.Reg, first, count int, perspective bool, w, place int) {
	if first+count > len(t.Planes) || perspective && (w >= len(t.Planes) || t.Planes[w] != abi.InverseW) || place > isa.AtCentroid {
		t.Failf("the state has no such planes")
		return
	}
	planes, sampling := t.Planes[first:first+count], [...]ir.Sampling{ir.AtCenter, ir.AtOwnSample, ir.AtCentroid}[place]
	how := planes[0].Interp
	if how == ir.Flat || perspective && how != ir.Smooth || slices.ContainsFunc(planes, func(p abi.Plane) bool { return p.Interp != how }) {
		t.Failf("the planes are not of the kind that is iterated")
	}
	for i := range t.enabled.All() {
		at := t.setup.Locate(&t.quads[i/4], i%4, sampling)
		b1, b2 := t.setup.Barycentric(at, how)
		for j, p := range planes {
			var n uint32
			if p.Slot == ir.SlotPosition {
				n = bitsOf(t.setup.At(at)[p.Index])
			} else if n = t.setup.Interpolate(p.Slot, int(p.Index), b1, b2); how == ir.Smooth && !perspective {
				n = bitsOf(floatOf(n) * t.setup.At(at)[3])
			}
			t.set(dst.Plus(j), i, n)
		}
	}
}

// message executes a back-end operation that is no access to memory, and returns w0.
func (t *task) message(op isa.Op, sources []*value, w0 *value, step int) *value {
	switch code := op.Code(); {
	case code == isa.AlphaTest:
		t.setP0(t.alphaTest(sources))
	case (code <= isa.EndVertex) != (t.Stage == ir.Vertex) || t.Stage == ir.Compute:
		t.Failf("does not work in this stage")
	case code <= isa.EndVertex:
		t.writeVertex(op, w0, step)
	case code == isa.SaveMask:
		w0 = &t.feeds[4]
		for i := range t.count {
			if w0.lanes[i] = t.quads[i/4].Coverage[i%4]; !op.Has(isa.CoverageMask) {
				w0.lanes[i] = min(w0.lanes[i], 1)
			}
		}
		w0.written = t.present
	case code == isa.MoveMask:
		t.output(ir.SlotSampleMask, w0)
	case t.answered || !t.Feedback:
		t.Failf("the depth unit expects no feedback")
	case code == isa.AlphaFeedback:
		t.survivors, t.answered = t.alphaTest(sources)&t.enabled, true
	default:
		t.survivors, t.answered = t.enabled, true
		t.output(ir.SlotDepth, w0)
	}
	return w0
}

func (t *task) output(slot ir.Slot, v *value) {
	for i := range t.enabled.All() {
		t.quads[i/4].Out[i%4].Output(slot)[0] = v.orZero(i)
	}
}

func (t *task) alphaTest(sources []*value) (holds simt.Mask) {
	data, reference, how := t.need(t.source(0, sources, 0)), t.need(t.source(0, sources, 1)), t.need(t.source(0, sources, 2))
	for i := range t.count {
		holds |= pick.Bit[simt.Mask](gpu.Comparison(how[i]&7).Holds(floatOf(reference[i]), floatOf(data[i]))) << i
	}
	return holds
}

func (t *task) writeVertex(op isa.Op, v *value, step int) {
	address := op.Get(isa.VertexAddress) + step
	switch {
	case t.emitted:
		t.Failf("the vertex has been emitted")
	case op.Code() == isa.EndVertex:
	case address >= len(t.Outputs):
		t.Failf("the state has no such output")
	default:
		for i := range t.enabled.All() {
			t.vertices[i].Out[t.Outputs[address].Slot][t.Outputs[address].Index] = v.orZero(i)
		}
	}
	t.emitted = op.Code() != isa.WriteVertex
}
