package variant

import (
	"slices"

	"github.com/shaderdb/shaderdb/compiler/ir"
)

// Apply changes a program whose calls are inlined and whose variables are promoted. It leaves
// loads and stores of outputs for promotion to take up again.
func Apply(r *ir.Rewriter, p *ir.Program, key Key) {
	var last *ir.Shader // before the rasterizer
	for s := range p.Shaders() {
		if s.Stage < ir.Fragment && s.Stage != ir.TessControl {
			last = s
		}
	}
	if key.Binning && last != nil {
		p.Remove(ir.Fragment)
	}
	views := addLinearViews(p, key.SRGBASTC)
	for s := range p.Shaders() {
		v := visitor{key: key, shader: s, isLast: s == last, views: views}
		if s == last && s.ClipDistances == 0 {
			v.addClipPlanes(p)
		}
		if s.Stage == ir.Compute && s.SubgroupSize == 0 {
			s.SubgroupSize = key.SubgroupSize
		}
		if s.Stage == ir.Compute && s.WorkgroupSize[0] == 0 {
			s.WorkgroupSize = key.Workgroup
		} else if s.Stage == ir.TessControl || s.Stage == ir.TessEval && p.Shader(ir.TessControl) == nil {
			s.InputVertices = key.PatchVertices
		}
		for i := range s.Vars {
			if color := &s.Vars[i]; key.FlatShading && s.Stage == ir.Fragment && isColorInput(color) && color.Flags&ir.OwnInterp == 0 {
				color.Interp = ir.Flat
			}
			s.Vars[i].Flags &^= ir.Deferred
		}
		ops := ir.OpRange(ir.OpTex, ir.OpTexGather).Union(ir.Ops(ir.OpLoad, ir.OpInterpolate, ir.OpStore, ir.OpEmitVertex, ir.OpReturn, ir.OpSystemValue))
		r.Rewrite(s, s.Entry(), ops, &v)
	}
	if key.StreamOut && last != nil && len(p.Captures) == 0 {
		captureOutputs(p, last)
	}
}

type visitor struct {
	key    Key
	shader *ir.Shader
	isLast bool
	views  map[uint32]ir.Variable // by the resource of the texture

	planes, distances ir.VarID
	clips             bool
}

func (t *visitor) Visit(c *ir.Copier, v ir.Value) bool {
	switch in := c.Src.Inst(v); in.Op {
	case ir.OpSystemValue:
		c.Map(v, c.Int(int(t.shader.InputVertices)))
		return ir.SystemValue(in.Imm) == ir.SysPatchVertices && t.shader.InputVertices != 0
	case ir.OpLoad, ir.OpInterpolate:
		return t.key.TwoSided && t.shader.Stage == ir.Fragment && t.chooseSide(c, v)
	case ir.OpStore:
		return t.store(c, in)
	case ir.OpEmitVertex, ir.OpReturn:
		return t.isLast && (in.Op == ir.OpEmitVertex) == (t.shader.Stage == ir.Geometry) && t.finishVertex(c, v)
	}
	return t.sample(c, v)
}

// root returns the variable that a pointer of the old function is into, or nil.
func (t *visitor) root(c *ir.Copier, pointer ir.Value) *ir.Variable {
	if root := c.Src.Inst(c.Src.Root(pointer)); root.Op == ir.OpVar {
		return &t.shader.Vars[root.Imm]
	}
	return nil
}

// variable returns the shader's variable of a name, which it adds if need be.
func (t *visitor) variable(like ir.Variable) ir.VarID {
	if i := slices.IndexFunc(t.shader.Vars, func(v ir.Variable) bool { return v.Name == like.Name }); i >= 0 {
		return ir.VarID(i)
	}
	return t.shader.NewVar(like)
}

// rerooted builds a pointer of the old function again, into another variable.
func rerooted(c *ir.Copier, pointer ir.Value, root ir.VarID) ir.Value {
	switch in := c.Src.Inst(pointer); in.Op {
	case ir.OpIndex:
		return c.Index(rerooted(c, in.Arg(0), root), c.Mapped(in.Arg(1)))
	case ir.OpMember:
		return c.Member(rerooted(c, in.Arg(0), root), int(in.Imm))
	}
	return c.Var(root)
}
