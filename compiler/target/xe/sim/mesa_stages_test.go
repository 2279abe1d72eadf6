package sim

import (
	"testing"

	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/internal/pick"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target/xe/abi"
)

func vec(x, y, z, w int) gpu.Vec4 {
	return gpu.Floats([4]float32{float32(x), float32(y), float32(z), float32(w)})
}

// numbered returns vertices whose position and first varying tell them apart.
func numbered(group, n int) (vertices []*gpu.Slots) {
	for v := range n {
		vertices = append(vertices, &gpu.Slots{ir.SlotPosition: vec(group, v, 0, 1), ir.SlotGeneric: vec(1, 2, group, v)})
	}
	return vertices
}

const (
	passVertex   = "in vec4 p, q; out vec4 a; void main() { gl_Position = p; a = q; }"
	showVarying  = "in vec4 c; out vec4 color; void main() { color = c; }"
	passControl  = "layout(vertices = 3) out; in vec4 a[]; out vec4 b[]; patch out vec4 k; void main() { b[gl_InvocationID] = a[gl_InvocationID]; k = a[1]; gl_TessLevelOuter[1] = a[0].x; gl_TessLevelInner[0] = a[0].y; }"
	usePatch     = "in vec4 b[]; patch in vec4 k; out vec4 c; void main() { c = b[int(gl_TessCoord.x * 2)] + b[2] * k;"
	geometryHead = "in vec4 a[]; out vec4 c;"
)

func TestMesaVertexValues(t *testing.T) {
	out := generics(true, 0)
	out.AddDistances(2, 1)
	out.Add(ir.SlotGeneric)
	withMesa(t, mesaProgram{
		ir.Vertex: `in vec4 p; uniform vec4 u[3]; out vec4 c; out float gl_ClipDistance[2], gl_CullDistance[1];
			void main() {
				gl_Position = p + u[2]; gl_PointSize = p.y; gl_ClipDistance[0] = 1; gl_ClipDistance[1] = 2; gl_CullDistance[0] = 3;
				c = vec4(gl_VertexID, gl_InstanceID, gl_BaseInstance, gl_DrawID);
			}`,
		ir.Fragment: showVarying,
	}, "", abi.State{
		Stage: ir.Vertex, Out: out, Push: []abi.PushRange{{Buffer: resource(0), Start: 1, Regs: 1}},
		Elements: []abi.Element{abi.Element(ir.SlotGeneric), abi.VertexValues, abi.DrawValues},
	}, func(t *testing.T, e gpu.Executor) {
		env := newEnv(bufferOf(t, []gpu.Vec4{2: vec(10, 20, 30, 40)}))
		env.FirstVertex, env.BaseInstance, env.DrawID = 100, 7, 3
		vertices := []gpu.Vertex{{}, {ID: 104, Instance: 2, In: gpu.Slots{ir.SlotGeneric: vec(1, 2, 3, 4)}}}
		must(t, e.ShadeVertices(env, vertices))
		expect(t, "outputs", vertices[1].Out, gpu.Slots{
			ir.SlotPosition: vec(11, 22, 33, 44), ir.SlotPointSize: vec(2, 0, 0, 0), ir.SlotGeneric: vec(104, 2, 7, 3),
			ir.SlotClipDistance: vec(1, 2, 0, 0), ir.SlotCullDistance: vec(3, 0, 0, 0),
		})
	})
}

func patchLayout() (l abi.Layout) {
	l.Add(ir.SlotPatch)
	return l
}

// withoutPosition returns Mesa's layout for a vertex whose position is not read.
func withoutPosition() (l abi.Layout) {
	l.Add(ir.SlotPointSize)
	l.Add(ir.SlotGeneric)
	return l
}

func TestMesaTessControl(t *testing.T) {
	for domain, name := range map[ir.Primitive]string{ir.Triangles: "triangles", ir.Quads: "quads", ir.Isolines: "isolines"} {
		withMesa(t, mesaProgram{
			ir.Vertex: passVertex,
			ir.TessControl: `layout(vertices = 3) out; in vec4 a[]; out vec4 b[]; patch out vec4 k;
				void main() {
					b[gl_InvocationID] = a[2 - gl_InvocationID] + vec4(gl_PrimitiveID, 0, 0, 0);
					barrier();
					k = b[0] + b[2];
					gl_TessLevelOuter = float[](1, 2, 3, 4); gl_TessLevelInner = float[](5, 6);
				}`,
			ir.TessEval: "layout(" + name + ") in;" + usePatch + "}", ir.Fragment: showVarying,
		}, "", abi.State{
			Stage: ir.TessControl, Execution: ir.Execution{InputPrimitive: domain, OutputVertices: 3}, PatchVertices: 3, PrimitiveID: true,
			In: withoutPosition(), Out: generics(false, 1), Patch: patchLayout(),
			Params: []abi.Value{{System: ir.SysPatchVertices}}, Push: []abi.PushRange{{Buffer: abi.Surface{Kind: abi.ParamBuffer}, Regs: 1}},
		}, func(t *testing.T, e gpu.Executor) {
			patches := make([]gpu.Patch, 11)
			for i := range patches {
				patches[i] = gpu.Patch{ID: u32(50 + i), In: numbered(i, 3), Out: make([]gpu.Slots, 3)}
			}
			must(t, e.ShadePatches(newEnv(), patches))
			levels := map[ir.Primitive][2]gpu.Vec4{
				ir.Triangles: {vec(1, 2, 3, 0), vec(5, 0, 0, 0)}, ir.Quads: {vec(1, 2, 3, 4), vec(5, 6, 0, 0)}, ir.Isolines: {vec(1, 2, 0, 0)},
			}[domain]
			for i := range patches {
				for v := range 3 {
					expect(t, "vertex", patches[i].Out[v][ir.SlotGeneric], vec(51+i, 2, i, 2-v))
				}
				expect(t, "patch", patches[i].PerPatch, gpu.Slots{ir.SlotTessOuter: levels[0], ir.SlotTessInner: levels[1], ir.SlotPatch: vec(102+2*i, 4, 2*i, 2)})
			}
		})
	}
}

func TestMesaTessEval(t *testing.T) {
	withMesa(t, mesaProgram{
		ir.Vertex: passVertex, ir.TessControl: passControl, ir.Fragment: showVarying,
		ir.TessEval: "layout(triangles) in;" + usePatch + "gl_Position = vec4(gl_TessCoord.yz * 4, gl_TessLevelOuter[1] + gl_TessLevelInner[0], gl_PrimitiveID); }",
	}, "", abi.State{
		Stage: ir.TessEval, Execution: ir.Execution{InputPrimitive: ir.Triangles}, ReadLength: 3,
		In: generics(false, 1), Patch: patchLayout(), Out: generics(true, 1),
	}, func(t *testing.T, e gpu.Executor) {
		patch := gpu.Patch{ID: 9, PerPatch: gpu.Slots{ir.SlotPatch: vec(2, 3, 4, 5), ir.SlotTessOuter: vec(1, 2, 3, 0), ir.SlotTessInner: vec(10, 0, 0, 0)}}
		for _, v := range numbered(6, 3) {
			patch.Out = append(patch.Out, *v)
		}
		points := []gpu.DomainPoint{{Coord: [3]float32{0, 0.25, 0.75}}, {Coord: [3]float32{0.5, 0.5, 0}}}
		must(t, e.ShadeDomain(newEnv(), &patch, points))
		expect(t, "first", points[0].Out, gpu.Slots{ir.SlotPosition: vec(1, 3, 12, 9), ir.SlotGeneric: vec(3, 8, 30, 10)})
		expect(t, "second", points[1].Out, gpu.Slots{ir.SlotPosition: vec(2, 0, 12, 9), ir.SlotGeneric: vec(3, 8, 30, 11)})
	})
}

func TestMesaGeometryStrips(t *testing.T) {
	withMesa(t, mesaProgram{
		ir.Vertex: passVertex, ir.Fragment: showVarying,
		ir.Geometry: geometryHead + `layout(triangles) in; layout(line_strip, max_vertices = 140) out;
			void main() {
				for (int i = 0; i < 132 + gl_PrimitiveIDIn % 8; i++) {
					gl_Position = gl_in[1].gl_Position; c = a[i % 3] + i; EmitVertex();
					if (i % 12 == gl_PrimitiveIDIn) EndPrimitive();
				}
			}`,
	}, "", abi.State{
		Stage: ir.Geometry, Execution: ir.Execution{InputPrimitive: ir.Triangles, OutputVertices: 140, Invocations: 1},
		PrimitiveID: true, ReadLength: 1, In: generics(true, 1), Out: generics(true, 1), Geometry: abi.GeometryState{ControlBits: 1},
	}, func(t *testing.T, e gpu.Executor) {
		primitives := make([]gpu.Primitive, 11)
		for i := range primitives {
			primitives[i] = gpu.Primitive{ID: u32(i), In: numbered(i, 3)}
		}
		must(t, e.ShadePrimitives(newEnv(), primitives))
		for p := range primitives {
			expect(t, "count", len(primitives[p].Emitted), 132+p%8)
			for i, v := range primitives[p].Emitted {
				out := gpu.Slots{ir.SlotPosition: vec(p, 1, 0, 1), ir.SlotGeneric: vec(1+i, 2+i, p+i, i%3+i)}
				expect(t, i, v, gpu.EmittedVertex{EndsStrip: i%12 == p, Out: out})
			}
		}
	})
}

func TestMesaGeometryInvocations(t *testing.T) {
	withMesa(t, mesaProgram{
		ir.Vertex: passVertex, ir.Fragment: showVarying,
		ir.Geometry: geometryHead + `layout(lines, invocations = 3) in; layout(points, max_vertices = 2) out;
			layout(stream = 2, xfb_buffer = 0, xfb_offset = 0) out vec4 d;
			void main() { c = a[1] * gl_InvocationID; EmitStreamVertex(0); d = a[0]; EmitStreamVertex(2); }`,
	}, "", abi.State{
		Stage: ir.Geometry, Execution: ir.Execution{InputPrimitive: ir.Lines, OutputVertices: 2, Invocations: 3},
		In: withoutPosition(), Out: generics(true, 2), Geometry: abi.GeometryState{StaticCount: true, Vertices: 2, ControlBits: 2},
	}, func(t *testing.T, e gpu.Executor) {
		var primitives []gpu.Primitive
		for p := range 2 {
			in := numbered(p, 2)
			primitives = append(primitives, gpu.Primitive{In: in}, gpu.Primitive{In: in, Invocation: 1}, gpu.Primitive{In: in, Invocation: 2})
		}
		must(t, e.ShadePrimitives(newEnv(), primitives))
		for i, p := range primitives {
			n := i % 3
			expect(t, "first", p.Emitted[0].Out[ir.SlotGeneric], vec(n, 2*n, i/3*n, n))
			expect(t, "streams", [2]uint8{p.Emitted[0].Stream, p.Emitted[1].Stream}, [2]uint8{0, 2})
		}
	})
}

// runGroup runs a compute shader whose resource 0 is the buffer "uvec4 v[]", and checks each invocation's element.
func runGroup(t *testing.T, source string, state abi.State, size [3]u32, others func() []gpu.Resource, want func(i u32) gpu.Vec4) {
	t.Helper()
	state.Stage, state.SubgroupID = ir.Compute, true
	withMesa(t, mesaProgram{ir.Compute: source}, "", state, func(t *testing.T, e gpu.Executor) {
		n := size[0] * size[1] * size[2]
		env := newEnv(bufferOf(t, make([]gpu.Vec4, n)))
		if others != nil {
			env.Resources = append(env.Resources, others()...)
		}
		must(t, e.RunWorkgroup(env, &gpu.Workgroup{ID: [3]u32{4, 5, 6}, Size: size}))
		for i := range n {
			expect(t, i, vec4At(env.Resources[0].Buffer, int(i)), want(i))
		}
	})
}

const computeHead = "layout(std430) buffer B { uvec4 v[]; };\n#define i gl_LocalInvocationIndex\n"

func TestMesaSharedMemory(t *testing.T) {
	runGroup(t, computeHead+`layout(local_size_x = 10, local_size_y = 7) in; shared uint s[70], total, most;
		void main() {
			s[i] = gl_LocalInvocationID.x * 100 + gl_LocalInvocationID.y; total = 0; most = 0;
			barrier();
			atomicAdd(total, i); atomicMax(most, s[69 - i]); atomicCompSwap(s[i], 300, 1);
			barrier();
			v[i] = uvec4(s[(i + 33) % 70], total + most, dot(gl_WorkGroupID, vec3(100, 10, 1)), v.length());
		}`, abi.State{Surfaces: []abi.Surface{resource(0)}, SharedBytes: 1024}, [3]u32{10, 7, 1}, nil, func(i u32) gpu.Vec4 {
		other := (i + 33) % 70
		return gpu.Vec4{pick.If(other == 3, 1, other%10*100+other/10), 69*35 + 906, 456, 70}
	})
}

func TestMesaSubgroups(t *testing.T) {
	runGroup(t, `#extension GL_ARB_shader_ballot : require
		#extension GL_ARB_gpu_shader_int64 : require
		`+computeHead+`layout(local_size_x = 7) in;
		void main() {
			if (i > 1) v[i] = uvec4(anyInvocation(i == 1), ballotARB(i != 4), readFirstInvocationARB(i * 5) + uint(allInvocations(i > 1)), readInvocationARB(i * i, gl_WorkGroupID.y));
		}`, abi.State{Surfaces: []abi.Surface{resource(0)}}, [3]u32{7, 1, 1}, nil, func(i u32) gpu.Vec4 {
		return pick.If(i > 1, gpu.Vec4{0, 0b1101100, 11, 25}, gpu.Vec4{})
	})
}

// gradient returns a texture whose texels hold their own coordinates and level.
func gradient(shape gpu.Shape, size, depth, levels int) gpu.Resource {
	texture := gpu.NewTexture(shape, gpu.RGBA32F, size, size, depth, levels)
	for level := range texture.Mips {
		texture.Fill(level, func(x, y, z int) gpu.Vec4 { return vec(x, y, z, level) })
	}
	return gpu.Resource{Texture: texture, Sampler: &gpu.Sampler{Mip: gpu.MipNearest, Compare: gpu.Less}}
}

func TestMesaImages(t *testing.T) {
	image := func(i u32) abi.Surface { return abi.Surface{Kind: abi.Image, Index: i} }
	runGroup(t, computeHead+`layout(local_size_x = 20) in; layout(rgba32f) coherent uniform image2DArray a; layout(r32ui) uniform uimage2D b;
		void main() {
			ivec3 at = ivec3(i % 8, i / 8, 2);
			imageStore(a, at.yxz - ivec3(0, 0, 1), imageLoad(a, at) + 1);
			imageAtomicAdd(b, at.xy, i);
			v[i] = uvec4(imageLoad(a, at.yxz - ivec3(0, 0, 1)).xz, imageAtomicCompSwap(b, at.xy, 3, 9) + imageLoad(b, at.xy).x, imageSize(a).z);
		}`, abi.State{Surfaces: []abi.Surface{image(1), image(2), resource(0)}}, [3]u32{20, 1, 1}, func() []gpu.Resource {
		return []gpu.Resource{
			gradient(gpu.Shape{Dim: ir.Dim2D, Arrayed: true}, 8, 3, 1),
			{Texture: gpu.NewTexture(gpu.Shape{Dim: ir.Dim2D}, ir.FormatOf(1, 32, ir.EncodingUint), 8, 8, 1, 1)},
		}
	}, func(i u32) gpu.Vec4 { return gpu.Vec4{i%8 + 1, 3, i + pick.If(i == 3, 9, i), 3} })
}

func TestMesaUniformBuffer(t *testing.T) {
	runGroup(t, computeHead+"layout(local_size_x = 9) in; uniform U { uvec4 u[40]; }; void main() { v[i] = u[i * 4] + u[33] + u[gl_WorkGroupID.y]; }",
		abi.State{Surfaces: []abi.Surface{resource(1), resource(0)}}, [3]u32{9, 1, 1}, func() []gpu.Resource {
			u := make([]gpu.Vec4, 40)
			for i := range u32(40) {
				u[i] = gpu.Vec4{i, 1, 2, 3 * i}
			}
			return []gpu.Resource{bufferOf(t, u)}
		}, func(i u32) gpu.Vec4 { return gpu.Vec4{4*i + 38, 3, 6, 3 * (4*i + 38)} })
}

func TestMesaTextures(t *testing.T) {
	flat, array, cubes := gpu.Shape{Dim: ir.Dim2D}, gpu.Shape{Dim: ir.Dim2D, Arrayed: true}, gpu.Shape{Dim: ir.DimCube, Arrayed: true}
	for _, c := range []struct {
		sampler, lookup string
		shape           gpu.Shape
		want            func(i u32) gpu.Vec4
	}{
		{"2DArray", "textureLod(t, vec3(p, 2), 1)", array, func(i u32) gpu.Vec4 { return gpu.Vec4{i / 2, 1, 2, 1} }},
		{"2D", "textureLodOffset(t, p, 0, ivec2(3, -2))", flat, func(i u32) gpu.Vec4 { return gpu.Vec4{i + 3, 1, 0, 0} }},
		{"2DArray", "textureGrad(t, vec3(p, 1), vec2(0.25, 0), vec2(0, 0.1))", array, func(i u32) gpu.Vec4 { return gpu.Vec4{i / 4, 0, 1, 2} }},
		{"3D", "texelFetch(t, ivec3(i / 2, 3, 4), 1)", gpu.Shape{Dim: ir.Dim3D}, func(i u32) gpu.Vec4 { return gpu.Vec4{i / 2, 3, 4, 1} }},
		{"2DArray", "texelFetch(t, ivec3(i, 3, 4), 0).wzyx", array, func(i u32) gpu.Vec4 { return gpu.Vec4{0, 4, 3, i} }},
		{"2D", "textureGather(t, p + 0.01, 1)", flat, func(u32) gpu.Vec4 { return gpu.Vec4{4, 4, 3, 3} }},
		{"2D", "textureGatherOffset(t, p + 0.01, ivec2(-i, 1))", flat, func(u32) gpu.Vec4 { return gpu.Vec4{0, 1, 1, 0} }},
		{"2DShadow", "vec4(textureLod(t, vec3(p, 0.5), 0))", flat, func(i u32) gpu.Vec4 { return pick.If(i > 0, gpu.Vec4{1, 1, 1, 1}, gpu.Vec4{}) }},
		{"CubeArray", "textureLod(t, vec4(0.01, -3, 0.01, i % 2), 0)", cubes, func(i u32) gpu.Vec4 { return gpu.Vec4{8, 7, 3 + i%2*6, 0} }},
		{"CubeArray", "vec4(textureSize(t, int(i % 3)), textureQueryLevels(t))", cubes, func(i u32) gpu.Vec4 { return gpu.Vec4{16 >> (i % 3), 16 >> (i % 3), 2, 3} }},
		{"2DMS", "texelFetch(t, ivec2(i, 5), 2) + textureSamples(t)", gpu.Shape{Dim: ir.Dim2D, Samples: 4}, func(i u32) gpu.Vec4 { return gpu.Vec4{i + 4, 9, 4, 4} }},
	} {
		t.Run(c.lookup, func(t *testing.T) {
			source := "layout(local_size_x = 12) in; uniform sampler" + c.sampler + " t; void main() { vec2 p = (vec2(i, 3) + 0.5) / 16; v[i] = uvec4(" + c.lookup + "); }"
			runGroup(t, computeHead+source, abi.State{Surfaces: []abi.Surface{resource(1), resource(0)}, Samplers: []u32{1}}, [3]u32{12, 1, 1},
				func() []gpu.Resource { return []gpu.Resource{gradient(c.shape, 16, 12, 3)} }, c.want)
		})
	}
}
