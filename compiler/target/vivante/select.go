package vivante

import (
	"slices"

	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/mach/vec4"
	"github.com/shaderdb/shaderdb/compiler/target/internal/isel"
	"github.com/shaderdb/shaderdb/compiler/target/vivante/abi"
	"github.com/shaderdb/shaderdb/compiler/target/vivante/isa"
)

// A selector turns scalar IR into scalar machine instructions.
type selector struct {
	code
	isel.Lanes
	program *ir.Program
	state   *abi.State

	writers []int32 // by value: one more than the instruction that computes it alone, if that can saturate
	block   blockMemory
	pairs   int  // how many paired results there have been
	skip    test // of the if that is about to begin

	linear      isel.LinearVaryings
	ports       ports
	outputCells []vec4.Cell // a cell of each of the state's outputs
}

// blockMemory holds what the current block has built, and may use again.
type blockMemory struct {
	rows    []loadedRow
	address arrayAddress
	levels  levels
}

// EndBlock implements [isel.LaneSelector].
func (s *selector) EndBlock() { s.block = blockMemory{rows: s.block.rows[:0]} }

func (s *selector) run(program *ir.Program, shader *ir.Shader, state *abi.State) error {
	s.Reset()
	s.Start(s, shader.Entry(), &s.Func)
	s.program, s.state, s.writers = program, state, reuse.Zeroed(s.writers, int(s.F.End()))
	s.constants, s.outputCells, s.pairs, s.ports = s.constants[:0], s.outputCells[:0], 0, ports{cells: s.ports.cells[:0]}
	s.EndBlock()
	if s.arrayRegs = int(shader.ScratchSize+rowBytes-1) / rowBytes; s.arrayRegs >= abi.MaxTemps {
		return ir.Unsupportedf("arrays larger than the register file")
	}
	if shader.SharedSize > abi.MaxSharedBytes || shader.GroupInvocations() > abi.MaxGroup {
		return ir.Unsupportedf("workgroups of more than 1,024 invocations or 32 KiB")
	}
	if shader.PerSample {
		return ir.Unsupportedf("shading each sample")
	}
	if (shader.KeepDenorms|shader.RoundToZero)&32 != 0 {
		return ir.Unsupportedf("floats that keep denormals or round towards zero")
	}
	s.readInputs()
	if s.Err == nil {
		s.Span(s.F.Body())
		s.writeOutputs()
		s.Sweep()
	}
	return s.Err
}

// Instruction implements [isel.LaneSelector].
func (s *selector) Instruction(v ir.Value, in *ir.Inst) {
	switch in.Op {
	case ir.OpDiscard, ir.OpDemote:
		s.kill(in.Arg(0))
	case ir.OpLoadInput:
		s.Set(v, s.input(v, in))
	case ir.OpStoreOutput:
		s.storeOutput(in)
	case ir.OpSystemValue:
		s.Define(v, func(lane int) operand { return s.systemValue(ir.SystemValue(in.Imm), lane) })
	case ir.OpLoadMem:
		s.load(v, in)
	case ir.OpStoreMem:
		s.store(in)
	case ir.OpAtomicMem:
		s.Set(v, s.atomic(in))
	case ir.OpBufferSize:
		s.Set(v, s.word(abi.Word{Kind: abi.BufferSize, Resource: s.Resource(in.Arg(0))}))
	case ir.OpBarrier: // Accesses are done in order, so only waiting takes an instruction.
		if in.Imm.Barrier().Wait {
			s.append(operation{op: isa.Barrier}).Traits = vec4.Ordered
		}
	case ir.OpImageLoad, ir.OpImageStore, ir.OpImageAtomic:
		s.image(v, in)
	case ir.OpTex, ir.OpTexLod, ir.OpTexGrad, ir.OpTexFetch, ir.OpTexGather:
		s.texture(v, in)
	case ir.OpTexQueryLod:
		s.queryLevel(v, in)
	case ir.OpLoadTarget:
		s.loadTarget(v)
	case ir.OpTexSize, ir.OpTexLevels:
		s.queryTexture(v, in)
	case ir.OpFDot:
		s.result(v, s.dot(in))
	case ir.OpDdx, ir.OpDdy:
		op, x := isa.Dsx, s.Value(in.Arg(0))
		if in.Op == ir.OpDdy {
			op = isa.Dsy
		}
		if in.Imm != 0 {
			s.Lacks("fine derivatives")
		}
		s.Set(v, s.emit(operation{op: op}, x, x))
	default:
		if !in.Op.Is(ir.PerLane) {
			s.Lacks("the operation " + in.Op.String())
			return
		}
		s.result(v, s.arithmetic(in))
	}
}

// result defines a scalar, and notes whether the last instruction computes it.
func (s *selector) result(v ir.Value, o operand) {
	s.Set(v, o)
	if n := len(s.Insts); n > 0 && o == isel.InCell(s.Insts[n-1].Dst[0]) && s.F.Type(v) == ir.F32 && !aliases.Has(s.F.Op(v)) {
		if op := operationOf(&s.Insts[n-1]); op.typ == isa.F32 && op.op != isa.Cmp && op.op != isa.Convert {
			s.writers[v] = int32(n)
		}
	}
}

// aliases are the ops that may give their argument's own cell.
var aliases = ir.Ops(ir.OpFNeg, ir.OpFAbs, ir.OpFSat, ir.OpBitcast, ir.OpF2F)

// Constant implements [isel.LaneSelector].
func (s *selector) Constant(t ir.Type, bits uint64) operand {
	if t.IsBool() {
		bits = -bits
	}
	return s.literal(uint32(bits))
}

// SameConstant implements [isel.LaneSelector].
func (s *selector) SameConstant(a, b vec4.Operand) bool {
	return s.constants[a.Number()] == s.constants[b.Number()]
}

// Plain implements [isel.LaneSelector].
func (s *selector) Plain(o operand) operand {
	if o.Neg || o.Abs {
		return s.add(o, s.literal(negativeZero))
	}
	return o
}

// append adds an instruction without a result. The operands fill the slots that the operation uses.
func (c *code) append(o operation, operands ...operand) *vec4.Inst {
	in, info := c.Append(), o.op.Info()
	in.Op = o.key()
	for slot := 0; len(operands) > 0; slot++ {
		if (info.Slots|info.Optional)>>slot&1 != 0 {
			in.Src[slot], operands = operands[0].Source(), operands[1:]
		}
	}
	return in
}

// emit adds an instruction with one result.
func (c *code) emit(o operation, operands ...operand) operand {
	in := c.append(o, operands...)
	in.Width, in.Dst[0] = 1, c.NewCell()
	// The facing register is a constant that cannot share a source with any other.
	readsFacing := func(o operand) bool { return o.IsConstant() && c.constants[o.Number()].file == isa.Internal }
	if o.op.Info().Shape == isa.PerLane && !slices.ContainsFunc(operands, readsFacing) {
		in.Traits = vec4.PerLane
	}
	return isel.InCell(in.Dst[0])
}
