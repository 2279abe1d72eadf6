package lower

import (
	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// An Addresser replaces a kernel's addresses with the offsets that targets take.
//
// An access that is traced to its variable gets a 32-bit offset, which is worked out beside the
// address, so that the 64-bit arithmetic dies. If the variable is an argument's buffer, the access
// goes to that resource. An untraced access to Generic memory asks its address which memory that is,
// among those from which an address has escaped. Only untraced Global accesses keep their address.
type Addresser struct {
	origins
	program *ir.Program
	lows    []sum // by i64: its low half or, if it points into a buffer, its offset
	hasLow  []bool
	escaped ir.ModeSet
}

var (
	imageOps     = ir.OpRange(ir.OpTex, ir.OpTexGather).Union(ir.OpRange(ir.OpImageLoad, ir.OpImageAtomic))
	addresserOps = imageOps.Union(addressedOps).Union(ir.Ops(ir.OpAddress, ir.OpIAdd, ir.OpINeg, ir.OpIMul, ir.OpShl, ir.OpI2I, ir.OpU2U))
)

// Run lowers the addresses of a program, if it is a kernel.
func (p *Addresser) Run(r *ir.Rewriter, program *ir.Program) {
	s := program.Shader(ir.Compute)
	if s == nil || !s.Kernel {
		return
	}
	f := s.Entry()
	p.compute(s, f)
	p.program, p.lows, p.hasLow = program, reuse.Resized(p.lows, int(f.End())), reuse.Zeroed(p.hasLow, int(f.End()))
	p.placeVariables(s)
	r.Rewrite(s, f, addresserOps, p)
}

// placeVariables leaves the constant ones until they are read at an offset that is not known.
func (p *Addresser) placeVariables(s *ir.Shader) {
	p.escaped = 0
	passesShared := false
	for id, use := range p.vars {
		v := &s.Vars[id]
		if use.escapes {
			p.escaped |= ir.Modes(v.Mode)
		}
		switch {
		case v.Flags&ir.Passed != 0:
			passesShared = passesShared || v.Mode == ir.Shared
		case !use.used:
		case v.Mode == ir.Private:
			reserve(&s.ScratchSize, v)
		case v.Mode == ir.Shared:
			reserve(&s.SharedSize, v)
			s.SharedSize, v.Flags = ir.AlignUp(s.SharedSize, 4), v.Flags|ir.Placed
		case v.Mode == ir.Constant && use.escapes:
			placeConstant(s, v)
		}
	}
	if passesShared {
		s.SharedSize = ir.AlignUp(s.SharedSize, ir.MaxAlign)
	}
}

func placeConstant(s *ir.Shader, v *ir.Variable) {
	if v.Flags&ir.Placed == 0 {
		v.Flags |= ir.Placed
		copy(reserveConstants(s, v), v.Data)
		s.ConstantData = append(s.ConstantData, make([]byte, -len(s.ConstantData)&3)...)
	}
}

// Visit implements [ir.Visitor].
func (p *Addresser) Visit(c *ir.Copier, v ir.Value) bool {
	switch in := c.Src.Inst(v); {
	case in.Op == ir.OpAddress:
		p.start(c, v)
	case addressedOps.Has(in.Op):
		if c.Src.Type(in.Arg(1)) != ir.I64 {
			return false
		}
		c.Map(v, p.access(c, in))
	case imageOps.Has(in.Op):
		// OpenCL's images do not say what they hold. Their uses do.
		if image, ok := c.Func.Const(c.MappedArg(v, 0)); ok && image < uint64(len(p.program.Resources)) {
			p.program.Resources[image].Image.Texel = in.Imm.Image().Image.Texel
		}
		return false
	case in.Type == ir.I64 && p.of[v] != mixed:
		p.lows[v], p.hasLow[v] = p.narrow(c, in)
		return false
	case in.Type == ir.I32 && c.Src.Type(in.Arg(0)) == ir.I64 && p.of[in.Arg(0)] == plain:
		c.Map(v, p.low(c, in.Arg(0)).plus(c.Builder, 0))
	default:
		return false
	}
	return true
}

// start gives an address op its value. Where that does not escape, only its distance from others matters.
func (p *Addresser) start(c *ir.Copier, v ir.Value) {
	id := p.of[v].variable()
	variable := &c.Shader.Vars[id]
	p.lows[v], p.hasLow[v] = sum{}, true
	switch {
	case variable.Mode == ir.Storage && p.vars[id].escapes:
		c.Map(v, c.LoadArgument(ir.I64, variable.Handle))
		return
	case variable.Mode == ir.Shared && variable.Flags&ir.Passed != 0:
		p.lows[v] = sum{c.LoadArgument(ir.I32, variable.Handle), c.Shader.SharedSize}
	case variable.Mode != ir.Storage && (variable.Mode != ir.Constant || p.vars[id].escapes):
		p.lows[v].constant = variable.Offset
	}
	c.Map(v, inWindow(c.Builder, variable.Mode, p.lows[v].plus(c.Builder, 0)))
}

// narrow works out the low half of an instruction from those of its operands, if it can.
func (p *Addresser) narrow(c *ir.Copier, in *ir.Inst) (low sum, ok bool) {
	b, scale := c.Builder, ^uint32(0)
	factor, known := c.Func.Const(c.Mapped(in.Arg(1)))
	switch in.Op {
	case ir.OpI2I, ir.OpU2U:
		word := c.Convert(in.Op, ir.I32, c.Mapped(in.Arg(0)))
		// a[i] and a[i+1] come to share their dynamic part.
		if add := *c.Func.Inst(word); add.Op == ir.OpIAdd && c.Func.Op(add.Arg(1)) == ir.OpConst {
			low.add(b, add.Arg(1), 1)
			word = add.Arg(0)
		}
		low.add(b, word, 1)
		return low, true
	case ir.OpIAdd:
		low, scale = p.low(c, in.Arg(1)), 1
	case ir.OpIMul:
		if scale = uint32(factor); !known && p.of[in.Arg(0)] == plain && p.of[in.Arg(1)] == plain {
			low.add(b, c.Binary(in.Op, p.low(c, in.Arg(0)).plus(b, 0), p.low(c, in.Arg(1)).plus(b, 0)), 1)
			return low, true
		}
	case ir.OpShl:
		scale = uint32(uint64(1) << (factor % 64))
	}
	if (in.Op == ir.OpIMul || in.Op == ir.OpShl) && (!known || p.of[in.Arg(0)] != plain) {
		return low, false
	}
	term := p.low(c, in.Arg(0))
	if low.constant += term.constant * scale; term.dynamic != ir.None {
		low.add(b, term.dynamic, scale)
	}
	return low, true
}

func (p *Addresser) low(c *ir.Copier, v ir.Value) (low sum) {
	if p.hasLow[v] {
		return p.lows[v]
	}
	low.add(c.Builder, c.Convert(ir.OpU2U, ir.I32, c.Mapped(v)), 1)
	if from := p.of[v]; from.isTraced() && p.vars[from.variable()].escapes && c.Shader.Vars[from.variable()].Mode == ir.Storage {
		start := c.LoadArgument(ir.I32, c.Shader.Vars[from.variable()].Handle)
		if from > 0 {
			start = c.Unary(ir.OpINeg, start)
		}
		low.add(c.Builder, start, 1)
	}
	return low
}

func (p *Addresser) access(c *ir.Copier, in *ir.Inst) ir.Value {
	id, traced := p.variableAt(in.Arg(1))
	if !traced {
		return p.dispatch(c, in, p.escaped&ir.Modes(ir.Private, ir.Shared, ir.Constant))
	}
	v, use, offset := &c.Shader.Vars[id], p.vars[id], p.low(c, in.Arg(1))
	switch {
	case v.Mode == ir.Storage:
		unchanging := !p.writesGlobal || v.Flags&ir.NonWritable != 0 || v.Flags&ir.Restrict != 0 && use.writes == 0 && !use.escapes
		if in.Op == ir.OpLoadMem && unchanging && !c.Shader.VolatileAccess {
			c.Flags |= ir.ReadOnly
		}
		return reissue(c, in, ir.Storage, c.Int(int(v.Resource)), offset.plus(c.Builder, 0))
	case v.Mode == ir.Constant && !use.escapes && offset.dynamic == ir.None && in.Op == ir.OpLoadMem:
		return readConstant(c.Builder, v.Data, offset.constant, in.Type)
	case v.Mode == ir.Constant && !use.escapes:
		placeConstant(c.Shader, v)
		offset.constant += v.Offset
	}
	return inMemory(c, in, v.Mode, offset.plus(c.Builder, 0))
}

func readConstant(b *ir.Builder, data []byte, offset uint32, t ir.Type) ir.Value {
	if uint64(offset)+uint64(t.Bytes()*t.Lanes()) > uint64(len(data)) {
		return b.Undef(t)
	}
	var lanes [ir.MaxLanes]ir.Value
	for i := range t.Lanes() {
		var lane uint64
		for k, part := range data[int(offset)+i*t.Bytes():][:t.Bytes()] {
			lane |= uint64(part) << (8 * k)
		}
		lanes[i] = b.Const(t.Scalar(), lane)
	}
	return b.Vec(lanes[:t.Lanes()]...)
}

// inMemory builds an access at an offset, unless OpenCL leaves it undefined in that memory.
func inMemory(c *ir.Copier, in *ir.Inst, mode ir.Mode, offset ir.Value) ir.Value {
	if mode == ir.Constant && in.Op != ir.OpLoadMem || mode == ir.Private && in.Op == ir.OpAtomicMem {
		return c.Undef(in.Type)
	}
	return reissue(c, in, mode, ir.None, offset)
}

// dispatch builds an untraced access. If it is Generic, it may be to any of some modes as well as to Global memory.
func (p *Addresser) dispatch(c *ir.Copier, in *ir.Inst, modes ir.ModeSet) ir.Value {
	address, mode := c.Mapped(in.Arg(1)), in.Imm.Access().Mode
	switch {
	case mode == ir.Global || mode == ir.Generic && modes == 0:
		return reissue(c, in, ir.Global, ir.None, address)
	case mode != ir.Generic && !modes.Has(mode):
		return c.Undef(in.Type) // no address in that memory has got here
	case mode != ir.Generic:
		return inMemory(c, in, mode, p.low(c, in.Arg(1)).plus(c.Builder, 0))
	}
	for mode = 0; !modes.Has(mode); {
		mode++
	}
	lanes := min(in.Type.Lanes(), 1)
	c.If(c.Binary(ir.OpIEq, c.Convert(ir.OpHighHalf, ir.I32, address), c.Const(ir.I32, uint64(ir.Window(mode)))))
	c.Else([]ir.Value{inMemory(c, in, mode, c.Convert(ir.OpU2U, ir.I32, address))}[:lanes]...)
	if results := c.EndIf([]ir.Value{p.dispatch(c, in, modes&^ir.Modes(mode))}[:lanes]...); lanes > 0 {
		return results[0]
	}
	return ir.None
}
