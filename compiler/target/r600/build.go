package r600

import (
	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/mach"
	"github.com/shaderdb/shaderdb/compiler/target/internal/isel"
	"github.com/shaderdb/shaderdb/compiler/target/r600/isa"
)

// A builder appends operations, and first makes their operands legal.
type builder struct {
	code
	writers []int32 // by cell: the instruction of a single slot that made it

	// What was made in a scope may be used again until that closes.
	scope  scope
	closed []bool
	recent isel.Recent[recipe, operand]

	read []bool
}

// A scope numbers an arm or a body. 0 is none.
type scope int32

type recipe struct {
	op  isa.Op
	src [3]operand
}

func (b *builder) reset(expected int) {
	b.code.reset(expected)
	b.writers, b.scope, b.closed, b.recent = b.writers[:0], 1, append(b.closed[:0], true, false), b.recent[:0]
}

// plain returns an operand without modifiers.
func (b *builder) plain(o operand) operand {
	if o.neg || o.abs {
		return b.shared(isa.OpMov, o, operand{}, operand{})
	}
	return o
}

// cell returns a cell that holds an operand, if there is one.
func (b *builder) cell(o operand) mach.Ref {
	if o.kind != absent && (o.kind != inCell || o.neg || o.abs) {
		o = b.op1(isa.OpMov, o)
	}
	return o.ref()
}

// legalize moves into cells the operands that an operation cannot have.
func (b *builder) legalize(op isa.Op, operands []operand) {
	var pairs smallSet
	for i := range operands {
		o := &operands[i]
		switch {
		case (o.neg || o.abs) && !op.Is(isa.Float):
			*o = b.plain(*o)
		case o.abs && op.HasThreeOperands():
			neg := o.neg
			*o = b.plain(o.magnitude())
			o.neg = neg
		}
		if o.kind != uniform {
			continue
		}
		if _, ok := pairs.add(o.pair(), isa.MaxConstantPairs); !ok {
			*o = b.shared(isa.OpMov, *o, operand{}, operand{})
		}
	}
}

// into appends an operation of one slot.
func (b *builder) into(op isa.Op, dst, x, y, z operand) *detail {
	src := [...]operand{x, y, z}
	b.legalize(op, src[:])
	if dst.kind == inCell {
		for len(b.writers) <= int(dst.value) {
			b.writers = append(b.writers, -1)
		}
		b.writers[dst.value] = int32(len(b.Insts))
	}
	return b.slot(op, dst, src[0], src[1], src[2])
}

// writer returns the instruction that made an operand, if that has one slot and the operand no modifiers.
func (b *builder) writer(o operand) *detail {
	if o.kind != inCell || o.neg || o.abs || int(o.value) >= len(b.writers) || b.writers[o.value] < 0 {
		return nil
	}
	return &b.details[b.Insts[b.writers[o.value]].Detail]
}

func (b *builder) op3(op isa.Op, x, y, z operand) operand {
	dst := b.newCell()
	b.into(op, dst, x, y, z)
	return dst
}

func (b *builder) op2(op isa.Op, x, y operand) operand { return b.op3(op, x, y, operand{}) }
func (b *builder) op1(op isa.Op, x operand) operand    { return b.op3(op, x, operand{}, operand{}) }

// shared is op3 for what the IR does not have, and so has not numbered. It may find the result among the last few.
func (b *builder) shared(op isa.Op, x, y, z operand) operand {
	return b.recent.Share(recipe{op, [...]operand{x, y, z}}, &b.Func, func() operand { return b.op3(op, x, y, z) })
}

// plus adds a constant to an integer.
func (b *builder) plus(x operand, n int) operand {
	switch {
	case x.kind == literal:
		return number(int(x.value) + n)
	case n == 0:
		return x
	}
	return b.shared(isa.OpAddInt, x, number(n), operand{})
}

// scaled builds index*stride + base, of small numbers.
func (b *builder) scaled(index, stride, base operand) operand {
	switch {
	case index.is(0):
		return base
	case index.kind == literal && stride.kind == literal:
		return b.plus(base, int(index.value*stride.value))
	}
	return b.shared(isa.OpMulAddUint24, index, stride, base)
}

// part appends one slot of a wide operation.
func (b *builder) part(op isa.Op, slot int, dst operand, src [3]operand, p parity) {
	d := b.slot(op, dst, src[0], src[1], src[2])
	d.pin, d.joined, d.parity = uint8(slot+1), slot%op.Width() != 0, p
}

// thenNext appends an instruction that must be in the group after the last one's.
func (b *builder) thenNext(op isa.Op, dst, src operand) {
	d := b.slot(op, dst, src, operand{}, operand{})
	d.joined, d.deferred = true, true
}

// swizzled returns the cells of operands that go through a swizzle, which has 0 and 1 of its own.
func (b *builder) swizzled(operands [4]operand, selects *[4]isa.Select) (cells [4]mach.Ref) {
	for i, o := range operands {
		switch {
		case o.is(0):
			selects[i] = isa.Zero
		case o == float(1):
			selects[i] = isa.One
		default:
			selects[i], cells[i] = isa.Masked, b.cell(o)
		}
	}
	return cells
}

// aligned returns the cells of operands that have no swizzle, and a bit for each.
func (b *builder) aligned(operands [4]operand) (cells [4]mach.Ref, mask uint8) {
	for i, o := range operands {
		if cells[i] = b.cell(o); cells[i] != 0 {
			mask |= 1 << i
		}
	}
	return cells, mask
}

// results gives the last fetch its first n results.
func (b *builder) results(n int) (lanes [4]operand) {
	for i := range lanes[:n] {
		lanes[i] = b.newCell()
		b.appendResult(lanes[i].ref(), i)
	}
	return lanes
}

// sweep erases the operations whose results nothing reads, and the unread results of the others. It lets
// selection fold an instruction into its users, and make all the lanes of a vector, without looking ahead.
func (b *builder) sweep() {
	b.read = reuse.Zeroed(b.read, b.NumCells())
	kept := len(b.Insts)
	for end := kept; end > 0; {
		first := end - 1
		for b.details[b.Insts[first].Detail].joined {
			first--
		}
		operation := b.trim(b.Insts[first:end])
		for i := range operation {
			for _, src := range operation[i].Src {
				b.read[src.First()] = true
			}
		}
		kept -= len(operation)
		copy(b.Insts[kept:], operation)
		end = first
	}
	b.Insts = b.Insts[:copy(b.Insts, b.Insts[kept:])]
}

// trim returns what is needed of an operation.
func (b *builder) trim(operation []mach.Inst) []mach.Inst {
	first := &b.details[operation[0].Detail]
	needed := operation[0].Kind.IsMarker() || first.role == inALU && first.op.Is(isa.Kills|isa.Predicates)
	kept := operation[:0]
	for _, in := range operation {
		if in.Traits&mach.Pinned == 0 && !b.read[in.Dst.First()] {
			in.Dst = 0
		}
		needed = needed || in.Dst != 0 || in.Traits&(mach.Writes|mach.Pinned) != 0
		if in.Dst != 0 || b.details[in.Detail].role != fetchResult {
			kept = append(kept, in)
		}
	}
	switch {
	case !needed:
		return nil
	case first.op == isa.OpInterpXY && kept[isa.Y].Dst == 0:
		return b.narrowed(kept[:2], isa.OpInterpX)
	case first.op == isa.OpInterpZW && kept[isa.W].Dst == 0:
		return b.narrowed(kept[2:], isa.OpInterpZ)
	}
	return kept
}

func (b *builder) narrowed(slots []mach.Inst, op isa.Op) []mach.Inst {
	for i, in := range slots {
		b.details[in.Detail].op, b.details[in.Detail].joined = op, i > 0
	}
	return slots
}
