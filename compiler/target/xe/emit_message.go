package xe

import (
	"github.com/shaderdb/shaderdb/compiler/mach"
	"github.com/shaderdb/shaderdb/compiler/target/xe/abi"
	"github.com/shaderdb/shaderdb/compiler/target/xe/isa"
)

// samplerAddressMask is the part of g0.3 that points to the samplers.
const samplerAddressMask = ^uint32(31)

// A samplerHeader is what is known of the two dwords of the sampler's header that messages change.
type samplerHeader struct {
	knowsBits, knowsPage bool
	bits                 uint32
	page                 int
}

// message emits a send for each group of channels that one can serve.
func (e *emitter) message(in *mach.Inst, d *detail, m *message) {
	if m.header == inSamplerHeader {
		e.setSamplerHeader(m, e.src(in, d, 2, 0))
	}
	simd := e.regs.simd
	size := min(simd, 16)
	if m.narrow {
		size = 8
	}
	for channel := 0; channel < simd; channel += size {
		e.sendGroup(in, d, m, channel, size)
	}
}

func (e *emitter) sendGroup(in *mach.Inst, d *detail, m *message, channel, size int) {
	sent := m.Message
	sent.SIMD = uint8(size)
	last := channel+size == e.regs.simd
	switch m.Kind {
	case abi.TypedRead, abi.TypedWrite, abi.TypedAtomic:
		sent.Upper = channel&8 != 0
	case abi.TargetWrite, abi.TargetRead, abi.AtSample, abi.AtOffsets:
		sent.Upper = channel >= 16
	}

	// The vectors of a wide kernel interleave its groups of eight, so a narrow message goes through staging.
	// So does residency, which is written whichever channels are enabled.
	staging := e.fixture(inStaging)
	var parts [3]isa.Operand
	for i, tuple := range [...]mach.Ref{in.Src[0], in.Src[1], in.Dst} {
		if tuple == 0 {
			continue
		}
		if i == 0 && m.Kind.HasAddresses() || m.Wide {
			for j := 0; j < tuple.Len() && i < 2; j++ {
				e.masked(isa.OpMov, channel, 8, halfOfWide(staging, j), e.lanes(tuple.At(j), channel))
			}
			parts[i], staging = staging, staging.Plus(tuple.Len()*isa.RegBytes)
			continue
		}
		if parts[i] = e.lanes(tuple, channel); (size == min(e.regs.simd, 16) || tuple.Len() == 1) && (i < 2 || !m.sparse) {
			continue
		}
		for j := 0; j < tuple.Len() && i < 2; j++ {
			e.masked(isa.OpMov, channel, 8, staging.Plus(j*isa.RegBytes), e.lanes(tuple.At(j), channel))
		}
		parts[i], staging = staging, staging.Plus(tuple.Len()*isa.RegBytes)
	}
	n := isa.Lengths{Src0: in.Src[0].Len() * size / 8, Src1: in.Src[1].Len() * size / 8, Dst: in.Dst.Len() * size / 8}
	if m.sparse {
		n.Dst -= size/8 - 1
	}
	if m.shortFirst {
		n.Src0 = 1
	}
	if m.header != absolute {
		parts[0], n.Src0 = e.fixture(m.header), 1
	}
	if m.Kind == abi.TargetRead {
		e.setTargetHeader(parts[0], channel)
		n.Src0 = targetHeaderRegs
	}

	send := sent.Send(parts[2], parts[0], parts[1], n)
	send.ChanOffset, send.Pred, send.Flag, send.EOT = uint8(channel), d.Pred, d.Flag, d.EOT && last
	if m.bindless {
		const dword = 2
		exDesc, handle := isa.A0(isa.UD).Element(dword), e.src(in, d, 2, 0).Retype(isa.UD)
		if m.choosesSampler {
			e.unmasked(isa.OpAnd, 1, exDesc, handle, isa.ImmUD(^uint32(1<<abi.HandleShift-1)))
			handle = exDesc
		}
		// From a0, the extended descriptor must name the shared function too.
		e.unmasked(isa.OpOr, 1, exDesc, handle, isa.ImmUD(send.ExDesc|uint32(send.Func)))
		send.ExDesc, send.ExDescInA0 = dword, true
	} else if m.dynamic {
		e.unmasked(isa.OpOr, 1, isa.A0(isa.UD).Element(0), e.src(in, d, 2, 0).Retype(isa.UW), isa.ImmUD(send.Desc))
		send.Desc, send.DescInA0 = 0, true
	}
	e.out = append(e.out, send)

	if m.Kind >= abi.AtOffset && size == 16 {
		b2, spare := parts[2].Plus(isa.RegBytes), e.fixture(inStaging)
		e.masked(isa.OpMov, channel, 8, spare, b2)
		e.masked(isa.OpMov, channel+8, 8, b2, b2.Plus(isa.RegBytes))
		e.masked(isa.OpMov, channel, 8, b2.Plus(isa.RegBytes), spare)
	}
	e.takeResponse(m, in.Dst, parts[2], channel, size)
}

// halfOfWide returns the low or the high dwords of a run of 64-bit numbers for eight channels. They count from the low ones of the first.
func halfOfWide(first isa.Operand, j int) isa.Operand {
	return first.Plus(j/2*2*isa.RegBytes + j%2*4).Stride(2)
}

// takeResponse gives each channel its part of a response, unless that has arrived in place.
func (e *emitter) takeResponse(m *message, dst mach.Ref, response isa.Operand, channel, size int) {
	for j := range dst.Len() {
		switch to, from := e.lanes(dst.At(j), channel), response.Plus(j*size/8*isa.RegBytes); {
		case m.sparse && j == dst.Len()-1:
			e.masked(isa.OpMov, channel, size, to, from.Element(0))
		case m.Wide:
			e.masked(isa.OpMov, channel, size, to, halfOfWide(response, j))
		case response != e.lanes(dst, channel):
			e.masked(isa.OpMov, channel, size, to, from)
		}
	}
}

func (e *emitter) setSamplerHeader(m *message, choice isa.Operand) {
	header, known := e.fixture(inSamplerHeader), &e.header
	if !known.knowsBits || known.bits != m.headerBits {
		e.unmasked(isa.OpMov, 1, header.Element(2), isa.ImmUD(m.headerBits))
	}
	samplers, dynamic := header.Element(3), m.dynamic && !m.bindless
	if m.choosesSampler {
		e.unmasked(isa.OpAnd, 1, samplers, choice.Retype(isa.UD), isa.ImmUD(1<<abi.HandleShift-1))
		e.unmasked(isa.OpMul, 1, samplers, samplers, isa.ImmUW(abi.SamplerAlign))
		e.unmasked(isa.OpAdd, 1, samplers, samplers, threadHeader.Element(3))
		e.unmasked(isa.OpAnd, 1, samplers, samplers, isa.ImmUD(samplerAddressMask))
	} else if (len(e.state.Samplers) > 16 || e.state.Bindless) && (dynamic || !known.knowsPage || known.page != m.samplerPage) {
		e.unmasked(isa.OpAnd, 1, samplers, threadHeader.Element(3), isa.ImmUD(samplerAddressMask))
		if dynamic {
			e.unmasked(isa.OpAdd, 1, samplers, samplers, choice.Retype(isa.UW).Plus(2))
		} else if m.samplerPage != 0 {
			e.unmasked(isa.OpAdd, 1, samplers, samplers, isa.ImmUD(uint32(m.samplerPage*abi.SamplerPageBytes)))
		}
	}
	*known = samplerHeader{knowsBits: true, bits: m.headerBits, knowsPage: !dynamic && !m.choosesSampler, page: m.samplerPage}
}

const targetHeaderRegs = 2

// setTargetHeader builds the payload of [abi.TargetRead] for the channels from a given one on.
func (e *emitter) setTargetHeader(header isa.Operand, channel int) {
	second := header.Plus(isa.RegBytes)
	if channel < 16 {
		e.unmasked(isa.OpMov, 16, header, threadHeader)
	} else {
		e.unmasked(isa.OpMov, 8, header, threadHeader)
		e.unmasked(isa.OpMov, 8, second, threadHeader.Plus(e.regs.origins[1][inQuads]))
		e.unmasked(isa.OpMov, 1, second.Element(1), threadHeader.Plus(isa.RegBytes).Element(1))
	}
	e.unmasked(isa.OpAnd, 1, header.Element(0), threadHeader.Element(0), isa.ImmUD(^uint32(abi.TargetPresenceBits)))
}
