package sim

import (
	"errors"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target/xe/abi"
	"github.com/shaderdb/shaderdb/compiler/target/xe/isa"
)

// ShadeQuads implements [gpu.Executor].
func (m *machine) ShadeQuads(env *gpu.Env, setup *gpu.Setup, quads []gpu.Quad) error {
	m.begin(ir.Fragment, env, noValues)
	m.setup = setup
	m.setUpPrimitive()
	for batch := range slices.Chunk(quads, m.SIMD/4) {
		t := m.spawn(0, 4*len(batch))
		t.quads = batch
		var covered mask
		for c := range 4 * len(batch) {
			t.setUpPixel(c)
			covered |= maskIf(batch[c/4].Coverage[c%4] != 0, c)
			t.fragment(c).Discarded = true // until its last write
		}
		t.set(stateReg, 2, uint32(covered))
		for i, half := range m.payload.Halves[:(m.SIMD+15)/16] {
			t.setElement(half.PixelMask().Address(), 4, uint32(uint16(covered>>(16*i)))*0x10001, true)
		}
		if err := m.run(1); err != nil {
			return err
		}
		for c := range covered.all() {
			if t.fragment(c).Discarded && !m.Fragment.Kills {
				return errors.New("a pixel has no last write, and the state does not say that the kernel kills any")
			}
		}
	}
	return nil
}

func (t *thread) fragment(c int) *gpu.Fragment { return &t.quads[c/4].Out[c%4] }

// setUpPrimitive writes the part of the payload that is the same for all of a primitive's threads.
func (m *machine) setUpPrimitive() {
	r, s := &m.start, m.setup
	for _, half := range m.payload.Halves[:(m.SIMD+15)/16] {
		for dword := range 8 {
			r.set(half.Quads, dword, junk(dword))
		}
		r.set(half.Quads, 0, 0x1111*uint32(s.Sample))
	}
	r.setField(abi.BackFacing, allOnesIf(!s.FrontFacing))
	r.setField(abi.Layer, s.Flat[ir.SlotLayer][0])
	r.setField(abi.Viewport, s.Flat[ir.SlotViewport][0])

	for _, p := range m.in {
		dword := p.dword - 4*m.Fragment.FirstSlot
		if dword < 0 {
			continue
		}
		plane := [4]uint32{abi.PlaneBase: s.Flat[p.slot][p.component]}
		if !mask(m.Fragment.Flat).has(dword / 4) {
			at := func(vertex int) float32 { return s.Vertices[vertex][p.slot].Float(p.component) }
			plane = [4]uint32{abi.PlaneBase: bitsOf(at(0)), abi.PlaneDelta1: bitsOf(at(1) - at(0)), abi.PlaneDelta2: bitsOf(at(2) - at(0))}
		}
		for i, x := range plane {
			r.put(m.payload.Plane(dword).Address()/4+i, x, true)
		}
	}
}

// setUpPixel writes a channel's own part of the payload.
func (t *thread) setUpPixel(c int) {
	quad, pixel := &t.quads[c/4], c%4
	half, i := &t.payload.Halves[c/16], c%16
	t.set(half.Quads, 2+i/4, uint32(quad.X)&0xffff|uint32(quad.Y)<<16)
	for b, reg := range half.Barycentrics {
		if reg != 0 {
			linear, at := b >= int(abi.LinearPixel), ir.Sampling(b%int(abi.LinearPixel))
			b1, b2 := t.barycentric(t.setup.Locate(quad, pixel, at), linear)
			t.set(reg+i/8*2, i%8, b1)
			t.set(reg+i/8*2+1, i%8, b2)
		}
	}
	if half.Depth != 0 {
		t.set(half.Depth, i, bitsOf(t.setup.FragCoord(quad, pixel)[2]))
	}
	if half.W != 0 {
		t.set(half.W, i, bitsOf(1/t.setup.FragCoord(quad, pixel)[3]))
	}
	if half.SamplePosition != 0 {
		at, center := t.setup.Locate(quad, pixel, ir.AtOwnSample), quad.Center(pixel)
		x, y := uint32(16*(at.X-center.X)+8), uint32(16*(at.Y-center.Y)+8)
		t.setElement(half.SamplePosition*isa.RegBytes+2*i, 2, x|y<<8, true)
	}
	if half.Coverage != 0 {
		t.set(half.Coverage, i, quad.Coverage[pixel])
	}
}

func (t *thread) barycentric(at gpu.Point, linear bool) (b1, b2 uint32) {
	how := ir.Smooth
	if linear {
		how = ir.NoPerspective
	}
	x, y := t.setup.Barycentric(at, how)
	return bitsOf(x), bitsOf(y)
}

// firstPixel returns the channel of the thread that a message's first channel stands for.
func (r *request) firstPixel() int {
	first := 8 * int(r.Offset)
	if r.Upper {
		first += 16
	}
	if r.Stage != ir.Fragment || first != int(r.step.ChanOffset) {
		r.Failf("%s is for pixels from %d, and is sent for channels from %d", &r.Message, first, r.step.ChanOffset)
		r.enabled = 0
	}
	r.vectorRegs()
	r.enabled &= r.dispatched >> first
	return first
}

func (r *request) interpolate() {
	if !r.Fragment.Interpolates {
		r.Failf("the state does not say that the kernel uses the interpolator")
	}
	first := r.firstPixel()
	var xs, ys []uint32
	if r.Kind == abi.AtOffsets {
		xs, ys = r.vector(), r.vector()
	} else {
		r.take(1)
	}
	var weights [2]lanes
	for c := range r.enabled.all() {
		quad, pixel := &r.quads[(first+c)/4], c%4
		at, dx, dy := quad.Center(pixel), int32(r.X), int32(r.Y)
		switch r.Kind {
		case abi.AtSample:
			at = r.setup.LocateSample(quad, pixel, int(r.SampleIndex))
		case abi.AtCentroid:
			at = r.setup.Locate(quad, pixel, ir.AtCentroid)
		case abi.AtOffsets:
			dx, dy = int32(xs[c])<<28>>28, int32(ys[c])<<28>>28
		}
		at.X, at.Y = at.X+float32(dx)/16, at.Y+float32(dy)/16
		weights[c/8][c%8], weights[c/8][8+c%8] = r.barycentric(at, r.Linear)
	}
	for eight := range r.vectorRegs() {
		r.give(2, &weights[eight], r.enabled>>(8*eight)&0xff*0x101, 0)
	}
}

func (r *request) readTarget() {
	first := r.firstPixel()
	if surface, _ := r.surface(); surface.Kind != abi.RenderTarget || ir.Slot(surface.Index) > ir.SlotGeneric {
		r.Failf("surface %d is %v", r.Surface, surface)
	}
	if r.step.Op != isa.OpSendc || r.PerSample != r.State.PerSample {
		r.Failf("a render-target read needs sendc, and is per sample exactly if the kernel is")
	}
	var want [16]uint32
	copy(want[:8], r.dwords[:])
	copy(want[8:], r.dwords[8*r.thread.payload.Halves[first/16].Quads:])
	want[0], want[9] = want[0]&^abi.TargetPresenceBits, r.dwords[9]
	if header := r.takeWritten(2, 0xffff); [16]uint32(header) != want {
		r.Failf("the header is %#x, and should be %#x", header, want)
	}
	var colors [16]gpu.Vec4
	for c := range r.enabled.all() {
		colors[c] = r.quads[(first+c)/4].Behind[c%4]
	}
	r.respondWith(colors[:r.SIMD], 0xf)
}

func (r *request) writeTarget() {
	first, f := r.firstPixel(), &r.Fragment
	surface, _ := r.surface()
	if r.NullTarget && surface.Kind != abi.NullTarget || !r.NullTarget && surface.Kind != abi.RenderTarget {
		r.Failf("surface %d is %v", r.Surface, surface)
		return
	}
	slot := ir.Slot(surface.Index)
	if !r.NullTarget && r.Target != uint8(max(slot, ir.SlotGeneric)-ir.SlotGeneric) {
		r.Failf("%v is blended as target %d", surface, r.Target)
	}
	if r.step.Op != isa.OpSendc || r.step.EOT && !r.Last {
		r.Failf("a render-target write needs sendc, and the one that ends the thread must be the last")
	}

	if r.Src0Alpha {
		r.take(r.vectorRegs())
	}
	if f.WritesSampleMask {
		v, unwritten := r.take(1)
		for c := range r.enabled.all() {
			if word := (first + c) % 16; !unwritten.has(word / 2) {
				r.fragment(first + c).Output(ir.SlotSampleMask)[0] = v[word/2] >> (word % 2 * 16) & 0xffff
			}
		}
	}
	r.takeOutput(first, slot, 4, !r.NullTarget)
	if r.Kind == abi.DualWrite {
		r.takeOutput(first, ir.SlotSecondColor, 4, true)
	}
	if f.WritesDepth {
		r.takeOutput(first, ir.SlotDepth, 1, true)
	}
	if f.WritesStencil {
		if r.SIMD != 8 {
			r.Failf("only a SIMD8 write has a stencil value")
		}
		v, _ := r.take(1)
		for c := range r.enabled.all() {
			r.fragment(first + c).Output(ir.SlotStencil)[0] = v[c/4] >> (c % 4 * 8) & 0xff
		}
	}
	if r.Last {
		for c := range r.enabled.all() {
			r.fragment(first + c).Discarded = false
		}
	}
}

// takeOutput takes a vector for each component of an output, which goes to the pixels if it is kept.
func (r *request) takeOutput(first int, slot ir.Slot, components int, kept bool) {
	for component := range components {
		v, unwritten := r.take(r.vectorRegs())
		if kept {
			for c := range (r.enabled &^ unwritten).all() {
				r.fragment(first + c).Output(slot)[component] = v[c]
			}
		}
	}
}
