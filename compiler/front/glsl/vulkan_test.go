package glsl_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/shaderdb/shaderdb/compiler/front"
	"github.com/shaderdb/shaderdb/compiler/front/glsl"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

func compileForVulkan(open bool, sources ...front.Source) (*ir.Program, error) {
	out := new(ir.Program)
	for i := range sources {
		sources[i].Text = "#version 450\n" + sources[i].Text
	}
	if err := (&glsl.Frontend{Vulkan: true, Open: open}).Compile(&front.Program{Sources: sources, UnsizedLength: 2}, out); err != nil {
		return nil, err
	}
	return out, out.Validate()
}

func TestVulkanDescriptors(t *testing.T) {
	p, err := compileForVulkan(false, vs(`
		layout(push_constant) uniform Push { float weights[2]; };
		layout(binding = 0) uniform Block { vec4 corner; };
		void main() { gl_Position = corner * weights[gl_VertexIndex + gl_InstanceIndex] * VULKAN; }`), fs(`
		#extension GL_EXT_nonuniform_qualifier : require
		layout(set = 1, binding = 300) uniform texture2D pictures[];
		layout(set = 2, binding = 1) uniform sampler smoothly;
		layout(input_attachment_index = 3, binding = 2) uniform subpassInput below;
		layout(binding = 5) uniform Block { int which; };
		layout(push_constant) uniform Push { layout(offset = 16) vec2 place; };
		layout(location = 0) out vec4 color;
		void main() { color = texture(sampler2D(pictures[nonuniformEXT(which)], smoothly), place) + subpassLoad(below); }`))
	if err != nil {
		t.Fatal(err)
	}
	flat := ir.ImageType{Dim: ir.Dim2D}
	want := []ir.Resource{
		{Name: "pictures[0]", Set: 1, Binding: 300, Image: flat, Unsized: true, Separate: true},
		{Name: "pictures[1]", Set: 1, Binding: 300, Image: flat, Unsized: true, Separate: true, Element: 1},
		{Kind: ir.Sampler, Name: "smoothly", Set: 2, Binding: 1},
		{Name: "below", Binding: 2, Image: ir.ImageType{Dim: ir.Dim2D, Arrayed: true}, Separate: true, Subpass: true, Attachment: 3},
		{Kind: ir.DefaultBlock, Name: "Push", Size: 24},
		{Kind: ir.UniformBuffer, Name: "Block", Size: 16},
		{Kind: ir.UniformBuffer, Name: "Block", Binding: 5, Size: 4},
	}
	if !p.Vulkan || !reflect.DeepEqual(p.Resources, want) || !strings.Contains(p.String(), "non_uniform") {
		t.Errorf("the program is\n%v", p)
	}
}

func TestSpecializationConstants(t *testing.T) {
	source := front.Source{Stage: ir.Compute, Specializations: []front.Specialization{{ID: 1, Bits: 32}, {ID: 4, Bits: 7}}, Text: `
		layout(local_size_x_id = 0, local_size_y_id = 1) in;
		layout(local_size_x = 2) in;
		layout(constant_id = 2) const int length = 3;
		layout(constant_id = 3) const int step = 5;
		layout(constant_id = 4) const int given = 6;
		const int twice = 2 * length, leap = step + 1;
		shared int cells[twice];
		void main() { cells[gl_WorkGroupSize.x] = leap * given; }`}
	for _, open := range []bool{false, true} {
		p, err := compileForVulkan(open, source)
		if err != nil {
			t.Fatal(err)
		}
		var want []ir.SpecConstant
		if open {
			want = []ir.SpecConstant{{ID: 0, Axes: 1}, {ID: 2, Name: "length", Signed: true}, {ID: 3, Name: "step", Signed: true}}
		}
		s := p.Shader(ir.Compute)
		if !reflect.DeepEqual(s.SpecConstants, want) || s.WorkgroupSize != [3]uint16{2, 32, 1} || strings.Contains(p.String(), ", 42") == open {
			t.Errorf("the constants are %+v in\n%v", s.SpecConstants, p)
		}
	}
}

func TestWhatFreezesAConstant(t *testing.T) {
	for text, frozen := range map[string]bool{
		"int a[n], b[n + 0]; b[0] = 1; a[0] = 1; int c[n] = a;": false,
		"const int a[2] = {1, n}; x = a[x];":                    false,
		"const ivec2 a = ivec2(1, 2); x = a[n - 1];":            false,
		"int a[n]; if (n > 4) a[4] = 1;":                        false,
		"int a[n] = int[](1, 2);":                               true,
		"int a[n], b[2]; a = b;":                                true,
		"int a[n], b[n]; x = int(a == b);":                      true,
		"int a[int(sqrt(n))];":                                  true,
		"const int a[2] = {1, n}; int b[a[1]];":                 true,
		"switch (x) { case n: x++; }":                           true,
	} {
		p, err := compileForVulkan(true, vs("layout(constant_id = 0) const int n = 2; int x; void main() {"+text+"}"))
		if err != nil {
			t.Fatal(text, err)
		}
		if got := p.Shader(ir.Vertex).SpecConstant(0).Frozen; got != frozen {
			t.Errorf("%s: frozen is %v", text, got)
		}
	}
}

func TestVulkanRefusals(t *testing.T) {
	const small = "#extension GL_EXT_shader_explicit_arithmetic_types : require\n"
	const references = "#extension GL_EXT_buffer_reference : require\nlayout(buffer_reference) buffer R;"
	const pair = "layout(binding = 0) uniform texture2D t; layout(binding = 1) uniform sampler s;"
	for text, want := range map[string]string{
		"uniform float loose;":                           "must be in a block",
		"float16_t h;":                                   "needs GL_AMD_gpu_shader_half_float",
		small + "void f() { uint8_t x = 1; }":            "has type int where uint8_t is needed",
		small + "void f() { int16_t x = 70000s; }":       "not a number that int16_t can hold",
		small + "layout(location = 0) flat in int8_t x;": "cannot have type int8_t",
		references + "void f(R r) { r.x; }":              "not defined yet",
		references + "layout(buffer_reference) readonly buffer R { int x; }; void f(R r) { r.x = 1; }":     "read-only",
		references + "layout(buffer_reference) buffer R { int x[]; }; int f(R r) { return r.x.length(); }": "no length",
		references + "layout(buffer_reference) buffer R { int x; }; R f(R r) { return r + 1; }":            "GL_EXT_buffer_reference2",
		references + "R f() { return R(1); }":                                                     "converts only",
		"layout(constant_id = 0) const int n = 2; void f() { int a[2]; a[2] = n; }":               "index 2 is outside",
		"uniform sampler2D s;":                                                                    "needs a binding",
		"buffer B { int x; };":                                                                    "needs a binding",
		"in vec4 color;":                                                                          "needs a location",
		"layout(binding = 0) uniform atomic_uint n;":                                              "not part of Vulkan's GLSL",
		"layout(binding = 0) uniform subpassInput i;":                                             "input_attachment_index",
		"layout(packed, binding = 0) uniform B {int x;};":                                         "no shared or packed",
		"layout(constant_id = 0) const vec2 v = vec2(0);":                                         "scalar",
		"layout(constant_id = 0) const int a = 1, b = 2;":                                         "already taken",
		"layout(push_constant) uniform A { int x; }; layout(push_constant) uniform B { int y; };": "only one",
		"void f() { gl_FragColor = vec4(0); }":                                                    "not declared",
		pair + "void f() { texture(t, vec2(0)); }":                                                "no overload",
		pair + "void f() { texture(sampler3D(t, s), vec3(0)); }":                                  "of its shape",
		pair + "void g(sampler2D c) {} void f() { g(sampler2D(t, s)); }":                          "only to a built-in",
		"#extension GL_EXT_control_flow_attributes : enable\n[[unroll":                            "has no end",
	} {
		if _, err := compileForVulkan(false, fs(text+"\nvoid main() {}")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
	_, err := compile(false, fs("#version 450\nlayout(set = 0, binding = 0) uniform sampler2D s; void main() {}"))
	if err == nil || !strings.Contains(err.Error(), "Vulkan's dialect") {
		t.Errorf("a set in OpenGL: %v", err)
	}
}
