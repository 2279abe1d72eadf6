package vivante

import (
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/mach/vec4"
	"github.com/shaderdb/shaderdb/compiler/target/internal/isel"
	"github.com/shaderdb/shaderdb/compiler/target/vivante/abi"
	"github.com/shaderdb/shaderdb/compiler/target/vivante/isa"
)

const (
	wordBytes = 4
	rowBytes  = vec4.Lanes * wordBytes
)

// A loadedRow is an aligned register's worth of a buffer.
type loadedRow struct {
	buffer abi.Word
	offset uint32
	cells  [vec4.Lanes]vec4.Cell
}

// reach returns the instruction for an access to memory, and what its offset is added to.
func (s *selector) reach(op isa.Op, in *ir.Inst) (operation, abi.Word) {
	access := in.Imm.Access()
	o := operation{op: op, typ: [...]isa.Type{0: isa.U32, 1: isa.U8, 2: isa.U16}[access.Bytes]}
	if op != isa.Load && s.state.Stage == ir.Fragment {
		o.access = isa.SkipHelpers
	}
	switch access.Mode {
	case ir.Uniform, ir.Storage:
		return o, abi.Word{Kind: abi.BufferAddress, Resource: s.Resource(in.Arg(0))}
	case ir.Constant:
		return o, abi.Word{Kind: abi.ConstantAddress}
	case ir.Shared:
		o.access = isa.Local
	case ir.Private:
		if access.Bytes != 0 {
			s.Lacks("indexing registers by less than a word")
		}
	default:
		s.Lacks("64-bit addresses")
	}
	return o, abi.Word{Kind: abi.Literal}
}

func (s *selector) load(v ir.Value, in *ir.Inst) {
	o, base := s.reach(isa.Load, in)
	mode := in.Imm.Access().Mode
	unchanging := mode.IsReadOnly() || in.Flags&ir.ReadOnly != 0
	switch offset, known := s.F.Const(in.Arg(1)); {
	case mode == ir.Private:
		s.Define(v, func(i int) operand { return s.readArray(in.Arg(1), i) })
	case known && unchanging && o == loadOperation:
		s.Define(v, func(i int) operand { return s.knownWord(base, uint32(offset)+uint32(wordBytes*i)) })
	default:
		cells := s.loadAs(o, base, s.Value(in.Arg(1)), in.Type.Lanes())
		if !unchanging {
			s.keepOrder()
		}
		s.Define(v, func(i int) operand { return isel.InCell(cells[i]) })
	}
}

// keepOrder stops the last instruction from passing the others that reach what may change.
func (s *selector) keepOrder() { s.Insts[len(s.Insts)-1].Traits |= vec4.Ordered }

// knownWord returns the word at a known place. Those of the default block are in uniform registers.
func (s *selector) knownWord(buffer abi.Word, offset uint32) operand {
	if resources := s.program.Resources; buffer.Kind == abi.BufferAddress &&
		int(buffer.Resource) < len(resources) && resources[buffer.Resource].Kind == ir.DefaultBlock {
		return s.word(abi.Word{Kind: abi.UniformWord, Resource: buffer.Resource, Value: offset})
	}
	row, lane := offset&^(rowBytes-1), offset/wordBytes%vec4.Lanes
	for _, loaded := range s.block.rows {
		if loaded.buffer == buffer && loaded.offset == row {
			return isel.InCell(loaded.cells[lane])
		}
	}
	cells := s.loadWords(buffer, s.literal(row), vec4.Lanes)
	isel.Remember(&s.block.rows, loadedRow{buffer, row, cells})
	return isel.InCell(cells[lane])
}

var loadOperation = operation{op: isa.Load, typ: isa.U32}

func (c *code) loadWords(buffer abi.Word, offset operand, n int) [vec4.Lanes]vec4.Cell {
	return c.loadAs(loadOperation, buffer, offset, n)
}

func (c *code) loadAs(o operation, base abi.Word, offset operand, n int) [vec4.Lanes]vec4.Cell {
	if n == 1 {
		return [vec4.Lanes]vec4.Cell{vec4.Cell(c.emit(o, offset, c.word(base)).Operand)}
	}
	in := c.append(o, offset, c.word(base))
	c.denseResult(in, 0, n)
	return in.Dst
}

func (s *selector) store(in *ir.Inst) {
	o, base := s.reach(isa.Store, in)
	if in.Imm.Access().Mode == ir.Private {
		for i := range s.F.Type(in.Arg(2)).Lanes() {
			s.writeArray(in.Arg(1), i, s.Plain(s.Lane(in.Arg(2), i)))
		}
		return
	}
	data := s.bitsOf(in.Arg(2))
	s.append(o, s.Value(in.Arg(1)), s.word(base)).Src[2] = data
	s.keepOrder()
}

// bitsOf makes one source of the lanes of some values, for an instruction that takes no modifiers.
func (s *selector) bitsOf(values ...ir.Value) vec4.Source {
	lanes := make([]operand, 0, vec4.Lanes)
	for _, v := range values {
		for i := 0; v != ir.None && i < s.F.Type(v).Lanes(); i++ {
			lanes = append(lanes, s.Plain(s.Lane(v, i)))
		}
	}
	return s.SourceOf(lanes)
}

var atomics = [...]operation{
	ir.AtomicAdd: {op: isa.AtomicAdd, typ: isa.U32}, ir.AtomicSwap: {op: isa.AtomicSwap, typ: isa.U32},
	ir.AtomicIMin: {op: isa.AtomicMin, typ: isa.S32}, ir.AtomicIMax: {op: isa.AtomicMax, typ: isa.S32},
	ir.AtomicUMin: {op: isa.AtomicMin, typ: isa.U32}, ir.AtomicUMax: {op: isa.AtomicMax, typ: isa.U32},
	ir.AtomicAnd: {op: isa.AtomicAnd, typ: isa.U32}, ir.AtomicOr: {op: isa.AtomicOr, typ: isa.U32},
	ir.AtomicXor: {op: isa.AtomicXor, typ: isa.U32}, ir.AtomicCompareSwap: {op: isa.AtomicCompareSwap, typ: isa.U32},
}

func (s *selector) atomic(in *ir.Inst) operand {
	o, base := s.reach(isa.AtomicAdd, in)
	return s.atomicAt(in.Imm.Access().Atomic, o.access, s.Value(in.Arg(1)), s.word(base), s.bitsOf(in.Arg(2), in.Arg(3)))
}

func (s *selector) atomicAt(op ir.AtomicOp, access isa.Access, offset, base operand, data vec4.Source) operand {
	o := atomics[op]
	o.access = access
	result := s.emit(o, offset, base)
	s.Insts[len(s.Insts)-1].Src[2] = data
	s.keepOrder()
	return result
}
