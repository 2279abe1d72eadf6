package vivante

import (
	"errors"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/mach/vec4"
	"github.com/shaderdb/shaderdb/compiler/target/vivante/abi"
	"github.com/shaderdb/shaderdb/compiler/target/vivante/isa"
)

// A selector turns scalar IR into scalar machine instructions. It selects every live value, and a
// user that folds one in simply leaves it unread, for [vec4.Func.Sweep] to drop.
type selector struct {
	code
	program *ir.Program
	f       *ir.Func
	uses    *ir.Uses
	state   *abi.State
	err     error

	values []selected
	lanes  []operand // of vectors
	loops  []ir.Loop
	depth  int
	block  blockMemory
	pairs  int // how many paired results there have been

	linear      linearVaryings
	ports       ports
	outputCells []vec4.Cell // a cell of each of the state's outputs
}

// selected is what is known of a value.
type selected struct {
	operand       // of a scalar
	first   int32 // of a vector: where its lanes start
	writer  int32 // one more than the instruction that computes it alone, if that can saturate
	read    uint8 // a bit for each lane that is used
}

// blockMemory holds what the current block has built, and may use again.
type blockMemory struct {
	sources []builtSource
	rows    []loadedRow
	address arrayAddress
	levels  levels
}

type builtSource struct{ from, built [vec4.Lanes]vec4.Operand }

// maxRemembered bounds the lists of a blockMemory.
const maxRemembered = 32

func remember[T any](list *[]T, item T) {
	if len(*list) == maxRemembered {
		*list = append((*list)[:0], (*list)[maxRemembered/2:]...)
	}
	*list = append(*list, item)
}

func (m *blockMemory) forget() { *m = blockMemory{sources: m.sources[:0], rows: m.rows[:0]} }

func (s *selector) run(program *ir.Program, shader *ir.Shader, state *abi.State) error {
	s.Reset()
	s.program, s.f, s.state, s.err = program, shader.Entry(), state, nil
	s.uses, s.values = s.f.Uses(), reuse.Zeroed(s.values, int(s.f.End()))
	s.constants, s.lanes, s.outputCells, s.pairs = s.constants[:0], s.lanes[:0], s.outputCells[:0], 0
	s.block.forget()
	if s.arrayRegs = int(shader.ScratchSize+rowBytes-1) / rowBytes; s.arrayRegs >= abi.MaxTemps {
		return unsupported("arrays larger than the register file")
	}
	if shader.PerSample {
		return unsupported("shading each sample")
	}
	if (shader.KeepDenorms|shader.RoundToZero)&32 != 0 {
		return unsupported("floats that keep denormals or round towards zero")
	}
	s.survey()
	if s.err == nil {
		s.span(s.f.Body())
		s.writeOutputs()
		s.Sweep()
	}
	return s.err
}

// lacks records that the hardware has no such feature.
func (s *selector) lacks(feature string) {
	if s.err == nil {
		s.err = unsupported(feature)
	}
}

// survey finds the lanes of vectors that are used, and gives the inputs their cells.
func (s *selector) survey() {
	s.ports = ports{cells: s.ports.cells[:0]}
	for v := s.f.End() - 1; v > 0; v-- {
		in := s.f.Inst(v)
		if !s.uses.Live(v) && !in.Op.Is(ir.Exit) {
			continue
		}
		if in.Op == ir.OpSwizzle {
			for i := range in.Type.Lanes() {
				s.values[in.Arg(0)].read |= 1 << ir.Swizzle(in.Imm).Lane(i)
			}
			continue
		}
		for _, arg := range s.f.Args(v) {
			s.values[arg].read = 0xff
		}
	}
	s.readInputs()
}

func (s *selector) span(span ir.Span) {
	for v := span.First; v < span.End && s.err == nil; v = s.f.Next(v) {
		if s.uses.Live(v) {
			s.instruction(v, s.f.Inst(v))
		}
	}
}

func (s *selector) instruction(v ir.Value, in *ir.Inst) {
	switch in.Op {
	case ir.OpConst, ir.OpUndef, ir.OpVec, ir.OpSwizzle, ir.OpYield, ir.OpBreak, ir.OpContinue:
	case ir.OpReturn:
		if s.depth > 0 {
			s.err = errors.New("vivante: a return should have been lowered")
		}
	case ir.OpIf:
		s.branch(s.f.If(v))
	case ir.OpLoop:
		s.loop(s.f.Loop(v))
	case ir.OpDiscard, ir.OpDemote:
		s.kill(in.Arg(0))
	case ir.OpLoadInput:
		s.values[v].operand = s.input(v, in)
	case ir.OpStoreOutput:
		s.storeOutput(in)
	case ir.OpSystemValue:
		s.define(v, func(lane int) operand { return s.systemValue(ir.SystemValue(in.Imm), lane) })
	case ir.OpLoadMem:
		s.load(v, in)
	case ir.OpStoreMem:
		s.store(in)
	case ir.OpTex, ir.OpTexLod, ir.OpTexGrad, ir.OpTexFetch:
		s.texture(v, in)
	case ir.OpLoadTarget:
		s.loadTarget(v)
	case ir.OpTexSize, ir.OpTexLevels:
		s.queryTexture(v, in)
	case ir.OpFDot:
		s.result(v, s.dot(in))
	case ir.OpDdx, ir.OpDdy:
		op, x := isa.Dsx, s.value(in.Arg(0))
		if in.Op == ir.OpDdy {
			op = isa.Dsy
		}
		if in.Imm != 0 {
			s.lacks("fine derivatives")
		}
		s.values[v].operand = s.emit(operation{op: op}, x, x)
	default:
		if !in.Op.Is(ir.PerLane) {
			s.lacks("the operation " + in.Op.String())
			return
		}
		s.result(v, s.arithmetic(in))
	}
}

// result defines a scalar, and notes whether the last instruction computes it.
func (s *selector) result(v ir.Value, o operand) {
	s.values[v].operand = o
	if n := len(s.Insts); n > 0 && o == inCell(s.Insts[n-1].Dst[0]) && s.f.Type(v) == ir.F32 && !aliases.Has(s.f.Op(v)) {
		if op := operationOf(&s.Insts[n-1]); op.typ == isa.F32 && op.op != isa.Cmp && op.op != isa.Convert {
			s.values[v].writer = int32(n)
		}
	}
}

// aliases are the ops that may give their argument's own cell.
var aliases = ir.Ops(ir.OpFNeg, ir.OpFAbs, ir.OpFSat, ir.OpBitcast, ir.OpF2F)

// define gives a value the lanes that are used.
func (s *selector) define(v ir.Value, lane func(int) operand) {
	n := s.f.Type(v).Lanes()
	if n == 1 {
		s.values[v].operand = lane(0)
		return
	}
	s.values[v].first = int32(len(s.lanes))
	for i := range n {
		var o operand
		if s.values[v].read>>min(i, 7)&1 != 0 {
			o = lane(i)
		}
		s.lanes = append(s.lanes, o)
	}
}

// maybe returns a lane of a value, which may be undefined.
func (s *selector) maybe(v ir.Value, lane int) operand {
	switch in := s.f.Inst(v); {
	case in.Op == ir.OpConst && in.Type.IsBool():
		return s.literal(-uint32(in.Imm))
	case in.Op == ir.OpConst:
		return s.literal(uint32(in.Imm))
	case in.Op == ir.OpUndef:
		return operand{}
	case in.Op == ir.OpVec:
		return s.maybe(s.f.Args(v)[lane], 0)
	case in.Op == ir.OpSwizzle:
		return s.maybe(in.Arg(0), ir.Swizzle(in.Imm).Lane(lane))
	case in.Type.Lanes() > 1:
		return s.lanes[int(s.values[v].first)+lane]
	}
	return s.values[v].operand
}

// lane returns a lane of a value, or zero for one that is undefined.
func (s *selector) lane(v ir.Value, i int) operand {
	if o := s.maybe(v, i); o.Operand != 0 {
		return o
	}
	return s.literal(0)
}

func (s *selector) value(v ir.Value) operand { return s.lane(v, 0) }

// plain returns an operand without modifiers.
func (s *selector) plain(o operand) operand {
	if o.neg || o.abs {
		return s.add(o, s.literal(negativeZero))
	}
	return o
}

func (s *selector) copied(o operand) operand {
	c := s.NewCell()
	s.Copy(c, o.Operand)
	o.Operand = vec4.Operand(c)
	return o
}

// append adds an instruction without a result. The operands fill the slots that the operation uses.
func (c *code) append(o operation, operands ...operand) *vec4.Inst {
	in, info := c.Append(), o.op.Info()
	in.Op = o.key()
	for slot := 0; len(operands) > 0; slot++ {
		if (info.Slots|info.Optional)>>slot&1 != 0 {
			in.Src[slot], operands = operands[0].source(), operands[1:]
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
	return inCell(in.Dst[0])
}

// gather makes one source of some operands.
func (s *selector) gather(operands []operand) vec4.Source {
	src := vec4.Source{Neg: operands[0].neg, Abs: operands[0].abs}
	for _, o := range operands {
		if o.neg != src.Neg || o.abs != src.Abs {
			src.Neg, src.Abs = false, false
			for i := range operands {
				operands[i] = s.plain(operands[i])
			}
			break
		}
	}
	for i, o := range operands {
		src.Lanes[i] = o.Operand
	}
	for _, known := range s.block.sources {
		if s.sameLanes(&known.from, &src.Lanes) {
			src.Lanes = known.built
			return src
		}
	}
	from := src.Lanes
	if src.Lanes = s.Gather(from, false); src.Lanes != from {
		remember(&s.block.sources, builtSource{from, src.Lanes})
	}
	return src
}

func (s *selector) sameLanes(a, b *[vec4.Lanes]vec4.Operand) bool {
	for i, x := range a {
		if y := b[i]; x != y && (!x.IsConstant() || !y.IsConstant() || s.constants[x.Number()] != s.constants[y.Number()]) {
			return false
		}
	}
	return true
}

// vector makes one source of a value.
func (s *selector) vector(v ir.Value) vec4.Source {
	var lanes [vec4.Lanes]operand
	n := s.f.Type(v).Lanes()
	for i := range n {
		lanes[i] = s.lane(v, i)
	}
	return s.gather(lanes[:n])
}
