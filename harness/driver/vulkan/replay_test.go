package vulkan

import (
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/shaderdb/shaderdb/compiler"
	"github.com/shaderdb/shaderdb/compiler/front"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/corpus/foz"
)

func module(t *testing.T, stage ir.Stage, glsl string) front.Source {
	t.Helper()
	p := &compiler.Program{Sources: []compiler.Source{{Stage: stage, Text: "#version 450\n" + glsl}}}
	compiled, err := compiler.Compile(t.Context(), p, compiler.Options{Targets: []string{"spirv"}, Vulkan: true})
	if err != nil || compiled.Targets[0].Err != nil {
		t.Fatal(err, compiled)
	}
	return front.Source{Stage: stage, Language: front.SPIRV, Entry: "main", Text: string(compiled.Targets[0].Binaries[0].Code)}
}

const (
	vertexShader   = `void main() { gl_Position = vec4(gl_VertexIndex); }`
	fragmentShader = `layout(set = 1, binding = 2) uniform sampler2D image[3];
		layout(binding = 4) uniform U { vec2 at; };
		layout(location = 1) out vec4 colour;
		void main() { colour = texture(image[2], at); }`
)

func TestReflection(t *testing.T) {
	m, err := reflectOn(moduleWords([]byte(module(t, ir.Fragment, fragmentShader).Text)))
	want := [][]reflectedBinding{{{4, UniformBuffer, 1, 0}}, {{2, CombinedImageSampler, 3, 0}}}
	if err != nil || m.outputs != 2 || !reflect.DeepEqual(m.sets, want) {
		t.Errorf("got %+v, %v", m, err)
	}
}

func TestReplayOnLavapipe(t *testing.T) {
	manifests, _ := filepath.Glob("/usr/share/vulkan/icd.d/lvp_icd*.json")
	if len(manifests) == 0 {
		t.Skip("lavapipe is not installed")
	}
	t.Setenv("VK_DRIVER_FILES", manifests[0])
	d, err := OpenFor(foz.Application{Name: "test"})
	if err != nil {
		t.Skip(err)
	}
	defer d.Close()
	if !d.Software || d.features.sets[core].has[0] != 0 {
		t.Errorf("software is %v, and robust access was not asked for", d.Software)
	}
	vertex, fragment := module(t, ir.Vertex, vertexShader), module(t, ir.Fragment, fragmentShader)
	for _, source := range []front.Source{vertex, fragment, module(t, ir.Compute, "layout(local_size_x = 1) in; void main() {}")} {
		capture, err := Alone(source)
		if err == nil {
			_, err = d.Replay(capture)
		}
		if err != nil {
			t.Errorf("%v alone: %v", source.Stage, err)
		}
	}

	objects := map[foz.Hash]string{
		1: vertex.Text, 2: fragment.Text, 3: `{"magFilter":1,"maxLod":1e3}`,
		4: `{"bindings":[{"binding":4,"descriptorType":6,"descriptorCount":1,"stageFlags":16}]}`,
		5: `{"bindings":[{"binding":2,"descriptorType":1,"descriptorCount":3,"stageFlags":16,"immutableSamplers":["3","3","3"]}]}`,
		6: `{"setLayouts":["4","5"]}`,
		7: `{"attachments":[{"format":37,"samples":1,"finalLayout":1}],"subpasses":[{"colorAttachments":[{"attachment":4294967295},{"attachment":0,"layout":1}]}]}`,
	}
	for chain, want := range map[string]string{
		``:                                       "<nil>",
		`{"sType":123}`:                          "VkStructureType 123",
		`{"sType":1000290000,"libraries":["8"]}`: "refers to itself",
		`{"sType":1000320002,"flags":"x"}`:       "flags",
	} {
		objects[8] = `{"flags":256,"layout":"6","renderPass":"7","pNext":[` + chain + `],
			"stages":[{"stage":1,"module":"1","name":"main"},{"stage":16,"module":"2","name":"main"}],
			"vertexInputState":{},"inputAssemblyState":{"topology":3},"viewportState":{"viewportCount":1,"scissorCount":1},
			"rasterizationState":{"lineWidth":1},"multisampleState":{"rasterizationSamples":1},"dynamicState":{"dynamicState":[0,1]},
			"colorBlendState":{"attachments":[{},{"colorWriteMask":15}],"blendConstants":[0,0,0,0]}}`
		_, err := d.Replay(&foz.Capture{
			Pipeline: foz.Reference{Kind: foz.GraphicsPipeline, Hash: 8},
			Object:   func(r foz.Reference) (foz.Kind, []byte, error) { return r.Kind, []byte(objects[r.Hash]), nil },
		})
		_, unsupported := errors.AsType[*ir.UnsupportedError](err)
		if !strings.Contains(fmt.Sprint(err), want) || unsupported != strings.Contains(want, "123") {
			t.Errorf("with %s: got %v, want %s", chain, err, want)
		}
	}
}
