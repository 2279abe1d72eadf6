package link

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/ast"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/lang"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/memory"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/types"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// Limits on what a program declares. Those on what a stage uses are far lower, and are in package lang.
const (
	MaxDeclaredComponents = 1 << 20
	MaxDeclaredResources  = 4096
)

// A uniform is a uniform, or a uniform or buffer block, that any number of stages declare.
type uniform struct {
	*ast.Var                        // the first declaration, completed from the others
	stages   [ir.NumStages]*ast.Var // the declaration in each stage
	used     bool
	variable ir.Variable
}

// linkUniforms lays out the default block and fills the table of resources. What is in use
// comes first in each, since hardware has the most room for the start of them.
func (l *Linker) linkUniforms() {
	l.collectUniforms()
	components, resources := 0, 0
	for i := range l.uniforms {
		u := &l.uniforms[i]
		if u.Unsized {
			u.Extent = max(u.Extent, l.unsizedLength)
		}
		if u.IsBlock() && u.Type.IsUnsized() && u.Mode == ast.Uniform && u.Extent == 0 {
			u.Failf("the array of blocks %s needs a size", u.Name)
		}
		settleSizes(u.Var)
		u.variable = ir.Variable{Name: u.Name, Mode: ir.Uniform}
		if u.Type.Base().Kind == types.AtomicUint {
			u.variable.Type = l.Types.Packed(u.Type)
		} else {
			rules := types.Rules{}
			if u.IsBlock() {
				rules = types.RulesOf(u.Layout)
			}
			u.variable.Type = l.Types.InBuffer(u.Type, rules, u.Layout)
		}
		if resources += int(u.variable.Type.Resources); !u.IsBlock() {
			components += u.Type.Size
		}
		if components > MaxDeclaredComponents || resources > MaxDeclaredResources {
			u.Failf("the program declares more than the limit of %d uniform components or %d resources", MaxDeclaredComponents, MaxDeclaredResources)
		}
	}
	if !l.out.Vulkan {
		l.checkLocations()
		l.checkLimits()
	}
	l.eachUniform(func(u *uniform) bool { return u.Type.Contains(1 << types.Sampler) }, l.bindOpaque)
	l.eachUniform(func(u *uniform) bool { return u.Type.Contains(1<<types.Image) && !u.Type.Contains(1<<types.Sampler) }, l.bindOpaque)
	l.layOutDefaultBlock()
	l.eachUniform((*uniform).IsBlock, l.bindBlock)
	l.eachUniform(func(u *uniform) bool { return u.Type.Base().Kind == types.AtomicUint }, l.bindCounter)
	for i := range l.uniforms {
		u := &l.uniforms[i]
		for stage, v := range u.stages {
			if v != nil && (v.Active || v == u.Var && !u.used) {
				v.Type, u.variable.Name = u.Type, v.Name
				l.stages[stage].declare(v, u.variable)
			}
		}
	}
}

// eachUniform visits those that pass a test, the used ones first.
func (l *Linker) eachUniform(test func(*uniform) bool, visit func(*uniform)) {
	for _, used := range [...]bool{true, false} {
		for i := range l.uniforms {
			if u := &l.uniforms[i]; u.used == used && test(u) {
				visit(u)
			}
		}
	}
}

func (l *Linker) collectUniforms() {
	l.uniforms = l.uniforms[:0]
	clear(l.firsts)
	for _, s := range l.linked {
		for _, v := range s.Globals {
			if v.Mode != ast.Uniform && v.Mode != ast.Buffer {
				continue
			}
			if !l.out.Vulkan {
				l.checkMemberNames(v)
			}
			i, seen := l.firsts[nameOf(v)]
			if v.Is(types.IsSubroutine) {
				s.checkSubroutineUniform(v)
			}
			// In Vulkan, a name means nothing to other stages.
			if !seen || l.out.Vulkan || v.Is(types.IsSubroutine) || l.pipeline && !types.Equivalent(v.Type, l.uniforms[i].Type, true) {
				i = len(l.uniforms)
				l.firsts[nameOf(v)], l.uniforms = i, append(l.uniforms, uniform{Var: v})
			}
			u := &l.uniforms[i]
			if u.Var != v {
				if v.Precision != u.Precision && (v.Active && u.used || l.version.Number >= 300) || (v.Name == "") != (u.Name == "") {
					v.Failf("%s has another precision, or instance name, in another stage", v.InterfaceName())
				}
				l.reconcile(u.Var, v)
			}
			u.stages[s.Shader.Stage], u.used = v, u.used || v.Active
		}
	}
}

// checkMemberNames refuses a name that one stage has in a block with no instance name, and another elsewhere.
func (l *Linker) checkMemberNames(v *ast.Var) {
	if v.Name != "" {
		if _, taken := l.firsts[name{v.Name, ast.Param}]; taken && !v.IsBlock() {
			v.Failf("%s is in a block in another shader", v.Name)
		}
		return
	}
	if _, seen := l.firsts[nameOf(v)]; seen {
		return
	}
	for _, f := range v.Type.Fields {
		member := name{f.Name, ast.Param}
		_, loose := l.firsts[name{text: f.Name}]
		if _, taken := l.firsts[member]; taken || loose {
			v.Failf("%s is outside the block %s in another shader", f.Name, v.InterfaceName())
		}
		l.firsts[member] = 0
	}
}

func (s *Stage) checkSubroutineUniform(v *ast.Var) {
	if !slices.ContainsFunc(s.Subroutines, func(f *ast.Func) bool { return Implements(f, v.Type.Base()) }) {
		v.Failf("no function can be chosen for %s", v.Name)
	}
}

// checkLocations refuses explicit locations, and offsets of counters, that overlap.
func (l *Linker) checkLocations() {
	type span struct {
		space, first, end int
		v                 *ast.Var
	}
	var spans []span
	for i := range l.uniforms {
		switch v := l.uniforms[i].Var; {
		case v.Type.Base().Kind == types.AtomicUint:
			first := v.Layout.Get(types.Offset, 0)
			spans = append(spans, span{1 + v.Layout.Get(types.Binding, 0), first, first + 4*v.Type.Size, v})
		case v.Layout.Has(types.Location):
			first, space := v.Layout.Get(types.Location, 0), 0
			if v.Is(types.IsSubroutine) {
				space = -1 - int(v.Unit.Stage)
			}
			spans = append(spans, span{space, first, first + v.Type.UniformLocations(), v})
		}
	}
	slices.SortStableFunc(spans, func(a, b span) int { return cmp.Or(a.space-b.space, a.first-b.first) })
	for i := 1; i < len(spans); i++ {
		if a, b := spans[i-1], spans[i]; a.space == b.space && a.end > b.first {
			b.v.Failf("%s overlaps %s", b.v.Name, a.v.Name)
		}
	}
}

func (l *Linker) checkLimits() {
	for _, s := range l.linked {
		var components, textures, images, uniformBlocks, bufferBlocks, subroutines int
		for i := range l.uniforms {
			u := &l.uniforms[i]
			v := u.stages[s.Shader.Stage]
			if v == nil {
				continue
			}
			resources := int(u.variable.Type.Resources)
			count := func(total *int, n, limit int, what string) {
				// What is not in use does not count, unless it is too large on its own.
				if v.Active {
					*total += n
				}
				if max(*total, n) > limit {
					v.Failf("%s takes the %s shader past the limit of %d %s", v.InterfaceName(), s.Shader.Stage, limit, what)
				}
			}
			switch {
			case u.Mode == ast.Buffer:
				count(&bufferBlocks, resources, lang.MaxBlocks, "buffer blocks")
			case u.IsBlock():
				count(&uniformBlocks, resources, lang.MaxBlocks, "uniform blocks")
				size, _ := types.RulesOf(u.Layout).Measure(u.Type.Base())
				count(new(0), size, lang.MaxUniformBlockBytes, "bytes in a uniform block")
			case u.Is(types.IsSubroutine):
				count(&subroutines, u.Type.Size, lang.MaxSubroutineUniforms, "subroutine uniforms")
			case u.Type.Contains(1 << types.Image):
				count(&images, resources, lang.MaxImageUnits, "images")
			default:
				count(&textures, resources, lang.MaxTextureUnits, "textures")
				count(&components, u.Type.Size-resources, lang.MaxUniformComponents, "uniform components")
			}
		}
	}
}

func (l *Linker) nextResource() uint32 { return uint32(len(l.out.Resources)) }

func (l *Linker) bindOpaque(u *uniform) {
	u.variable.Handle, u.variable.Flags = l.nextResource(), accessFlags(u.Qual, u.Qual)
	l.addResources(u, u.Name, u.Type, u.variable.Type)
	u.variable.Handle = l.shareDescriptors(u.variable.Handle)
}

func (l *Linker) bindBlock(u *uniform) {
	if u.Layout.Has(types.PushConstant) {
		l.bindPushConstants(u)
		return
	}
	u.variable.Resource = l.nextResource()
	if u.Mode == ast.Buffer {
		u.variable.Mode, u.variable.Flags = ir.Storage, memoryFlags(u.Type.Base())
	}
	l.addResources(u, u.InterfaceName(), u.Type, u.variable.Type)
	u.variable.Resource = l.shareDescriptors(u.variable.Resource)
}

// memoryFlags returns what may be assumed of every member of a buffer block.
func memoryFlags(block *types.Type) ir.VarFlags {
	some, all := types.Qual(0), types.Memory
	for i := range block.Fields {
		some, all = some|block.Fields[i].Qual, all&block.Fields[i].Qual
	}
	return accessFlags(some, all)
}

// accessFlags returns what may be assumed of memory, given the qualifiers that some and that all of its parts have.
func accessFlags(some, all types.Qual) (flags ir.VarFlags) {
	if all&types.WriteOnly != 0 {
		flags |= ir.NonReadable
	}
	if some&(types.Coherent|types.Volatile) != 0 {
		flags |= ir.Coherent
	}
	if some&types.Volatile != 0 {
		flags |= ir.Volatile
	}
	if all&types.ReadOnly != 0 {
		flags |= ir.NonWritable
	}
	if all&types.Restrict != 0 {
		flags |= ir.Restrict
	}
	return flags
}

// addResources lists the samplers, images and blocks in a part of u, which has the given name and types.
func (l *Linker) addResources(u *uniform, name string, t *types.Type, d *ir.DataType) {
	r := ir.Resource{Name: name, Image: d.Image, Size: d.Size}
	switch {
	case d.Resources == 0:
		return
	case t.Kind == types.Array:
		for i := range t.Len {
			l.addResources(u, fmt.Sprintf("%s[%d]", name, i), t.Elem, d.Elem)
		}
		return
	case t.Kind == types.Struct:
		for i, f := range d.Fields {
			l.addResources(u, name+"."+f.Name, t.Part(i), f.Type)
		}
		return
	case t.Kind == types.Image:
		r.Kind = ir.Image
	case u.Mode == ast.Buffer:
		r.Kind = ir.StorageBuffer
	case t.Kind == types.Block:
		r.Kind = ir.UniformBuffer
	}
	if l.out.Vulkan {
		l.describeDescriptor(&r, u, t)
	} else if u.Layout.Has(types.Binding) {
		r.Binding = uint32(u.Layout.Get(types.Binding, 0)) + l.nextResource() - max(u.variable.Handle, u.variable.Resource)
	}
	l.out.Resources = append(l.out.Resources, r)
}

// layOutDefaultBlock places the loose uniforms by the rules of std140, which suit scalar and vector hardware alike.
func (l *Linker) layOutDefaultBlock() {
	inBlock := func(u *uniform) bool {
		return u.variable.Type.Size > 0 && !u.IsBlock() && u.Type.Base().Kind != types.AtomicUint
	}
	block := ir.Resource{Kind: ir.DefaultBlock}
	l.eachUniform(inBlock, func(u *uniform) {
		size, alignment := types.Rules{}.Measure(u.Type)
		u.variable.Resource, u.variable.Offset = l.nextResource(), ir.AlignUp(block.Size, uint32(alignment))
		if block.Size = u.variable.Offset + uint32(size); u.Value != nil {
			block.Data = append(block.Data, make([]byte, int(block.Size)-len(block.Data))...)
			memory.Encode(block.Data[u.variable.Offset:], u.variable.Type, u.Value)
		}
	})
	if block.Size > 0 {
		l.out.Resources = append(l.out.Resources, block)
	}
}

func (l *Linker) bindCounter(u *uniform) {
	binding := uint32(u.Layout.Get(types.Binding, 0))
	i := slices.IndexFunc(l.out.Resources, func(r ir.Resource) bool { return r.Kind == ir.CounterBuffer && r.Binding == binding })
	if i < 0 {
		i, l.out.Resources = len(l.out.Resources), append(l.out.Resources, ir.Resource{Kind: ir.CounterBuffer, Binding: binding})
	}
	v, buffer := &u.variable, &l.out.Resources[i]
	v.Mode, v.Flags, v.Resource, v.Offset = ir.Storage, ir.Coherent, uint32(i), uint32(u.Layout.Get(types.Offset, 0))
	buffer.Size = max(buffer.Size, v.Offset+v.Type.Size)
}
