package verify

import (
	"context"
	"slices"

	"github.com/shaderdb/shaderdb/compiler"
	"github.com/shaderdb/shaderdb/compiler/front"
	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target/dxil"
	"github.com/shaderdb/shaderdb/compiler/target/dxil/container"
	"github.com/shaderdb/shaderdb/harness/driver/vkd3d"
	"github.com/shaderdb/shaderdb/harness/driver/vulkan"
)

// throughVkd3d returns what executes DXIL, once vkd3d has turned it into SPIR-V. A compute shader with known
// answers runs on the Vulkan driver. Anything else is read back and interpreted, since the rasterizer and the
// error bounds that a comparison needs are ours.
func (c *Checker) throughVkd3d(ctx context.Context, binaries []compiler.Binary) (gpu.Executor, error) {
	modules := &compiler.Program{Pipeline: true, Separable: true}
	var states [ir.NumStages]*dxil.State
	for _, b := range binaries {
		state := b.State.(*dxil.State)
		onDriver := b.Stage == ir.Compute && len(binaries) == 1 && c.knownAnswers
		set := uint32(b.Stage)
		if onDriver {
			set = 0
		}
		module, err := vkd3d.Translate(ctx, b.Code, state, set)
		if err != nil {
			return nil, err
		}
		if onDriver {
			return c.newDriven(module, "main", func(w *dispatch, env *gpu.Env, group *gpu.Workgroup) error { return w.addBindings(state, env, group) })
		}
		states[b.Stage] = state
		modules.Sources = append(modules.Sources, compiler.Source{Name: "vkd3d's output", Stage: b.Stage, Language: front.SPIRV, Text: string(module)})
	}
	p, err := c.reader.Optimize(ctx, modules, compiler.Options{Disable: []string{"unroll"}})
	if err != nil {
		return nil, &compiler.UnsupportedError{Feature: "reading what vkd3d made of the shader: " + err.Error()}
	}
	r := new(readBack)
	for _, resource := range p.Resources {
		b := &states[resource.Set].Bindings[resource.Binding]
		r.origins = append(r.origins, origin{resource: b.Resource, binding: b})
	}
	for s := range p.Shaders() {
		restoreVaryings(s, states[s.Stage])
		r.luminance = r.luminance || states[s.Stage].Luminance
	}
	r.Executor = interpret(p)
	return r, nil
}

// addBindings binds what vkd3d's module of some DXIL expects.
func (w *dispatch) addBindings(state *dxil.State, env *gpu.Env, group *gpu.Workgroup) error {
	for i := range state.Bindings {
		b, kind := &state.Bindings[i], vulkan.SampledImage
		switch {
		case b.Comparison:
			return errPlainTexturesOnly
		case b.Class == container.Sampler:
			kind = vulkan.Sampler
		case b.Class == container.CBV:
			kind = vulkan.UniformBuffer
		case b.Shape == container.RawBuffer:
			kind = vulkan.StorageBuffer
		case b.Class == container.UAV:
			kind = vulkan.StorageImage
		}
		if err := w.add(uint32(i), kind, contentOf(b, env, group.Count)); err != nil {
			return err
		}
	}
	return nil
}

// restoreVaryings moves inputs and outputs from their registers back to the slots that they stand for.
func restoreVaryings(s *ir.Shader, state *dxil.State) {
	for i := range s.Vars {
		v, list, bank := &s.Vars[i], state.Inputs, ir.SlotGeneric
		if v.Mode == ir.Output {
			list = state.Outputs
		}
		if v.Slot >= ir.SlotPatch {
			bank = ir.SlotPatch
		}
		for _, e := range list {
			if v.Slot >= ir.SlotPatch && !e.Slot.IsPerPatch() { // vkd3d puts a patch's registers after those of its vertices
				bank = max(bank, ir.SlotPatch+ir.Slot(e.Row)+ir.Slot(e.Rows))
			}
		}
		if v.Mode == ir.Output && v.Slot == ir.SlotPointSize { // vkd3d's own, which is always 1, goes where nothing looks
			v.Slot = ir.SlotVertexFlags
		}
		if v.Mode != ir.Input && v.Mode != ir.Output || v.Slot < ir.SlotGeneric {
			continue
		}
		row := int(v.Slot - bank)
		if at := slices.IndexFunc(list, func(e dxil.Varying) bool {
			return e.Slot.IsPerPatch() == v.Slot.IsPerPatch() && int(e.Row) <= row && row < int(e.Row)+int(e.Rows) && e.Row != container.Unpacked
		}); at >= 0 {
			v.Slot = list[at].Slot + ir.Slot(row-int(list[at].Row))
		}
	}
}

// contentOf plays the application's part: it returns what a binding should hold.
func contentOf(b *dxil.Binding, env *gpu.Env, groups [3]uint32) gpu.Resource {
	if b.Content == dxil.SystemValues {
		values := make(gpu.Buffer, dxil.SystemValueBytes)
		for value := range ir.NumSystemValues {
			offset, supplied := dxil.SystemValueOffset(value)
			for lane := 0; supplied && lane < value.Type().Lanes(); lane++ {
				word := env.SystemValue(value, lane)
				if value == ir.SysNumWorkgroups {
					word = groups[lane]
				}
				values.Store(offset+4*uint32(lane), 4, uint64(word))
			}
		}
		return gpu.Resource{Buffer: values}
	}
	r := normalized(env.Resources.At(b.Resource))
	if t := r.Texture; t != nil && t.Dim == ir.DimCube && b.Class == container.UAV {
		r.Texture = new(*t)
		r.Texture.Dim, r.Texture.Arrayed = ir.Dim2D, true
	}
	return r
}

// targetCopy returns a copy of the render target that is right behind some quads.
func targetCopy(env *gpu.Env, quads []gpu.Quad) *gpu.Texture {
	const texelBytes = 16
	width, height := int(env.FramebufferSize[0]), int(env.FramebufferSize[1])
	t := &gpu.Texture{
		Shape: gpu.Shape{Dim: ir.Dim2D}, Format: ir.FormatOf(4, 32, ir.EncodingFloat),
		Mips: []gpu.Mip{{Width: width, Height: height, Depth: 1, Data: make(gpu.Buffer, texelBytes*width*height)}},
	}
	for i := range quads {
		for pixel, behind := range quads[i].Behind {
			if texel := t.Locate(gpu.Coord{quads[i].X + int32(pixel&1), quads[i].Y + int32(pixel>>1)}, 0, 0); texel != nil {
				gpu.Pack(t.Format, texel, behind)
			}
		}
	}
	return t
}
