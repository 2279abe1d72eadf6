package xe

import (
	"github.com/shaderdb/shaderdb/compiler/mach"
	"github.com/shaderdb/shaderdb/compiler/target/xe/abi"
	"github.com/shaderdb/shaderdb/compiler/target/xe/isa"
)

// registers divides the general registers for one SIMD width:
//
//	payload | fixtures | scalars | blocks | ... | lanes of channels 0-15 | lanes of channels 16-31
//
// The lane file is the per-channel inputs in the payload, and then units up to the last register,
// where the thread's last message must be. One allocation therefore suits any narrower width.
type registers struct {
	simd    int
	payload abi.Payload
	origins [2][numBases]int // by half: the byte at which each base lies
	units   [2][isa.NumRegs]int16
	scalars int // registers
	usable  [mach.MaxFiles]mach.UnitSet
	free    int // units of the lane file beyond the inputs
}

// scalarsPerReg is limited by three-source instructions, whose destinations align to 8 bytes.
const scalarsPerReg = 4

// A demand is what a kernel needs of the files that do not grow with the SIMD width.
type demand struct {
	scalarRegs, blockRegs int
	// free is the number of units in the lane file beyond the inputs, or 0 for as many as fit.
	free int
}

func demandOf(pressure [mach.MaxFiles]int) demand {
	// Dependencies are between whole registers, so a few scalars get one each.
	scalars := pressure[scalarFile]
	d := demand{scalarRegs: max(min(scalars, 2), (scalars+scalarsPerReg-1)/scalarsPerReg)}
	if blocks := pressure[blockFile]; blocks > 0 {
		d.blockRegs = blocks + blocks/4 + 1 // tuples leave gaps
	}
	return d
}

// layOut divides the registers, and reports whether the last message has room.
func (r *registers) layOut(c *code, state *abi.State, simd int, d demand) bool {
	state.SIMD = simd
	r.simd, r.payload, r.scalars = simd, state.Payload(), d.scalarRegs
	next, end := r.payload.Regs, isa.NumRegs
	take := func(b base, regs int) {
		r.setOrigin(b, next)
		next += regs
	}
	for fixture := firstFixture; fixture < numBases; fixture++ {
		regs := c.fixtures[fixture]
		if fixture == inStaging && simd > 8 {
			regs = max(regs, c.stagesMessages)
		}
		take(fixture, regs)
	}
	take(inScalars, d.scalarRegs)
	take(inBlocks, d.blockRegs)
	r.findPayload(state)

	unit, unitRegs := r.placeInputs(c), min(simd, 16)/8
	if r.free = d.free; r.free == 0 {
		r.free = max(0, min((end-next)/(simd/8), isa.NumRegs-int(unit)))
	}
	for half := range r.halves() {
		first := end - (r.halves()-half)*r.free*unitRegs
		for i := range r.free {
			r.units[half][int(unit)+i] = int16((first + i*unitRegs) * isa.RegBytes)
		}
	}
	r.usable[laneFile] = r.usable[laneFile].Union(mach.UnitRange(unit, unit+mach.Unit(r.free)))
	r.usable[scalarFile] = mach.UnitRange(0, mach.Unit(d.scalarRegs*scalarsPerReg))
	r.usable[blockFile] = mach.UnitRange(0, mach.Unit(d.blockRegs))
	return r.free >= c.endWindow(simd)
}

// endWindow returns how many units at the end of the lane file the last message may use.
func (c *code) endWindow(simd int) int {
	if c.crowded {
		return 3 // handles, a mask and a vector
	}
	return (isa.NumRegs - isa.FirstEOTReg) / (min(simd, 16) / 8)
}

// maxRoomyElements is the most that leave those registers free, after the rest of the payload and the fixtures.
const maxRoomyElements = (isa.FirstEOTReg - maxLiterals/8 - 8) / 4

func (r *registers) halves() int { return (r.simd + 15) / 16 }

func (r *registers) setOrigin(b base, reg int) {
	r.origins[0][b], r.origins[1][b] = reg*isa.RegBytes, reg*isa.RegBytes
}

func (r *registers) findPayload(state *abi.State) {
	p := &r.payload
	r.setOrigin(inPush, p.Push[0])
	r.setOrigin(inInputs, p.Inputs)
	r.setOrigin(inLocalIDs, p.LocalIDs)
	r.setOrigin(inVertexHandles, p.VertexHandles)
	for i, pushed := range state.Push {
		if pushed.Buffer.Kind == abi.ParamBuffer {
			r.setOrigin(inParams, p.Push[i])
		}
		r.setOrigin(inLiterals, p.Push[i]) // they come last
	}
	for half, pixels := range p.Halves {
		r.origins[half][inQuads], r.origins[half][inSamplePositions] = pixels.Quads*isa.RegBytes, pixels.SamplePosition*isa.RegBytes
	}
}

// placeInputs gives the inputs the first units of the lane file, and returns the unit after them.
// An unusable unit follows each, so that no tuple spans the registers in between.
func (r *registers) placeInputs(c *code) (unit mach.Unit) {
	r.usable[laneFile] = mach.UnitSet{}
	for i := range c.inputs {
		in := &c.inputs[i]
		for half := range r.halves() {
			first := in.register(&r.payload, half)
			for j := range in.ref.Len() {
				r.units[half][int(unit)+j] = int16((first + j*min(r.simd, 16)/8) * isa.RegBytes)
			}
		}
		c.PlaceInput(in.ref, unit)
		r.usable[laneFile] = r.usable[laneFile].Union(mach.UnitRange(unit, unit+mach.Unit(in.ref.Len())))
		unit += mach.Unit(in.ref.Len()) + 1
	}
	return unit
}

// address returns the byte at which a base, or a cell in one, lies for the channels from a given one on.
func (r *registers) address(b base, unit mach.Unit, channel int) int {
	half, column := channel>>4&1, channel&15
	switch b {
	case inLanes:
		return int(r.units[half][unit]) + 4*column
	case inScalars:
		// Units are handed out in rotation, so neighbours are put in different registers.
		return r.origins[0][b] + int(unit)%r.scalars*isa.RegBytes + int(unit)/r.scalars*(isa.RegBytes/scalarsPerReg)
	case inBlocks:
		return r.origins[0][b] + int(unit)*isa.RegBytes
	case inLaneIDs, inLocalIDs:
		return r.origins[0][b] + 2*channel
	}
	return r.origins[half][b]
}
