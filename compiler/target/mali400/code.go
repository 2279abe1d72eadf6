package mali400

import (
	"fmt"
	"math"

	"github.com/shaderdb/shaderdb/compiler/mach"
	"github.com/shaderdb/shaderdb/compiler/mach/vec4"
	"github.com/shaderdb/shaderdb/compiler/target/internal/isel"
	"github.com/shaderdb/shaderdb/compiler/target/mali400/abi"
	"github.com/shaderdb/shaderdb/compiler/target/mali400/isa/pp"
)

// code is a shader's instructions before they are scheduled. Those of a vertex shader have one lane each.
type code struct {
	vec4.Func
	constants []abi.Word
	// Indexed arrays have rows of their own: on a pixel's stack, or among a vertex shader's uniforms.
	arrayRows int
}

// input is a kind of constant that no driver sees: the component Value of the attribute or the varying
// Resource. Both can be read again wherever they are needed.
const input = abi.Temporary + 1

// An opcode is an operation of the pixel processor's arithmetic, or one of those below.
type opcode = pp.Op

const (
	opSign    opcode = pp.NumOps + 1 + iota
	opVarying        // Dst[i] is component i of the varying index, or of whatever else detail names
	opTexture        // Dst[i] is channel i, at the coordinates Src[0] and the level Src[1]
	opLoad           // Dst[i] is lane i of the row index, plus Src[0] if there is one
	opStore          // Src[0] goes to the lanes from detail on of the row index, plus Src[1]
	opTarget         // Dst is the colour in the render target
	opBranch         // jumps if Src[0] and Src[1] have one of the orders in detail; a vertex, if Src[0] is not 0
	opDiscard        // likewise
	opOutput         // Src[0] goes to the component detail of the varying index
)

// An operation is all of an instruction but its operands.
type operation struct {
	op       opcode
	modifier pp.Modifier
	index    int16
	// A select has its condition here as well as in Src[2], so that only selects on one condition are merged.
	detail uint32
}

// inArrays is the detail of a load from the indexed arrays. Above that, a vertex's load has its one lane.
const inArrays = 1

func (o operation) key() uint64 {
	return uint64(o.op) | uint64(o.modifier)<<8 | uint64(uint16(o.index))<<16 | uint64(o.detail)<<32
}

// operationOf gives copies, spills and fills the operations that carry them out.
func operationOf(in *vec4.Inst) operation {
	switch k := in.Op; in.Kind {
	case mach.Spill:
		return operation{op: opStore}
	case mach.Fill:
		return operation{op: opLoad}
	default:
		return operation{opcode(k), pp.Modifier(k >> 8), int16(k >> 16), uint32(k >> 32)}
	}
}

// A lookup is the detail of a texture instruction.
type lookup struct {
	origin         pp.Origin
	lanes, varying uint8 // as the varying unit takes them
	explicit       bool
}

func (l lookup) detail() uint32 {
	detail := uint32(l.origin) | uint32(l.lanes)<<8 | uint32(l.varying)<<16
	if l.explicit {
		detail |= 1 << 24
	}
	return detail
}

func (o operation) lookup() lookup {
	return lookup{pp.Origin(o.detail), uint8(o.detail >> 8), uint8(o.detail >> 16), o.detail>>24 != 0}
}

type operand = isel.Operand

func (c *code) word(w abi.Word) operand {
	c.constants = append(c.constants, w)
	return operand{Operand: vec4.Constant(len(c.constants) - 1)}
}

// wordOf returns what a constant is, and an unused word for any other operand.
func (c *code) wordOf(o vec4.Operand) abi.Word {
	if !o.IsConstant() {
		return abi.Word{}
	}
	return c.constants[o.Number()]
}

func (c *code) isSame(a, b vec4.Operand) bool {
	return a == b || a.IsConstant() && b.IsConstant() && c.wordOf(a) == c.wordOf(b)
}

func (c *code) literal(x float32) operand {
	return c.word(abi.Word{Kind: abi.Literal, Value: math.Float32bits(x)})
}

// number returns the value of an operand that is a literal. Those never have modifiers.
func (c *code) number(o operand) (x float32, ok bool) {
	w := c.wordOf(o.Operand)
	return math.Float32frombits(w.Value), w.Kind == abi.Literal
}

func (c *code) is(o operand, want float32) bool {
	x, ok := c.number(o)
	return ok && x == want
}

func (c *code) negated(o operand) operand {
	if x, ok := c.number(o); ok {
		return c.literal(-x)
	}
	o.Neg = !o.Neg
	return o
}

func commutes(op opcode) bool {
	return op == pp.Add || op == pp.Mul || op == pp.Min || op == pp.Max || op == pp.Eq || op == pp.Ne
}

// commute implements [vec4.Commuter].
func commute(in *vec4.Inst, form int) bool {
	x, y, op := &in.Src[0], &in.Src[1], operationOf(in).op
	if form != 1 || !commutes(op) {
		return false
	}
	if *x, *y = *y, *x; op == pp.Mul { // the product's sign stays on the first factor
		x.Neg, y.Neg = y.Neg, x.Neg
	}
	return true
}

func (c *code) String() string {
	return c.Format(func(in *vec4.Inst) string {
		o := operationOf(in)
		if o.op < opSign {
			return o.op.Info().Name + o.modifier.String()
		}
		name := [...]string{"sign", "varying", "texture", "load", "store", "target", "branch", "discard", "output"}[o.op-opSign]
		return fmt.Sprintf("%s(%d,%#x)", name, o.index, o.detail)
	}, func(o vec4.Operand) string {
		if w := c.wordOf(o); w.Kind == input {
			return fmt.Sprintf("input(%d,%d)", w.Resource, w.Value)
		}
		return c.wordOf(o).String()
	})
}

// blockEnd returns the first marker from an instruction on, or the end of the code.
func (c *code) blockEnd(first int) int {
	for first < len(c.Insts) && !c.Insts[first].Kind.IsMarker() {
		first++
	}
	return first
}
