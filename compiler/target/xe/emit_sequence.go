package xe

import (
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/mach"
	"github.com/shaderdb/shaderdb/compiler/target/xe/abi"
	"github.com/shaderdb/shaderdb/compiler/target/xe/isa"
)

// sequence emits the forms that take several instructions.
func (e *emitter) sequence(in *mach.Inst, d *detail) {
	switch d.form {
	case formMessage:
		e.message(in, d, &e.c.messages[d.operand])
	case formMulHigh:
		for channel := 0; channel < e.regs.simd; channel += 8 {
			x := e.src(in, d, 0, channel)
			e.masked(isa.OpMul, channel, 8, isa.Acc(x.Type()), x, e.src(in, d, 2, channel))
			e.masked(isa.OpMach, channel, 8, e.dst(in, d, channel), x, e.src(in, d, 1, channel)).AccWrite = true
		}
	case formBlockLoad:
		block := e.dst(in, d, 0) // is its own header
		e.unmasked(isa.OpMov, 1, block.Element(2), e.src(in, d, 0, 0).Retype(isa.UD))
		e.sendUnmasked(abi.Message{Kind: abi.ConstantRead, Surface: uint8(d.operand), Bytes: blockBytes}, 16, block, block, in.Dst.Len())
	case formBallot:
		e.ballot(in, d)
	case formGather:
		e.gather(in, d, e.src(in, d, 1, 0))
	case formShuffle:
		e.stageLanes(e.fixture(inStaging), in, d, 1)
		e.gather(in, d, e.fixture(inStaging))
	case formReduce:
		e.reduce(in, d, ir.Imm(d.operand).Reduction())
	case formFence:
		if d.operand == abi.SurfaceShared && e.threadsInGroup() == 1 {
			return // a thread's messages to shared memory are served in order
		}
		e.sendUnmasked(abi.Message{Kind: abi.Fence, Surface: uint8(d.operand)}, 1, e.fixture(inStaging), threadHeader, 1)
		e.sync(isa.SyncAllWr)
	case formInterlock:
		e.sendUnmasked(abi.Message{Kind: abi.Fence}, 1, e.fixture(inStaging), threadHeader, 1).Op = isa.OpSendc
		e.sync(isa.SyncAllWr)
	case formBarrier:
		e.barrier()
	case formEndThread:
		last := isa.GRF(isa.NumRegs-1, isa.UD)
		e.unmasked(isa.OpMov, 8, last, threadHeader)
		e.sendUnmasked(abi.Message{Kind: abi.EndThread}, 8, 0, last, 0).EOT = true
	}
}

func (e *emitter) sendUnmasked(m abi.Message, size int, dst, header isa.Operand, responses int) *isa.Inst {
	send := m.Send(dst, header, 0, isa.Lengths{Src0: 1, Dst: responses})
	send.ExecSize, send.NoMask = uint8(size), true
	e.out = append(e.out, send)
	return &e.out[len(e.out)-1]
}

func (e *emitter) sync(function isa.Func) {
	sync := isa.Sync(isa.SWSB{})
	sync.Func = function
	e.out = append(e.out, sync)
}

// threadsInGroup returns how many threads a barrier may wait for.
func (e *emitter) threadsInGroup() int {
	if e.state.Stage == ir.Compute {
		return (groupSize(&e.state.Execution) + e.regs.simd - 1) / e.regs.simd
	}
	return int(e.state.OutputVertices)
}

func (e *emitter) barrier() {
	threads := e.threadsInGroup()
	if threads == 1 {
		return
	}
	header := e.fixture(inStaging)
	e.unmasked(isa.OpMov, 8, header, isa.ImmUD(0))
	e.unmasked(isa.OpAnd, 1, header.Element(2), threadHeader.Element(2), isa.ImmUD(abi.BarrierIDMask))
	if e.state.Stage == ir.TessControl {
		e.unmasked(isa.OpOr, 1, header.Element(2), header.Element(2), isa.ImmUD(abi.BarrierCount(threads)))
	}
	e.sendUnmasked(abi.Message{Kind: abi.Barrier}, 8, 0, header, 0)
	e.sync(isa.SyncBar)
}

// ballot reads a comparison's flag, whose bits for the disabled channels it has cleared.
func (e *emitter) ballot(in *mach.Inst, d *detail) {
	flag := d.Flag.Operand(isa.UW)
	if e.regs.simd == 32 {
		flag = d.Flag.Operand(isa.UD)
	}
	e.unmasked(isa.OpMov, 1, flag, isa.Imm(flag.Type(), 0))
	test := *d
	test.Dst, test.dst, test.NoMask = isa.Null(isa.D), absolute, false
	e.eachGroup(in, &test, 16)
	e.unmasked(isa.OpMov, 1, e.dst(in, d, 0).Retype(isa.UD), flag)
}

// stageLanes copies the enabled channels of a source to consecutive dwords.
func (e *emitter) stageLanes(to isa.Operand, in *mach.Inst, d *detail, source int) {
	size := min(e.regs.simd, 16)
	for channel := 0; channel < e.regs.simd; channel += size {
		src := e.src(in, d, source, channel)
		e.masked(isa.OpMov, channel, size, dwordApart(to.Plus(4*channel), src.Type()), src)
	}
}

func dwordApart(o isa.Operand, t isa.Type) isa.Operand { return o.Retype(t).Stride(4 / t.Size()) }

// gather reads, for each channel, the dword at an offset (the first source) from a register.
func (e *emitter) gather(in *mach.Inst, d *detail, from isa.Operand) {
	start := isa.ImmUW(uint16(from.Address()))
	if d.dst == inScalars {
		e.unmasked(isa.OpAdd, 1, isa.A0(isa.UW).Element(0), e.src(in, d, 0, 0), start)
		e.unmasked(isa.OpMov, 1, e.dst(in, d, 0), isa.Indirect(0, 0, isa.UD))
		return
	}
	for channel := 0; channel < e.regs.simd; channel += 8 {
		// The hardware reads the addresses of disabled channels too.
		e.unmasked(isa.OpMov, 8, isa.A0(isa.UW), start)
		e.masked(isa.OpAdd, channel, 8, isa.A0(isa.UW), e.src(in, d, 0, channel), start)
		e.masked(isa.OpMov, channel, 8, e.dst(in, d, channel), isa.Gather(0, isa.UD))
	}
}

// reduce scans in staging, where the disabled channels hold the identity. Each step combines the
// last element of the lower half of every block into its upper half (Sklansky, 1960).
func (e *emitter) reduce(in *mach.Inst, d *detail, r ir.Reduction) {
	simd, t := e.regs.simd, d.Dst.Type()
	staging := e.fixture(inStaging).Plus(isa.RegBytes)
	at := func(i int) isa.Operand { return staging.Plus(4 * i).Retype(t) }
	stride := 4 / t.Size()
	first := 0
	if r.Scan == ir.ScanExclusive {
		first = -8
	}
	for i := first; i < simd; i += 8 {
		e.unmasked(isa.OpMov, 8, dwordApart(at(i), t), d.Src[1])
	}
	e.stageLanes(staging, in, d, 0)

	cluster := simd
	if r.Cluster != 0 {
		cluster = min(int(r.Cluster), simd)
	}
	every := func(o isa.Operand, n int) isa.Operand { return o.WithRegion(isa.Region{VStride: n * stride, Width: 1}) }
	for half := 1; half < cluster; half *= 2 {
		for i := 0; i < simd; i += max(2*half, min(simd, 16)) {
			switch {
			case half*stride > 2:
				for block := i; block < i+max(2*half, min(simd, 16)); block += 2 * half {
					for part := 0; part < half; part += 8 {
						upper := at(block + half + part)
						e.combine(r.Op, min(half, 8), dwordApart(upper, t), every(upper, 1), at(block+half-1).Element(0))
					}
				}
			default: // one instruction reaches the same place in several blocks
				for j := range half {
					upper := at(i + half + j)
					e.combine(r.Op, min(simd, 16)/(2*half), upper.Stride(2*half*stride), every(upper, 2*half), every(at(i+half-1), 2*half))
				}
			}
		}
	}

	for channel := 0; channel < simd; channel += 8 {
		src := every(at(channel), 1)
		switch {
		case r.Scan == ir.ScanExclusive:
			src = every(at(channel-1), 1)
		case r.Scan == ir.ScanAll && cluster >= 8:
			src = at(channel | (cluster - 1)).Element(0)
		case r.Scan == ir.ScanAll:
			src = at(channel + cluster - 1).WithRegion(isa.Region{VStride: cluster * stride, Width: cluster})
		}
		e.masked(isa.OpMov, channel, 8, e.dst(in, d, channel), src)
	}
}

// combine emits one step of a scan.
func (e *emitter) combine(op ir.Op, size int, dst, x, y isa.Operand) {
	if size == 1 {
		x, y = x.Element(0), y.Element(0)
	}
	if op != ir.OpIMul || dst.Type().Size() == 2 {
		e.unmasked(equivalents[op].op, size, dst, x, y).Cond = equivalents[op].cond
		return
	}
	region := y.Region()
	region.VStride *= 2
	e.unmasked(isa.OpMul, size, isa.Acc(isa.D), x, y.Retype(isa.UW).WithRegion(region))
	e.unmasked(isa.OpMach, size, isa.Null(isa.D), x, y).AccWrite = true
	e.unmasked(isa.OpMov, size, dst, isa.Acc(isa.D).WithRegion(isa.Region{VStride: 1, Width: 1}))
}
