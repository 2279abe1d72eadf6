package r600

import (
	"slices"

	"github.com/shaderdb/shaderdb/compiler/mach"
	"github.com/shaderdb/shaderdb/compiler/target/r600/isa"
)

// Scratch memory is a row of vec4s. A write cannot choose its channel as it runs, so each dword of a private
// array has an element of its own. The spill slots come after those, four to an element.

// maxScratchBase bounds the element that an instruction names.
const maxScratchBase = 1 << 13

func scratchRead(element int) isa.Fetch {
	return isa.Fetch{Op: isa.ReadScratch, Offset: uint16(element), Uncached: true, ElementSize: 3, Format: isa.WordFormats[3], Number: isa.NumberInteger}
}

func scratchWrite(element, channel int) isa.CF {
	return isa.CF{Op: isa.WriteScratch, Type: isa.Acknowledged, Mark: true, Base: uint16(element), ElementSize: 3, Mask: 1 << channel}
}

// lastElement returns that of the private arrays, to which the hardware limits an index.
func (s *selector) lastElement() uint16 { return uint16(s.state.Scratch - 1) }

func (s *selector) readScratch(element operand) operand {
	f, index := scratchRead(int(min(element.value, uint32(s.lastElement())))), [4]mach.Ref{}
	if element.kind != literal {
		f.Offset, f.Indexed, f.ArraySize, index[0] = 0, true, s.lastElement(), s.cell(element)
	}
	s.appendFetch(&f, index)
	s.last().Traits = mach.Reads
	return s.results(1)[0]
}

func (s *selector) writeScratch(element, data operand) {
	cf, index := scratchWrite(int(element.value), isa.X), [4]mach.Ref{}
	if element.kind != literal {
		cf.Base, cf.Type, cf.ArraySize, index[0] = 0, cf.Type|isa.Indexed, s.lastElement(), s.cell(element)
	} else if element.value > uint32(s.lastElement()) {
		return
	}
	s.appendControl(&cf, [4]mach.Ref{s.cell(data)}, index)
}

// selectSpills turns the spiller's stores and loads into operations, and moves them out of those that they were put in.
func (s *selector) selectSpills() {
	old, first := s.relist(), s.state.Scratch
	s.details = slices.Grow(s.details, len(old))
	for i := 0; i < len(old); {
		end := i + 1
		for started := false; end <= len(old); end++ { // to the last part of the next operation
			if in := &old[end-1]; in.Kind != mach.Fill && in.Kind != mach.Spill {
				if started && !s.details[in.Detail].joined {
					break
				}
				started = true
			}
		}
		for end--; end > i+1 && old[end-1].Kind == mach.Fill; {
			end--
		}
		s.selectSpillsAround(old[i:end], first)
		i = end
	}
	s.ForgetOrigins()
	s.sweep() // two dead results in a group could get the same register
	if s.state.Scratch += (s.SpillSlots + 3) / 4; s.state.Scratch > maxScratchBase {
		s.Lacks("more live values than scratch memory holds")
	}
}

// selectSpillsAround takes one operation, with the loads and stores that are for it.
func (s *selector) selectSpillsAround(insts []mach.Inst, firstElement int) {
	for _, in := range insts {
		if in.Kind == mach.Fill {
			f := scratchRead(firstElement + int(in.Detail/4))
			s.appendFetch(&f, [4]mach.Ref{})
			s.last().Traits = mach.Reads
			s.appendResult(in.Dst, int(in.Detail%4))
			s.fills++
		}
	}
	first := len(s.Insts)
	for _, in := range insts {
		if in.Kind != mach.Fill && in.Kind != mach.Spill {
			s.Insts = append(s.Insts, in)
		}
	}
	s.shareStandIns(s.Insts[first:])
	for _, in := range insts {
		if in.Kind == mach.Spill {
			var srcs [4]mach.Ref
			cf := scratchWrite(firstElement+int(in.Detail/4), int(in.Detail%4))
			srcs[in.Detail%4] = in.Src[0]
			s.appendControl(&cf, srcs, [4]mach.Ref{})
			s.spills++
		}
	}
}

// shareStandIns makes the slots of an operation read a spilled value from one cell, as its ports require.
func (s *selector) shareStandIns(operation []mach.Inst) {
	for i := 1; i < len(operation); i++ {
		for j, o := range s.details[operation[i].Detail].src {
			for _, earlier := range operation[:i] {
				k := slices.IndexFunc(s.details[earlier.Detail].src[:], func(other operand) bool { return other.ref() == o.ref() })
				if o.kind == inCell && k >= 0 {
					operation[i].Src[j] = earlier.Src[k]
				}
			}
		}
	}
}
