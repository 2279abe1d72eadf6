package ir

import (
	"fmt"
	"slices"
)

// Validate checks that every function is well formed: the nesting and the links of its
// regions, the visibility of each operand, and the types that the op table demands. It finds
// the structure for itself, so that it can check the links that everything else relies on.
func (p *Program) Validate() error {
	for s := range p.Shaders() {
		if len(s.Funcs) == 0 {
			return fmt.Errorf("the %v shader has no function", s.Stage)
		}
		for _, f := range s.Funcs {
			if err := s.ValidateFunc(f); err != nil {
				return err
			}
		}
	}
	return nil
}

// ValidateFunc checks one function of the shader.
func (s *Shader) ValidateFunc(f *Func) (err error) {
	v := validator{s: s, f: f, scopeOf: make([]*scope, len(f.insts))}
	defer catch(&err)
	v.function()
	return nil
}

// A fault carries an error out of the recursion of the validator or the parser.
type fault struct{ error }

func catch(err *error) {
	switch r := recover().(type) {
	case nil:
	case fault:
		*err = r.error
	default:
		panic(r)
	}
}

type validator struct {
	s       *Shader
	f       *Func
	at      Value
	scopeOf []*scope // nil for a value that is not defined yet
}

type scope struct{ closed bool }

// A checkedRegion gathers the exits of an if or a loop.
type checkedRegion struct {
	start, lastExit, lastContinue Value
}

// require fails unless a condition holds. It names the instruction as the printer does.
func (c *validator) require(ok bool, problem string) {
	if ok {
		return
	}
	at := min(c.at, c.f.End()-1)
	place := "before "
	if c.f.Type(at) != Void {
		place = ""
	}
	panic(fault{fmt.Errorf("%v shader, %s: %v %s%%%d %s", c.s.Stage, c.f.Name, c.f.Op(at), place, printedNumbers(c.f)[at], problem)})
}

func (c *validator) function() {
	f := c.f
	c.at = 1
	c.require(f.Op(None) == OpNop, "is in a function that does not start with a nop")
	outer := new(scope)
	for i, p := range f.Params {
		c.require(p.Type.IsPointer() == (p.Pointee != nil), "must have a pointee just if it is a pointer")
		c.header(OpParam, i, p.Type, outer)
	}
	c.block(new(scope), nil, nil)
	c.require(c.at == f.End(), "follows the function's return")
}

// header checks a parameter or a result.
func (c *validator) header(op Op, index int, t Type, in *scope) {
	c.require(c.at < c.f.End() && c.f.Op(c.at) == op && c.f.Inst(c.at).Imm == Imm(index), "stands where a parameter or a result should")
	c.require(c.f.Type(c.at) == t, "has another type than the values that it stands for")
	c.scopeOf[c.at] = in
	c.at++
}

// block checks the code up to an exit, and returns that. The if is nil but for an arm.
func (c *validator) block(in *scope, ifRegion, loop *checkedRegion) (exit Value) {
	f := c.f
	for exit == None {
		c.require(c.at < f.End(), "ends the function, without a return")
		v := c.at
		op := f.Op(v)
		c.require(op < NumOps && (op == OpNop || f.present.Has(op)), "is missing from the function's set of ops")
		c.operands(v)
		switch {
		case op == OpIf:
			c.ifRegion(in, loop)
		case op == OpLoop:
			c.loop(in)
		case op.Is(Exit):
			c.exit(v, ifRegion, loop)
			exit = v
			c.at++
		default:
			c.require(!op.Is(Structural), "is out of place")
			c.types(v)
			c.scopeOf[v] = in
			c.at++
		}
	}
	for ; c.at < f.End() && (f.Op(c.at).Is(Floating) || f.Op(c.at) == OpNop); c.at++ {
		c.types(c.at)
	}
	in.closed = true
	return exit
}

func (c *validator) operands(v Value) {
	info := c.f.Op(v).Info()
	args := c.f.Args(v)
	c.require(info.Traits&Variadic != 0 || len(args) == len(info.Args), "has the wrong number of arguments")
	for i, arg := range args {
		if arg == None {
			c.require(i < len(info.Args) && info.Args[i]&Optional != 0, "lacks an argument")
			continue
		}
		c.require(arg < c.f.End() && c.f.Type(arg) != Void, "has an argument that is not a value")
		if !c.f.Op(arg).Is(Floating) {
			c.require(c.scopeOf[arg] != nil && !c.scopeOf[arg].closed, "has an argument that does not dominate it")
		}
	}
}

func (c *validator) ifRegion(around *scope, loop *checkedRegion) {
	f, r := c.f, checkedRegion{start: c.at}
	c.require(f.Type(f.Args(r.start)[0]) == Bool, "needs a boolean condition")
	c.at++
	first := c.block(new(scope), &r, loop)
	elseMarker := c.marker(OpElse, links(r.start, None))
	second := c.block(new(scope), &r, loop)
	c.require(f.Op(first) == OpYield || f.Op(second) == OpYield && f.holdsNoCode(Span{elseMarker + 1, second}),
		"ends a second arm that should be empty, since the first one jumps")
	c.end(&r, OpEndIf, elseMarker, around)
}

func (c *validator) loop(around *scope) {
	r, body := checkedRegion{start: c.at}, new(scope)
	c.at++
	for i, init := range c.f.Args(r.start) {
		c.header(OpParam, i, c.f.Type(init), body)
	}
	c.block(body, nil, &r)
	c.end(&r, OpEndLoop, r.lastContinue, around)
}

func (c *validator) marker(op Op, want Imm) Value {
	c.require(c.at < c.f.End() && c.f.Op(c.at) == op, "follows the exit of its arm or body")
	c.require(c.f.Inst(c.at).Imm == want, "has a wrong link")
	c.at++
	return c.at - 1
}

func (c *validator) end(r *checkedRegion, op Op, firstLink Value, around *scope) {
	f := c.f
	end := c.marker(op, links(r.start, r.lastExit))
	c.at = r.start
	c.require(f.Inst(r.start).Imm == links(firstLink, end), "has a wrong link")
	holds := f.holdsWithin(r.start)
	c.require(f.Inst(r.start).Flags&holds == holds, "does not say that it holds an effect or a jump")
	c.at = end + 1
	for i, v := range f.Args(r.lastExit) {
		c.header(OpResult, i, f.Type(v), around)
	}
}

// holdsWithin works out the flags of a region, from those of the regions in it.
func (f *Func) holdsWithin(start Value) (holds Flags) {
	for v, end := start+1, f.Region(start).EndMarker(); v < end; v = f.Next(v) {
		in := f.Inst(v)
		holds |= in.Flags & (HasEffects | HasJumps)
		if in.Op.Is(Effect) {
			holds |= HasEffects
		} else if in.Op == OpBreak || in.Op == OpContinue {
			holds |= HasJumps
		}
	}
	if f.Op(start) == OpLoop {
		return holds &^ HasJumps
	}
	return holds
}

func (c *validator) exit(v Value, ifRegion, loop *checkedRegion) {
	f := c.f
	op, args := f.Op(v), f.Args(v)
	if op == OpReturn {
		c.require(f.Result == Void && len(args) == 0 || len(args) == 1 && f.Type(args[0]) == f.Result, "does not match the function's result")
		return
	}
	r := loop
	if op == OpYield {
		r = ifRegion
	}
	c.require(r != nil, "has no region to leave")
	last, like := &r.lastExit, r.lastExit
	if op == OpContinue {
		last, like = &r.lastContinue, r.start
	}
	c.require(f.Inst(v).Imm == links(r.start, *last), "has a wrong link")
	sameType := func(x, y Value) bool { return f.Type(x) == f.Type(y) }
	c.require(like == None || slices.EqualFunc(args, f.Args(like), sameType), "carries other types than its region does")
	c.require(!slices.ContainsFunc(args, func(arg Value) bool { return f.Type(arg).IsPointer() }), "carries a pointer")
	*last = v
}
