package xe_test

import (
	"slices"
	"testing"

	"github.com/shaderdb/shaderdb/compiler"
	"github.com/shaderdb/shaderdb/compiler/target"
	"github.com/shaderdb/shaderdb/compiler/target/xe"
	"github.com/shaderdb/shaderdb/corpus"
	"github.com/shaderdb/shaderdb/harness/verify"
)

// Each shader must run as its IR does, and its first kernel must take no more than so much of a metric.
func TestShadersAreRightAndLean(t *testing.T) {
	for _, c := range []struct {
		name, file, text, metric string
		most                     int64
	}{
		{"accesses to one divergent buffer share a loop", "a.comp", `#extension GL_EXT_nonuniform_qualifier : require
			layout(local_size_x = 16) in;
			layout(binding = 0) uniform Weights { vec4 w[6]; } weights[3];
			layout(binding = 1) buffer Out { vec4 sums[]; };
			void main() {
				uint i = gl_LocalInvocationIndex;
				vec4 sum = vec4(0);
				for (int k = 0; k < 6; k++) sum += weights[nonuniformEXT(i % 3)].w[k];
				sums[i] = sum;
			}`, "loops", 1},
		{"a matrix at a shared index is one block", "a.vert", `
			layout(push_constant) uniform Push { int cascade; };
			layout(binding = 0) uniform Views { float pad; mat4 views[4]; };
			layout(location = 0) in vec4 place;
			void main() { gl_Position = views[cascade] * place; }`, "sends", 3},
		{"one thread needs no fence for shared memory", "a.comp", `
			layout(local_size_x = 8) in;
			layout(binding = 0) buffer Out { uint words[]; };
			shared uint seen[8];
			void main() {
				uint i = gl_LocalInvocationIndex;
				seen[i] = i * i;
				barrier();
				words[i] = seen[7 - i];
			}`, "sends", 4},
		{"equal data is put in registers once", "a.comp", `
			layout(local_size_x = 1) in;
			layout(binding = 0) buffer Out { vec4 rows[8]; };
			void main() { for (int k = 0; k < 8; k++) rows[k] = vec4(1, 2, 3, 4); }`, "inst", 22},
		{"a pixel's place is never a float", "a.frag", `
			layout(binding = 0) uniform sampler2D picture;
			layout(location = 0) out vec4 color;
			void main() { color = texelFetch(picture, ivec2(gl_FragCoord.xy) & 3, 0) + gl_FragCoord.z; }`, "inst", 10},
	} {
		t.Run(c.name, func(t *testing.T) {
			s, err := corpus.Parse(c.file, "#version 450\n"+c.text)
			if err != nil {
				t.Fatal(err)
			}
			options := compiler.Options{Targets: []string{"xe"}, Vulkan: true, Validate: true}
			checker := verify.Checker{Target: "xe", Options: options}
			if v := checker.Check(t.Context(), s); v.Status != verify.Passed {
				t.Fatal(v.Line(c.file, "xe"))
			}
			p, _ := s.Program()
			result, err := compiler.Compile(t.Context(), p, options)
			if err != nil {
				t.Fatal(err)
			}
			metric := slices.IndexFunc(xe.Target.Metrics, func(m target.Metric) bool { return m.Name == c.metric })
			if got := result.Targets[0].Binaries[0].Stats[metric]; got > c.most {
				t.Errorf("%d %s, want at most %d", got, c.metric, c.most)
			}
		})
	}
}
