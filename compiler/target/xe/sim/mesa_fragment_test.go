package sim

import (
	"math"
	"testing"

	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/internal/pick"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target/xe/abi"
)

// A pixelCheck looks at one covered pixel after its shader has run.
type pixelCheck func(t *testing.T, s *gpu.Setup, q *gpu.Quad, pixel int)

// A spy passes vertices through, and checks what an executor does with the fragments.
type spy struct {
	gpu.Executor
	t       *testing.T
	check   pixelCheck
	checked int
}

func (*spy) ShadeVertices(_ *gpu.Env, vertices []gpu.Vertex) error {
	for i := range vertices {
		vertices[i].Out = vertices[i].In
	}
	return nil
}

func (s *spy) ShadeQuads(env *gpu.Env, setup *gpu.Setup, quads []gpu.Quad) error {
	must(s.t, s.Executor.ShadeQuads(env, setup, quads))
	for i := range quads {
		for pixel, covered := range quads[i].Coverage {
			if covered != 0 {
				s.check(s.t, setup, &quads[i], pixel)
				s.checked++
			}
		}
	}
	return nil
}

// drawTriangle checks a fragment shader, whose inputs are the vec4 a, on a triangle in perspective.
func drawTriangle(t *testing.T, qualifier, source string, state abi.State, samples int, resources []gpu.Resource, check pixelCheck) {
	t.Helper()
	state.Stage, state.In = ir.Fragment, generics(false, 1)
	withMesa(t, mesaProgram{
		ir.Vertex:   "in vec4 p, q;" + qualifier + " out vec4 a; void main() { gl_Position = p; a = q; }",
		ir.Fragment: qualifier + " in vec4 a;" + source,
	}, "", state, func(t *testing.T, e gpu.Executor) {
		var program ir.Program
		program.NewShader(ir.Vertex)
		program.NewShader(ir.Fragment).Execution = state.Execution
		var pipeline gpu.Pipeline
		watcher := &spy{Executor: e, t: t, check: check}
		colors := gpu.NewTexture(gpu.Shape{Dim: ir.Dim2D, Samples: samples}, gpu.RGBA32F, 16, 16, 1, 1)
		pipeline.Reset(gpu.NewLinkage(&program), watcher, gpu.Framebuffer{Colors: [gpu.MaxColorTargets]*gpu.Texture{colors}})
		pipeline.Env = *newEnv(resources...)
		must(t, pipeline.Draw(gpu.Draw{Topology: gpu.Triangles, Count: 3, Instances: 1, Fetch: func(v *gpu.Vertex) {
			v.In[ir.SlotPosition] = [...]gpu.Vec4{vec(-1, -1, 0, 1), vec(2, -1, 1, 2), vec(-2, 3, -1, 3)}[v.ID]
			v.In[ir.SlotGeneric] = [...]gpu.Vec4{vec(0, 0, 3, 1), vec(1, 0, 5, -2), vec(0, 1, 7, 4)}[v.ID]
		}}))
		if watcher.checked < 50 {
			t.Errorf("only %d pixels were shaded", watcher.checked)
		}
	})
}

func inputAt(s *gpu.Setup, p gpu.Point, how ir.Interpolation) (v [4]float32) {
	b1, b2 := s.Barycentric(p, how)
	for c := range v {
		v[c] = floatOf(s.Interpolate(ir.SlotGeneric, c, b1, b2))
	}
	return v
}

func expectNear(t *testing.T, q *gpu.Quad, pixel int, slot ir.Slot, want [4]float32) {
	t.Helper()
	got := q.Out[pixel].Output(slot).Floats()
	for c := range got {
		if !(math.Abs(float64(got[c]-want[c])) < 1e-5) {
			t.Fatalf("%v at %v: got %v, want %v", slot, q.Center(pixel), got, want)
		}
	}
}

func fragmentState(f abi.FragmentState, barycentrics ...abi.Barycentric) abi.State {
	for _, b := range barycentrics {
		f.Barycentrics[b] = true
	}
	return abi.State{Surfaces: []abi.Surface{firstTarget}, Fragment: f}
}

func TestMesaInterpolation(t *testing.T) {
	for qualifier, c := range map[string]struct {
		how ir.Interpolation
		at  ir.Sampling
	}{
		"smooth": {ir.Smooth, ir.AtCenter}, "noperspective": {ir.NoPerspective, ir.AtCenter}, "centroid": {ir.Smooth, ir.AtCentroid},
	} {
		state := fragmentState(abi.FragmentState{}, abi.BarycentricOf(c.how, c.at))
		drawTriangle(t, qualifier, "out vec4 c; void main() { c = a; }", state, 4, nil, func(t *testing.T, s *gpu.Setup, q *gpu.Quad, pixel int) {
			expectNear(t, q, pixel, ir.SlotGeneric, inputAt(s, s.Locate(q, pixel, c.at), c.how))
		})
	}
}

// flipless is the uniform through which Mesa turns window coordinates the right way up.
func flipless(t *testing.T, state *abi.State) []gpu.Resource {
	t.Helper()
	state.Push = []abi.PushRange{{Buffer: resource(0), Regs: 1}}
	return []gpu.Resource{bufferOf(t, vec(1, 0, 1, 0))}
}

func TestMesaInterpolator(t *testing.T) {
	state := fragmentState(abi.FragmentState{Interpolates: true}, abi.PerspectivePixel)
	drawTriangle(t, "", "out vec4 c; void main() { c = interpolateAtOffset(a, vec2(a.x > 0.3 ? 0.25 : -0.5, 0.125)); }",
		state, 1, flipless(t, &state), func(t *testing.T, s *gpu.Setup, q *gpu.Quad, pixel int) {
			at := q.Center(pixel)
			at.X, at.Y = at.X+pick.If[float32](inputAt(s, at, ir.Smooth)[0] > 0.3, 0.25, -0.5), at.Y+0.125
			expectNear(t, q, pixel, ir.SlotGeneric, inputAt(s, at, ir.Smooth))
		})
}

func TestMesaWindowValues(t *testing.T) {
	state := fragmentState(abi.FragmentState{Flat: 1, SourceDepth: true, SourceW: true})
	resources := flipless(t, &state)
	drawTriangle(t, "flat", "out vec4 c; void main() { c = gl_FragCoord + (gl_FrontFacing ? a : -a); }",
		state, 1, resources, func(t *testing.T, s *gpu.Setup, q *gpu.Quad, pixel int) {
			at := s.FragCoord(q, pixel)
			expectNear(t, q, pixel, ir.SlotGeneric, [4]float32{at[0], at[1] + 1, at[2] + 7, at[3] + 4})
		})
}

func TestMesaDiscardAndDepth(t *testing.T) {
	state := fragmentState(abi.FragmentState{Kills: true, WritesDepth: true}, abi.PerspectivePixel)
	state.Surfaces = append(state.Surfaces, abi.Surface{Kind: abi.RenderTarget, Index: u32(ir.SlotGeneric + 1)})
	drawTriangle(t, "", `layout(location = 0) out vec4 c; layout(location = 1) out vec4 d;
		void main() { if (a.x > 0.2) discard; c = a; d = dFdxFine(a); gl_FragDepth = a.y; }`,
		state, 1, nil, func(t *testing.T, s *gpu.Setup, q *gpu.Quad, pixel int) {
			a := inputAt(s, q.Center(pixel), ir.Smooth)
			if expect(t, "discarded", q.Out[pixel].Discarded, a[0] > 0.2); a[0] > 0.2 {
				return
			}
			left, slope := inputAt(s, q.Center(pixel&^1), ir.Smooth), inputAt(s, q.Center(pixel|1), ir.Smooth)
			for c := range slope {
				slope[c] -= left[c]
			}
			expectNear(t, q, pixel, ir.SlotGeneric, a)
			expectNear(t, q, pixel, ir.SlotGeneric+1, slope)
			expectNear(t, q, pixel, ir.SlotDepth, [4]float32{a[1]})
		})
}

func TestMesaDualSource(t *testing.T) {
	drawTriangle(t, "", "layout(location = 0, index = 0) out vec4 c; layout(location = 0, index = 1) out vec4 d; void main() { c = a.wzyx; d = a; }",
		fragmentState(abi.FragmentState{}, abi.PerspectivePixel), 1, nil, func(t *testing.T, s *gpu.Setup, q *gpu.Quad, pixel int) {
			a := inputAt(s, q.Center(pixel), ir.Smooth)
			expectNear(t, q, pixel, ir.SlotGeneric, [4]float32{a[3], a[2], a[1], a[0]})
			expectNear(t, q, pixel, ir.SlotSecondColor, a)
		})
}

func TestMesaImplicitLod(t *testing.T) {
	state := fragmentState(abi.FragmentState{}, abi.LinearPixel)
	state.Surfaces, state.Samplers = append(state.Surfaces, resource(0)), []u32{0}
	texture := gradient(gpu.Shape{Dim: ir.Dim2D}, 64, 1, 6)
	drawTriangle(t, "noperspective", "uniform sampler2D t; out vec4 c; void main() { c = vec4(texture(t, a.xy).w, texture(t, a.xy, 2).w, a.zw); }",
		state, 1, []gpu.Resource{texture}, func(t *testing.T, s *gpu.Setup, q *gpu.Quad, pixel int) {
			a := inputAt(s, q.Center(pixel), ir.NoPerspective)
			expectNear(t, q, pixel, ir.SlotGeneric, [4]float32{2, 4, a[2], a[3]}) // About four texels fall in a pixel.
		})
}
