package ir

import "github.com/shaderdb/shaderdb/compiler/internal/reuse"

// A Rewriter replaces functions with copies of themselves. It keeps its memory between them.
type Rewriter struct {
	Builder Builder
	copier  Copier
	old     Func
}

// A Visitor steps in for a copier.
type Visitor interface {
	// Visit builds the replacement of an instruction, and reports whether it did. The
	// replacement of a value is declared with [Copier.Map]. Replacing an if or a loop means
	// replacing all of it, and mapping its results.
	Visit(c *Copier, v Value) (replaced bool)
}

// Rewrite copies the live instructions of f through the builder, which simplifies them
// afresh, and offers those whose op is in a set to a visitor first.
func (r *Rewriter) Rewrite(s *Shader, f *Func, ops OpSet, visit Visitor) {
	c := r.Begin(s, f)
	c.Intercept(ops, visit)
	c.CopySpan(c.Src.Body())
}

// Begin moves the body of f aside and starts a new one, which the caller must finish with
// the copier. Values keep their numbers in the copier's Src, so analyses of f hold for it.
func (r *Rewriter) Begin(s *Shader, f *Func) *Copier {
	spare := r.old.body
	r.old = *f
	f.body = spare
	r.Builder.start(s, f, len(r.old.insts))
	r.copier.Start(&r.Builder, &r.old)
	for i := range f.Params {
		r.copier.Map(f.Param(i), f.Param(i))
	}
	return &r.copier
}

// Cancel takes the place of copying, when the analyses that followed Begin have found nothing to do.
func (r *Rewriter) Cancel() {
	f := r.Builder.Func
	f.body, r.old.body = r.old.body, f.body
}

// A Copier copies code from one function to a builder, through a table of replacements. It
// may copy a span more than once, as unrolling does. It keeps its memory between functions.
type Copier struct {
	*Builder
	Src  *Func
	Uses *Uses // of Src
	// Retype, if set, gives the type that a visitor's replacements have for a type of Src.
	Retype func(Type) Type

	mapped      []replacement
	settled     bool   // the builder would leave Src as it is
	reach       uint32 // the novelty of a value that has just changed
	intercepted OpSet
	visit       Visitor
	args        []Value
	types       []Type
}

// A replacement is what stands for a value in the new function.
type replacement struct {
	Value
	// novelty counts down along the users of a value that a pass has changed. While it lasts they
	// are simplified again; beyond that the rules would find what they found before, and are skipped.
	novelty uint32
}

const deepestPattern = 3

// Start readies the copier for a function. The caller maps its parameters.
func (c *Copier) Start(b *Builder, src *Func) {
	c.Builder, c.Src = b, src
	c.mapped = reuse.Zeroed(c.mapped, len(src.insts))
	c.intercepted, c.visit, c.Retype = OpSet{}, nil, nil
	c.settled = src.form.satisfies(b.form())
	if c.Uses, c.reach = src.Uses(), deepestPattern; b.Scalarize && !b.Simplify {
		c.reach = 1 // folding scalars looks no further than the operands
	}
}

// Intercept offers the live instructions whose op is in a set to a visitor.
func (c *Copier) Intercept(ops OpSet, visit Visitor) { c.intercepted, c.visit = ops, visit }

// Map declares the replacement of a value of Src.
func (c *Copier) Map(old, v Value) { c.mapped[old] = replacement{v, c.reach} }

// Mapped returns the replacement of a value of Src. That of [None] is None.
func (c *Copier) Mapped(old Value) Value {
	if v := c.mapped[old].Value; v != None {
		return v
	}
	return c.mapFloating(old)
}

// mapFloating copies a constant, an undef or a var when it is first needed.
func (c *Copier) mapFloating(old Value) Value {
	in := &c.Src.insts[old]
	if !in.Op.Is(Floating) {
		if old != None && !c.unreachable {
			panic("ir: a pass uses a " + in.Op.String() + " that it has not copied")
		}
		return c.Undef(in.Type)
	}
	c.mapped[old].Value = c.floating(in.Op, in.Type, in.Imm)
	return c.mapped[old].Value
}

// MappedArg returns the replacement of argument i of an instruction of Src.
func (c *Copier) MappedArg(v Value, i int) Value { return c.Mapped(c.Src.Args(v)[i]) }

// MappedArgs returns the replacements of an instruction's arguments, in a slice that the copier reuses.
func (c *Copier) MappedArgs(v Value) []Value {
	c.args = c.args[:0]
	for _, arg := range c.Src.Args(v) {
		c.args = append(c.args, c.Mapped(arg))
	}
	return c.args
}

// inheritedFlags pass from an instruction to whatever is built in its place.
const inheritedFlags = Exact | Relaxed | NonUniform

// CopySpan copies the live code in a span, until it ends or control cannot go on. A yield is
// left to whoever copies the if.
func (c *Copier) CopySpan(s Span) {
	for v := s.First; v < s.End && !c.unreachable; v++ {
		in := &c.Src.insts[v]
		if c.Uses.Live(v) && !in.Op.Is(Floating) {
			c.Flags = in.Flags & inheritedFlags
			if !c.intercepted.Has(in.Op) || !c.visit.Visit(c, v) {
				c.Copy(v)
			}
		}
		if in.Op == OpIf || in.Op == OpLoop {
			v = c.Src.Next(v) - 1
		}
	}
}

// Copy copies one instruction or region, as if no visitor had claimed it.
func (c *Copier) Copy(v Value) {
	in := &c.Src.insts[v]
	c.Flags = in.Flags & inheritedFlags
	switch {
	case in.Op.Is(Structural):
		c.copyStructural(v)
	case in.nargs <= inlineArgs:
		c.copyShort(v, in)
	case in.Op == OpVec:
		c.Map(v, c.Vec(c.MappedArgs(v)...))
	default:
		c.mapped[v] = replacement{Value: c.emitLong(in.Op, in.Type, in.Imm, c.MappedArgs(v))}
	}
}

func (c *Copier) copyShort(v Value, old *Inst) {
	in, novelty := *old, uint32(0)
	for i := range int(old.nargs) {
		arg := old.args[i&(inlineArgs-1)]
		r := c.mapped[arg]
		if r.Value == None {
			r.Value = c.mapFloating(arg)
		}
		in.args[i&(inlineArgs-1)], novelty = r.Value, max(novelty, r.novelty)
	}
	end := c.Func.End()
	var copied Value
	switch {
	case novelty > 0 || !c.settled || c.unreachable:
		copied = c.build(&in)
	case !c.Simplify || !in.IsPure():
		copied = c.push(in) // it had no equal before, and no rule will look for one
	default:
		if in.Op.Is(Commutative) {
			c.orderOperands(&in)
		}
		copied = c.number(&in)
	}
	if copied != end || c.Func.Op(copied) != old.Op {
		novelty = c.reach + 1
	}
	c.mapped[v] = replacement{copied, max(novelty, 1) - 1}
}

func (c *Copier) copyStructural(v Value) {
	switch c.Src.Op(v) {
	case OpIf:
		c.CopyIf(c.Src.If(v), c.MappedArg(v, 0))
	case OpLoop:
		c.copyLoop(c.Src.Loop(v))
	case OpBreak:
		c.Break(c.Carried(c.Src.Args(v), c.Src.RegionOf(v).Results())...)
	case OpContinue:
		c.Continue(c.Carried(c.Src.Args(v), Loop{c.Src.RegionOf(v)}.Params())...)
	case OpReturn:
		c.Return(c.MappedArgs(v)...)
	}
}

// CopyIf copies an if, under a condition that is in the new function.
func (c *Copier) CopyIf(n If, cond Value) {
	c.If(cond)
	c.Else(c.CopyArm(n, n.Then())...)
	c.MapLive(n.Results(), c.EndIf(c.CopyArm(n, n.Else())...))
}

// CopyArm copies an arm of an if, and returns what it yields to the live results, in a slice
// that the copier reuses. An arm that does not get that far yields undefs.
func (c *Copier) CopyArm(n If, arm Span) []Value {
	c.CopySpan(arm)
	results := n.Results()
	if !c.unreachable {
		return c.Carried(c.Src.Args(c.Src.Exit(arm)), results)
	}
	return c.LiveUndefs(results)
}

// LiveUndefs returns an undef for each live value in a span, in a slice that the copier reuses.
func (c *Copier) LiveUndefs(s Span) []Value {
	c.args = c.args[:0]
	for _, t := range c.LiveTypes(s) {
		c.args = append(c.args, c.Undef(t))
	}
	return c.args
}

func (c *Copier) copyLoop(n Loop) {
	c.MapLive(n.Params(), c.Loop(c.Carried(n.Inits(), n.Params())...))
	c.CopySpan(n.Body())
	c.MapLive(n.Results(), c.EndLoop(c.LiveTypes(n.Results())...))
}

// Carried returns the replacements of the values that go to the live ones among a region's
// parameters or results, in a slice that the copier reuses.
func (c *Copier) Carried(values []Value, to Span) []Value {
	c.args = c.args[:0]
	for i, v := range values {
		if c.Uses.Live(to.At(i)) {
			c.args = append(c.args, c.Mapped(v))
		}
	}
	return c.args
}

// LiveTypes returns the types of the live values in a span, in a slice that the copier reuses.
func (c *Copier) LiveTypes(s Span) []Type {
	c.types = c.types[:0]
	for v := s.First; v < s.End; v++ {
		if c.Uses.Live(v) {
			c.types = append(c.types, c.Src.Type(v))
		}
	}
	for i := 0; c.Retype != nil && i < len(c.types); i++ {
		c.types[i] = c.Retype(c.types[i])
	}
	return c.types
}

// MapLive maps the live values in a span to the first of the replacements, and returns the rest.
func (c *Copier) MapLive(s Span, replacements []Value) []Value {
	for v := s.First; v < s.End; v++ {
		if c.Uses.Live(v) {
			c.Map(v, replacements[0])
			if replacements = replacements[1:]; c.Func.Op(c.mapped[v].Value) == c.Src.Op(v) {
				c.mapped[v].novelty = 0
			}
		}
	}
	return replacements
}
