package isel

import (
	"errors"

	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/mach"
	"github.com/shaderdb/shaderdb/compiler/mach/vec4"
)

// An Operand is one lane of a source on a four-lane GPU. Its modifiers are those of floats. The zero Operand is undefined.
type Operand struct {
	vec4.Operand
	Neg, Abs bool
}

// InCell returns the operand that reads a cell.
func InCell(c vec4.Cell) Operand { return Operand{Operand: vec4.Operand(c)} }

// Source returns the source whose only lane is the operand.
func (o Operand) Source() vec4.Source {
	return vec4.Source{Lanes: [vec4.Lanes]vec4.Operand{o.Operand}, Neg: o.Neg, Abs: o.Abs}
}

// A LaneSelector is what [Lanes] needs of a back end.
type LaneSelector interface {
	// Instruction selects what is neither a region, an exit, a constant nor a shuffle of lanes.
	Instruction(v ir.Value, in *ir.Inst)
	// Constant returns the operand for a scalar constant.
	Constant(t ir.Type, bits uint64) Operand
	// SameConstant reports whether two constants have one value.
	SameConstant(a, b vec4.Operand) bool
	// Plain returns an operand without modifiers.
	Plain(o Operand) Operand
	// Test readies the condition of an if, and reports whether the else arm should come first.
	// Branch appends the marker, with the test that skips the first arm.
	Test(cond ir.Value) (swapped bool)
	Branch()
	// EndBlock forgets what the block has computed.
	EndBlock()
}

// Lanes is the part of selection that the four-lane back ends have in common. It walks scalar IR,
// keeps the operand of each lane of each value, turns regions into markers and copies, and gathers
// lanes into sources. It keeps its memory between functions.
//
// Every live value is selected. A user that folds one in simply leaves it unread, for [vec4.Func.Sweep] to drop.
type Lanes struct {
	F    *ir.Func
	Uses *ir.Uses
	Refusal
	Depth int // of the open regions

	selector LaneSelector
	code     *vec4.Func
	used     UsedLanes
	values   []laneValue
	lanes    []Operand // of vectors
	loops    []ir.Loop
	sources  []builtSource // of this block
}

type laneValue struct {
	Operand       // of a scalar
	first   int32 // of a vector: where its lanes start
}

type builtSource struct{ from, built [vec4.Lanes]vec4.Operand }

// Remember adds an item to a list of the latest few.
func Remember[T any](list *[]T, item T) {
	const most = 32
	if len(*list) == most {
		*list = append((*list)[:0], (*list)[most/2:]...)
	}
	*list = append(*list, item)
}

// Start turns to a function, and finds the lanes of its vectors that are used.
func (l *Lanes) Start(s LaneSelector, f *ir.Func, code *vec4.Func) {
	*l = Lanes{f, f.Uses(), Refusal{}, 0, s, code, l.used, reuse.Zeroed(l.values, int(f.End())), l.lanes[:0], l.loops[:0], l.sources[:0]}
	l.used.Reset(f)
	for v := ir.Value(1); v < f.End(); v++ {
		if l.Uses.Live(v) || f.Op(v).Is(ir.Exit) {
			l.used.Note(v)
		}
	}
}

// Resource returns a resource's index, which the hardware must be told in advance.
func (l *Lanes) Resource(v ir.Value) uint16 {
	index, ok := l.F.Const(v)
	if !ok {
		l.Lacks("choosing a resource at run time")
	}
	return uint16(index)
}

// Span selects some code, but for its exit.
func (l *Lanes) Span(span ir.Span) {
	for v := span.First; v < span.End && l.Err == nil; v = l.F.Next(v) {
		if !l.Uses.Live(v) {
			continue
		}
		switch in := l.F.Inst(v); in.Op {
		case ir.OpConst, ir.OpUndef, ir.OpVec, ir.OpSwizzle, ir.OpYield, ir.OpBreak, ir.OpContinue:
		case ir.OpReturn:
			if l.Depth > 0 {
				l.Err = errors.New("a return should have been lowered")
			}
		case ir.OpIf:
			l.branch(l.F.If(v))
		case ir.OpLoop:
			l.loop(l.F.Loop(v))
		default:
			l.selector.Instruction(v, in)
		}
	}
}

// Used returns a bit for each lane of a value that is read.
func (l *Lanes) Used(v ir.Value) uint8 { return uint8(l.used.Of(v)) }

// Set gives a scalar its operand.
func (l *Lanes) Set(v ir.Value, o Operand) { l.values[v].Operand = o }

// Define gives a value the lanes that are used.
func (l *Lanes) Define(v ir.Value, lane func(int) Operand) {
	n := l.F.Type(v).Lanes()
	if n == 1 {
		l.Set(v, lane(0))
		return
	}
	l.values[v].first = int32(len(l.lanes))
	for i := range n {
		var o Operand
		if l.Used(v)>>min(i, 7)&1 != 0 {
			o = lane(i)
		}
		l.lanes = append(l.lanes, o)
	}
}

// Maybe returns a lane of a value, which may be undefined.
func (l *Lanes) Maybe(v ir.Value, lane int) Operand {
	switch in := l.F.Inst(v); {
	case in.Op == ir.OpConst:
		return l.selector.Constant(in.Type, uint64(in.Imm))
	case in.Op == ir.OpUndef:
		return Operand{}
	case in.Op == ir.OpVec:
		return l.Maybe(l.F.Args(v)[lane], 0)
	case in.Op == ir.OpSwizzle:
		return l.Maybe(in.Arg(0), ir.Swizzle(in.Imm).Lane(lane))
	case in.Type.Lanes() > 1:
		return l.lanes[int(l.values[v].first)+lane]
	}
	return l.values[v].Operand
}

// Lane returns a lane of a value, or zero for one that is undefined.
func (l *Lanes) Lane(v ir.Value, i int) Operand {
	if o := l.Maybe(v, i); o.Operand != 0 {
		return o
	}
	return l.selector.Constant(ir.F32, 0)
}

// Value returns the operand of a scalar.
func (l *Lanes) Value(v ir.Value) Operand { return l.Lane(v, 0) }

// Copied returns a copy of an operand, in a new cell.
func (l *Lanes) Copied(o Operand) Operand {
	c := l.code.NewCell()
	l.code.Copy(c, o.Operand)
	o.Operand = vec4.Operand(c)
	return o
}

// Same reports whether two operands are one.
func (l *Lanes) Same(a, b Operand) bool {
	return a.Neg == b.Neg && a.Abs == b.Abs && l.sameLane(a.Operand, b.Operand)
}

func (l *Lanes) sameLane(a, b vec4.Operand) bool {
	return a == b || a.IsConstant() && b.IsConstant() && l.selector.SameConstant(a, b)
}

// SourceOf makes one source of some operands, which it may change.
func (l *Lanes) SourceOf(operands []Operand) vec4.Source {
	src := vec4.Source{Neg: operands[0].Neg, Abs: operands[0].Abs}
	for _, o := range operands {
		if o.Neg != src.Neg || o.Abs != src.Abs {
			src.Neg, src.Abs = false, false
			for i := range operands {
				operands[i] = l.selector.Plain(operands[i])
			}
			break
		}
	}
	for i, o := range operands {
		src.Lanes[i] = o.Operand
	}
	for _, known := range l.sources {
		i := 0
		for i < vec4.Lanes && l.sameLane(known.from[i], src.Lanes[i]) {
			i++
		}
		if i == vec4.Lanes {
			src.Lanes = known.built
			return src
		}
	}
	from := src.Lanes
	if src.Lanes = l.code.Gather(from, false); src.Lanes != from {
		Remember(&l.sources, builtSource{from, src.Lanes})
	}
	return src
}

// Vector makes one source of a value.
func (l *Lanes) Vector(v ir.Value) vec4.Source {
	var lanes [vec4.Lanes]Operand
	n := l.F.Type(v).Lanes()
	for i := range n {
		lanes[i] = l.Lane(v, i)
	}
	return l.SourceOf(lanes[:n])
}

func (l *Lanes) endBlock() {
	l.sources = l.sources[:0]
	l.selector.EndBlock()
}

func (l *Lanes) marker(kind mach.Kind) {
	l.code.Append().Kind = kind
	l.endBlock()
}

// carry gives cells to the parameters or the results of a region.
func (l *Lanes) carry(span ir.Span) {
	for v := span.First; v < span.End; v++ {
		if l.Uses.Live(v) {
			l.Set(v, InCell(l.code.NewCarried()))
		}
	}
}

// copyOut gives values to the parameters or the results of a region, as if all at once.
func (l *Lanes) copyOut(values []ir.Value, to ir.Span, wanted func(Operand) bool) {
	var first, last vec4.Operand
	for v := to.First; v < to.End; v++ {
		if l.Uses.Live(v) {
			if last = l.values[v].Operand.Operand; first == 0 {
				first = last
			}
		}
	}
	saved := len(l.lanes)
	for i, v := range values {
		var o Operand
		if l.Uses.Live(to.At(i)) && wanted(l.Maybe(v, 0)) {
			if o = l.selector.Plain(l.Maybe(v, 0)); first <= o.Operand && o.Operand <= last && o != l.values[to.At(i)].Operand {
				o = l.Copied(o)
			}
		}
		l.lanes = append(l.lanes, o)
	}
	for i, o := range l.lanes[saved:] {
		if !l.Uses.Live(to.At(i)) || !wanted(l.Maybe(values[i], 0)) {
			continue
		}
		in := l.code.Copy(vec4.Cell(l.values[to.At(i)].Operand.Operand), o.Operand)
		if in.Traits |= vec4.Carries; o.Operand == 0 {
			in.Kind, in.Traits = mach.Undef, vec4.Carries
		}
	}
	l.lanes = l.lanes[:saved]
}

// The filters of copyOut.
func anyOperand(Operand) bool    { return true }
func isConstant(o Operand) bool  { return o.IsConstant() }
func notConstant(o Operand) bool { return !o.IsConstant() }

// arm selects an arm or a body, with the copies and the jump that end it.
func (l *Lanes) arm(span ir.Span, wanted func(Operand) bool) {
	l.Depth++
	l.Span(span)
	l.Depth--
	exit := l.F.Exit(span)
	switch args := l.F.Args(exit); {
	case l.Err != nil:
	case l.F.Op(exit) == ir.OpYield:
		l.copyOut(args, l.F.RegionOf(exit).Results(), wanted)
	case l.F.Op(exit) == ir.OpBreak:
		l.copyOut(args, l.loops[len(l.loops)-1].Results(), wanted)
		l.marker(mach.Break)
	default:
		l.copyOut(args, l.loops[len(l.loops)-1].Params(), wanted)
		l.marker(mach.Continue)
	}
}

func (l *Lanes) branch(n ir.If) {
	arms := [...]ir.Span{n.Then(), n.Else()}
	if l.selector.Test(n.Cond()) {
		arms[0], arms[1] = arms[1], arms[0]
	}
	l.carry(n.Results())
	// An arm that only yields constants can do so beforehand, and then needs no jump around it.
	filters := [...]func(Operand) bool{anyOperand, anyOperand}
	for i, arm := range arms {
		if exit := l.F.Exit(arm); l.F.Op(exit) == ir.OpYield && l.F.IsEmpty(arm) {
			l.copyOut(l.F.Args(exit), n.Results(), isConstant)
			filters[i] = notConstant
			break
		}
	}
	l.selector.Branch()
	l.endBlock()
	for i, end := range [...]mach.Kind{mach.Else, mach.EndIf} {
		l.arm(arms[i], filters[i])
		l.marker(end)
	}
}

func (l *Lanes) loop(n ir.Loop) {
	l.carry(n.Params())
	l.carry(n.Results())
	l.loops = append(l.loops, n)
	l.copyOut(n.Inits(), n.Params(), anyOperand)
	l.marker(mach.Loop)
	l.arm(n.Body(), anyOperand)
	l.marker(mach.EndLoop)
	l.loops = l.loops[:len(l.loops)-1]
}
