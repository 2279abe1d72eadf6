package r600

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/shaderdb/shaderdb/compiler/internal/pick"
	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/mach"
	"github.com/shaderdb/shaderdb/compiler/target/r600/isa"
)

// code is a shader's machine code. Each instruction writes one cell at most, so an operation that
// has more results, or fills several slots, is a run of instructions that stay together.
type code struct {
	mach.Func
	details            []detail // the first serves the markers
	fetches            []isa.Fetch
	controls           []isa.CF
	hasCopies, isPixel bool
	spare              []mach.Inst // for a pass that lists the instructions anew
}

// A role is what an instruction is of its operation.
type role uint8

const (
	inMarker role = iota
	inALU
	// A fetch reads its sources from any channels of one register. Its results follow it.
	inFetch
	fetchResult
	// An export does the same, but a write to memory needs source i in channel i. So does its index, which comes first.
	inControl
	controlIndex
)

// A parity is what is asked of the channels of an instruction's operands, so that a wide operation has the ports to read them.
type parity uint8

const (
	even parity = iota + 1
	odd
)

// detail is what the machine level does not know of an instruction.
type detail struct {
	src [3]operand
	// extra indexes the fetches or the controls, or is the lane of a result, or the offset of a local write.
	extra uint32
	op    isa.Op
	role  role

	joined   bool // it belongs to the operation before it
	deferred bool // and goes in the group after that one's
	clamp    bool
	exact    bool
	pin      uint8 // one more than the slot that it must have
	parity   parity

	// From the scheduler.
	slot, swizzle            uint8
	opensClause, closesGroup bool
}

// An operand is a source of arithmetic.
type operand struct {
	value    uint32
	kind     operandKind
	neg, abs bool
	channel  uint8
}

type operandKind uint8

const (
	absent operandKind = iota
	inCell
	literal
	// uniform has its bank above bankShift, and its vec4 below.
	uniform
	// special is any other [isa.Sel].
	special
	// forwarded is a cell that the group before made in the slot channel.
	forwarded
)

const bankShift, signBit = 12, 1 << 31

func cellAt(r mach.Ref) operand { return operand{kind: inCell, value: uint32(r.First())} }
func number(n int) operand      { return operand{kind: literal, value: uint32(n)} }
func float(x float32) operand   { return operand{kind: literal, value: math.Float32bits(x)} }

func specialAt(sel isa.Sel, channel uint8) operand {
	return operand{kind: special, value: uint32(sel), channel: channel}
}

func (o operand) ref() mach.Ref {
	if o.kind != inCell {
		return 0
	}
	return mach.Cell(o.value).Ref(1)
}

func (o operand) is(bits uint32) bool { return o.kind == literal && o.value == bits }

func (o operand) negated() operand {
	if o.kind == literal {
		o.value ^= signBit
	} else {
		o.neg = !o.neg
	}
	return o
}

func (o operand) magnitude() operand {
	if o.kind == literal {
		o.value &^= signBit
	} else {
		o.neg, o.abs = false, true
	}
	return o
}

// pair tells apart the halves of constants.
func (o operand) pair() uint32 { return o.value<<1 | uint32(o.channel>>1) }

// A smallSet holds the few things that a group or a clause has room for.
type smallSet struct {
	items [4]uint32
	n     uint8
}

// add returns the place of an item, unless it would be one more than limit.
func (s *smallSet) add(item uint32, limit uint8) (place int, ok bool) {
	if i := slices.Index(s.items[:s.n], item); i >= 0 {
		return i, true
	}
	if s.n == limit {
		return 0, false
	}
	s.items[s.n] = item
	s.n++
	return int(s.n - 1), true
}

// lockSpan is the constants that a lock can hold. Locks start at its multiples.
const lockSpan = 2 * isa.LineSize

// reset empties the code, and makes room for about so many instructions.
func (c *code) reset(expected int) {
	c.Reset()
	c.Insts, c.details = slices.Grow(c.Insts, expected), slices.Grow(c.details[:0], expected)
	c.details, c.fetches, c.controls, c.hasCopies = append(c.details, detail{}), c.fetches[:0], c.controls[:0], false
}

func (c *code) newCell() operand { return cellAt(c.NewTuple(mach.PerLane, 1)) }

func (c *code) last() *mach.Inst { return &c.Insts[len(c.Insts)-1] }

// relist starts the instructions anew, and returns them as they were.
func (c *code) relist() []mach.Inst {
	c.Insts, c.spare = slices.Grow(c.spare[:0], len(c.Insts)+len(c.Insts)/4), c.Insts
	return c.spare
}

// operationEnd returns where the operation that starts at an instruction ends.
func (c *code) operationEnd(insts []mach.Inst, i int) int {
	for i++; i < len(insts) && c.details[insts[i].Detail].joined; {
		i++
	}
	return i
}

func (c *code) append(r role, dst mach.Ref, srcs [4]mach.Ref) *detail {
	in := reuse.Push(&c.Insts)
	in.Detail, in.Dst, in.Src = uint32(len(c.details)), dst, srcs
	d := reuse.Push(&c.details)
	d.role = r
	return d
}

// slot appends an ALU instruction whose operands are legal as they are.
func (c *code) slot(op isa.Op, dst, x, y, z operand) *detail {
	d := c.append(inALU, dst.ref(), [4]mach.Ref{x.ref(), y.ref(), z.ref()})
	d.op, d.src[0], d.src[1], d.src[2] = op, x, y, z
	return d
}

func (c *code) move(dst, src operand) { c.slot(isa.OpMov, dst, src, operand{}, operand{}) }

// appendFetch appends a fetch without its results.
func (c *code) appendFetch(f *isa.Fetch, srcs [4]mach.Ref) *detail {
	d := c.append(inFetch, 0, srcs)
	d.extra, c.fetches = uint32(len(c.fetches)), append(c.fetches, *f)
	return d
}

func (c *code) appendResult(dst mach.Ref, lane int) {
	d := c.append(fetchResult, dst, [4]mach.Ref{})
	d.joined, d.extra = true, uint32(lane)
}

// appendControl appends a control-flow instruction, with the cells of its index register if it has one.
func (c *code) appendControl(cf *isa.CF, srcs, index [4]mach.Ref) {
	indexed := index != [4]mach.Ref{}
	if indexed {
		c.append(controlIndex, 0, index)
	}
	d := c.append(inControl, 0, srcs)
	d.joined, d.extra, c.controls = indexed, uint32(len(c.controls)), append(c.controls, *cf)
	c.last().Traits = mach.Writes
}

func (c *code) String() string { return c.Print(c.describe) }

func (c *code) describe(in *mach.Inst) string {
	d := &c.details[in.Detail]
	words := []string{pick.If(d.joined, "+", "")}
	switch d.role {
	case inALU:
		words[0] += d.op.String() + pick.If(d.clamp, "_sat", "")
		for i, o := range d.src[:d.op.Sources()] {
			text := fmt.Sprintf("%s%#x.%c", [...]string{uniform: "c", special: "s", forwarded: ""}[o.kind], o.value, "xyzwt"[o.channel])
			if in.Src[i] != 0 {
				text = c.RefString(in.Src[i])
			}
			words = append(words, pick.If(o.neg, "-", "")+pick.If(o.abs, "|"+text+"|", text))
		}
		return strings.Join(words, " ") + pick.If(d.closesGroup, " ;", "")
	case inFetch:
		words[0] += c.fetches[d.extra].Op.String()
	case fetchResult:
		words[0] += fmt.Sprint("lane ", d.extra)
	case inControl:
		words[0] += c.controls[d.extra].Op.String()
	default:
		words[0] += "index"
	}
	for _, src := range in.Src {
		if src != 0 {
			words = append(words, c.RefString(src))
		}
	}
	return strings.Join(words, " ")
}
