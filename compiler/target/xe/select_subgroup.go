package xe

import (
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/mach"
	"github.com/shaderdb/shaderdb/compiler/target/xe/isa"
)

// A subgroup is the channels of a thread. Staging holds a value of all 32 side by side, in
// subgroupRegs registers, with one before them for the identity of a scan.
const subgroupRegs = 4

func (s *selector) subgroup(in *ir.Inst) operand {
	x := in.Arg(0)
	switch in.Op {
	case ir.OpBallot:
		return s.ballot(s.value(x))
	case ir.OpVoteAny:
		return s.compare(isa.CondNE, s.ballot(s.value(x)), number(0))
	case ir.OpVoteAll:
		return s.compare(isa.CondEQ, s.ballot(s.value(x).complemented()), number(0))
	case ir.OpReadFirst:
		return s.readFirst(s.plain(x))
	case ir.OpShuffle:
		return s.shuffle(s.plain(x), s.plain(in.Arg(1)))
	}
	value := s.plain(x)
	t := value.Type()
	if equivalents[in.Imm.Reduction().Op].unsigned {
		value = value.as(unsigned(t))
	}
	dst := s.newLanes(value.Type())
	identity := isa.Imm(value.Type(), identityOf(in))
	d := s.append(isa.OpMov, dst, value, fixed(identity))
	d.form, d.operand = formReduce, packReduction(in.Imm.Reduction())
	s.need(inStaging, 1+subgroupRegs)
	s.ordered(mach.Reads) // a discard changes which channels take part
	return dst.as(t)
}

func packReduction(r ir.Reduction) uint32 { return uint32(ir.ImmOf(r)) }

// identityOf returns the identity of a reduce, as a register holds it.
func identityOf(in *ir.Inst) uint32 {
	return uint32(ir.SignExtend(ir.Identity(in.Imm.Reduction().Op, in.Type), in.Type.Bits()))
}

func (s *selector) ballot(cond operand) operand {
	test := isa.CondNE
	if cond.isInverted() {
		cond, test = cond.complemented(), isa.CondEQ
	}
	cond = s.inRegister(cond)
	dst := s.newScalar(isa.D)
	d := s.append(isa.OpCmp, dst, cond, number(0))
	d.form, d.Cond = formBallot, test
	s.ordered(mach.Reads)
	return dst
}

// readFirst returns the value in the lowest enabled channel.
func (s *selector) readFirst(o operand) operand {
	if o.isUniform() {
		return s.inRegister(o)
	}
	first := s.newScalar(isa.UD)
	s.append(isa.OpFbl, first, s.ballot(number(-1)).as(isa.UD))
	return s.shuffle(o, first)
}

func (s *selector) shuffle(value, lane operand) operand {
	if value.isUniform() {
		return value
	}
	scalars := s.scalars
	s.scalars = true
	offset := s.op2(isa.OpShl, isa.D, s.field(lane, 0, 5), number(2))
	dst := s.newResult(isa.UD, offset)
	s.scalars = scalars
	s.append(isa.OpMov, dst, offset.as(isa.UW), value.as(isa.UD)).form = formShuffle
	s.need(inStaging, subgroupRegs)
	s.ordered(mach.Reads)
	return dst.as(value.Type())
}
