package verify

import (
	"context"
	"math"
	"slices"

	"github.com/shaderdb/shaderdb/compiler"
	"github.com/shaderdb/shaderdb/compiler/front"
	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target/dxil"
	"github.com/shaderdb/shaderdb/compiler/target/spirv"
)

// A readBack executes modules, the spirv target's or vkd3d's, by reading them with the front end and
// interpreting them. It plays the application's part too: it binds what the modules' states ask for.
type readBack struct {
	gpu.Executor
	origins   []origin // for each resource of the modules
	luminance bool     // see [spirv.State]

	// What is being run, where the bindings of DXIL depend on it.
	groups [3]uint32
	quads  []gpu.Quad
}

// An origin is a resource of the program that some modules came from.
type origin struct {
	resource uint32
	binding  *dxil.Binding // if they came by way of DXIL
}

var luminance = [4]gpu.Channel{gpu.Red, gpu.Red, gpu.Red, gpu.One}

// Origins that are no resource.
const (
	framebufferSize = math.MaxUint32 - iota
	unbound
)

// readBack returns what executes modules. For a Vulkan program it takes the resources that the
// executor will be given, since one whose constants are left open may have more, in another order.
func (c *Checker) readBack(ctx context.Context, binaries []compiler.Binary, given []ir.Resource) (gpu.Executor, error) {
	modules := &compiler.Program{Pipeline: true}
	var descriptors []spirv.Descriptor
	for _, b := range binaries {
		modules.Sources = append(modules.Sources, compiler.Source{Name: "the output", Stage: b.Stage, Language: front.SPIRV, Text: string(b.Code)})
		descriptors = append(descriptors, b.State.(*spirv.State).Descriptors...)
	}
	if given != nil {
		descriptors = descriptors[:0]
		for i, r := range given {
			descriptors = append(descriptors, spirv.Descriptor{Resource: uint32(i), Kind: r.Kind, Set: r.Set, Binding: r.Binding, Element: r.Element})
		}
	}
	p, err := c.reader.Optimize(ctx, c.specialized(modules), compiler.Options{Disable: []string{"unroll"}})
	if err != nil {
		return nil, err
	}
	r := new(readBack)
	for _, resource := range p.Resources {
		from := origin{resource: unbound}
		if i := slices.IndexFunc(descriptors, func(d spirv.Descriptor) bool {
			return d.Kind == resource.Kind && d.Set == resource.Set && d.Binding == resource.Binding && d.Element == resource.Element
		}); i >= 0 {
			from.resource = descriptors[i].Resource
		} else if resource.Kind == ir.DefaultBlock {
			from.resource = framebufferSize
		}
		r.origins = append(r.origins, from)
	}
	for _, b := range binaries {
		state := b.State.(*spirv.State)
		restoreSlots(p.Shader(b.Stage), state.Moved)
		p.Shader(b.Stage).SubgroupSize = uint8(state.SubgroupSize)
		r.luminance = r.luminance || state.Luminance
	}
	if given != nil {
		// Addresses stand for resources by their indices, so those must stay as they are given.
		renumber(p, r.origins)
		return interpret(p), nil
	}
	r.Executor = interpret(p)
	return r, nil
}

// renumber points the descriptors of a Vulkan program at the resources that they came from.
func renumber(p *ir.Program, origins []origin) {
	for s := range p.Shaders() {
		for i := range s.Vars {
			if v := &s.Vars[i]; v.Mode == ir.Uniform || v.Mode == ir.Storage {
				v.Resource, v.Handle = origins[v.Resource].resource, origins[v.Handle].resource
			}
		}
	}
}

// restoreSlots puts OpenGL's own varyings back where the fixed stages know them.
func restoreSlots(s *ir.Shader, moved []spirv.Moved) {
	for i := range s.Vars {
		v, bank := &s.Vars[i], ir.SlotGeneric
		if v.Slot >= ir.SlotPatch {
			bank = ir.SlotPatch
		}
		if at := slices.IndexFunc(moved, func(m spirv.Moved) bool {
			return m.Mode == v.Mode && m.Slot != ir.SlotSecondColor && bank+ir.Slot(m.Location) == v.Slot
		}); at >= 0 {
			v.Slot = moved[at].Slot
		}
	}
}

// rebound calls run while an environment has the resources of the modules.
func (r *readBack) rebound(env *gpu.Env, run func() error) error {
	rebound, blends := make(gpu.Resources, len(r.origins)), false
	for i, origin := range r.origins {
		bound := normalized(env.Resources.At(origin.resource))
		if b := origin.binding; b != nil && b.Content == dxil.RenderTarget {
			bound.Texture, blends = targetCopy(env, r.quads), true
		} else if b != nil {
			bound = contentOf(b, env, r.groups)
		}
		if t := bound.Texture; t != nil && r.luminance && t.Swizzle != [4]gpu.Channel{} && t.Swizzle != luminance {
			return &compiler.UnsupportedError{Feature: "OpenGL's depth texture modes in SPIR-V"}
		}
		if t := bound.Texture; t != nil && t.Dim == ir.DimRect {
			bound.Texture = new(*t)
			bound.Texture.Dim = ir.Dim2D
		}
		if origin.resource == framebufferSize {
			bound.Buffer = make(gpu.Buffer, 8)
			for axis, size := range env.FramebufferSize {
				bound.Buffer.Store(4*uint32(axis), 4, uint64(math.Float32bits(float32(size))))
			}
		}
		rebound[i] = bound
	}
	if env.BlendEquation != ir.BlendNone && !blends {
		return &compiler.UnsupportedError{Feature: "advanced blending, which Vulkan does outside the shader"}
	}
	defer func(given gpu.Resources) { env.Resources = given }(env.Resources)
	env.Resources = rebound
	return run()
}

func (r *readBack) ShadeVertices(env *gpu.Env, vertices []gpu.Vertex) error {
	return r.rebound(env, func() error { return r.Executor.ShadeVertices(env, vertices) })
}

func (r *readBack) ShadePatches(env *gpu.Env, patches []gpu.Patch) error {
	return r.rebound(env, func() error { return r.Executor.ShadePatches(env, patches) })
}

func (r *readBack) ShadeDomain(env *gpu.Env, patch *gpu.Patch, points []gpu.DomainPoint) error {
	return r.rebound(env, func() error { return r.Executor.ShadeDomain(env, patch, points) })
}

func (r *readBack) ShadePrimitives(env *gpu.Env, primitives []gpu.Primitive) error {
	return r.rebound(env, func() error { return r.Executor.ShadePrimitives(env, primitives) })
}

func (r *readBack) ShadeQuads(env *gpu.Env, setup *gpu.Setup, quads []gpu.Quad) error {
	r.quads = quads
	return r.rebound(env, func() error { return r.Executor.ShadeQuads(env, setup, quads) })
}

func (r *readBack) RunWorkgroup(env *gpu.Env, group *gpu.Workgroup) error {
	r.groups = group.Count
	return r.rebound(env, func() error { return r.Executor.RunWorkgroup(env, group) })
}
