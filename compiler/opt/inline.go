package opt

import (
	"fmt"

	"github.com/shaderdb/shaderdb/compiler/ir"
)

// MaxInlinedSize is the most instructions that a shader may have once every call is inlined.
const MaxInlinedSize = 1 << 21

// An Inliner makes a shader one function that returns only at its end. It works from the entry
// point down, so each call's body is copied just once, with its arguments known.
//
// A body that returns early is put in a loop that runs once, and breaks out of it instead:
//
//	if c { return x }  =>  loop { if c { result = x; break }
//	return y                      result = y; break }
//
// [LoopFlattener] turns that into ifs, once the variables are values.
type Inliner struct {
	frames []*frame // by depth of call
	depth  int
	size   int
	err    error
}

// A frame copies the body of one call.
type frame struct {
	copier  ir.Copier
	inliner *Inliner
	result  ir.Value

	// For a body that returns early: pointers to its result and to whether it has returned,
	// the loop of its own that is being copied, and how many returns have been seen.
	early               bool
	resultVar, returned ir.Value
	loop                ir.Value
	returns             int
}

var inlinedOps = ir.Ops(ir.OpCall, ir.OpReturn, ir.OpLoop)

// Run inlines every call, and drops the functions other than the entry point.
func (p *Inliner) Run(r *ir.Rewriter, s *ir.Shader) error {
	p.size, p.err = 0, nil
	if f := s.Entry(); f.Has(ir.OpCall) || returnsEarly(f) {
		c := r.Begin(s, f)
		p.depth = 0
		p.nextFrame().copyBody(c)
		c.Return()
	}
	s.Funcs = s.Funcs[:1]
	return p.err
}

func returnsEarly(f *ir.Func) bool {
	if !f.Has(ir.OpIf) && !f.Has(ir.OpLoop) {
		return false
	}
	for v := range f.Exit(f.Body()) {
		if f.Op(v) == ir.OpReturn {
			return true
		}
	}
	return false
}

func (p *Inliner) nextFrame() *frame {
	if p.depth == len(p.frames) {
		p.frames = append(p.frames, &frame{inliner: p})
	}
	p.depth++
	return p.frames[p.depth-1]
}

func (p *Inliner) inline(caller *ir.Copier, call ir.Value) ir.Value {
	s := caller.Shader
	id := caller.Src.Inst(call).Imm
	callee := s.Funcs[id]
	switch p.size += int(callee.End()); {
	case id == 0 || p.depth >= len(s.Funcs):
		p.err = fmt.Errorf("the %v shader's function %s calls itself", s.Stage, callee.Name)
	case p.size > MaxInlinedSize:
		p.err = fmt.Errorf("the %v shader has more than %d instructions once its calls are inlined", s.Stage, MaxInlinedSize)
	}
	if p.err != nil {
		return caller.Undef(callee.Result)
	}
	fr := p.nextFrame()
	fr.copier.Start(caller.Builder, callee)
	for i, arg := range caller.MappedArgs(call) {
		fr.copier.Map(callee.Param(i), arg)
	}
	fr.copyBody(&fr.copier)
	p.depth--
	return fr.result
}

func (fr *frame) copyBody(c *ir.Copier) {
	f := c.Src
	fr.early, fr.loop = returnsEarly(f), ir.None
	fr.result, fr.resultVar, fr.returned = ir.None, ir.None, ir.None
	c.Intercept(inlinedOps, fr)
	if !fr.early {
		c.CopySpan(f.Body())
		return
	}
	if f.Result != ir.Void {
		fr.resultVar = newLocal(c.Builder, "result", c.Undef(f.Result))
	}
	if f.Has(ir.OpLoop) {
		fr.returned = newLocal(c.Builder, "returned", c.Bool(false))
	}
	c.Loop()
	c.CopySpan(f.Body())
	c.EndLoop()
	if f.Result != ir.Void {
		fr.result = c.Load(f.Result, fr.resultVar)
	}
}

func newLocal(b *ir.Builder, name string, initial ir.Value) (pointer ir.Value) {
	pointer = b.Var(b.Shader.NewVar(ir.Variable{Name: name, Type: ir.VectorOf(b.Type(initial), false)}))
	b.Store(pointer, initial)
	return pointer
}

func (fr *frame) Visit(c *ir.Copier, v ir.Value) bool {
	switch op := c.Src.Op(v); {
	case op == ir.OpCall:
		c.Map(v, fr.inliner.inline(c, v))
	case op == ir.OpLoop:
		fr.copyLoop(c, v)
	case fr.early:
		if fr.resultVar != ir.None {
			c.Store(fr.resultVar, c.MappedArg(v, 0))
		}
		if fr.loop != ir.None {
			c.Store(fr.returned, c.Bool(true))
		}
		fr.returns++
		fr.leaveLoop(c)
	case c.Src.Result != ir.Void:
		fr.result = c.MappedArg(v, 0)
	}
	return true
}

// copyLoop follows a loop that may have returned with a break from the next loop out.
func (fr *frame) copyLoop(c *ir.Copier, v ir.Value) {
	outer, returns := fr.loop, fr.returns
	fr.loop = v
	c.Copy(v)
	if fr.loop = outer; fr.returns != returns {
		c.If(c.Load(ir.Bool, fr.returned))
		fr.leaveLoop(c)
		c.Else()
		c.EndIf()
	}
}

func (fr *frame) leaveLoop(c *ir.Copier) {
	if fr.loop == ir.None {
		c.Break()
	} else {
		c.Break(c.LiveUndefs(c.Src.Region(fr.loop).Results())...)
	}
}
