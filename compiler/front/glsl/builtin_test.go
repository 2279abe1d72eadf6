package glsl_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/shaderdb/shaderdb/compiler/front"
	"github.com/shaderdb/shaderdb/compiler/front/glsl"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/builtin"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/lang"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/types"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// A richDialect has every extension of its version enabled.
type richDialect struct {
	lang.Dialect
	header string
}

func richDialects() (list []*richDialect) {
	layouts := [ir.NumStages]string{
		ir.TessControl: "layout(vertices = 3) out;", ir.TessEval: "layout(quads) in;",
		ir.Geometry: "layout(points) in; layout(points, max_vertices = 1) out;", ir.Compute: "layout(local_size_x = 4) in;",
	}
	add := func(stage ir.Stage, v lang.Version, directive string) {
		d := &richDialect{lang.Dialect{Stage: stage, Options: lang.Options{Vulkan: directive == "460"}}, "#version " + directive + "\n#extension all : warn\n" + layouts[stage] + "\n"}
		d.SetVersion(v)
		for i := range lang.Extensions {
			if lang.Extensions[i].AvailableIn(&d.Dialect) {
				d.Enable(&lang.Extensions[i])
			}
		}
		list = append(list, d)
	}
	for stage := range ir.NumStages {
		add(stage, lang.Version{Number: 460, Compatibility: true}, "460 compatibility")
	}
	add(ir.Vertex, lang.Version{Number: 460}, "460")
	add(ir.Fragment, lang.Version{Number: 460}, "460")
	add(ir.Fragment, lang.Version{Number: 100, ES: true}, "100")
	add(ir.Fragment, lang.Version{Number: 320, ES: true}, "320 es")
	add(ir.Vertex, lang.Version{Number: 320, ES: true}, "320 es")
	add(ir.TessControl, lang.Version{Number: 320, ES: true}, "320 es")
	return list
}

func (d *richDialect) compile(f *glsl.Frontend, text string) error {
	if d.ES {
		text = "precision highp float;" + text
	}
	if f.Vulkan = d.Vulkan; d.Vulkan {
		text = strings.NewReplacer("in float", "layout(location = 0) in float", "in vec", "layout(location = 0) in vec", "uniform highp", "layout(binding = 0) uniform highp", "uniform ", "", "buffer B", "layout(binding = 0) buffer B").Replace(text)
	}
	if strings.Contains(text, "subpassInput") {
		text = "layout(input_attachment_index = 0) " + text
	}
	var out ir.Program
	p := &front.Program{Sources: []front.Source{{Stage: d.Stage, Text: d.header + text}}, Separable: true}
	if err := f.Compile(p, &out); err != nil {
		return err
	}
	return out.Validate()
}

// callOf writes a shader that calls an overload on values that are unknown, unless they must be constant.
func callOf(name string, o *builtin.Overload) string {
	var globals strings.Builder
	var args []string
	for i, t := range o.Params {
		format, arg := "uniform %s a%d;", fmt.Sprint("a", i)
		switch {
		case (o.Constants|o.Selectors)>>i&1 != 0 || i >= len(o.Params)-int(o.Orders):
			one := t.Base().Name + "(1)"
			if format, arg = "%s a%d;", one; t.Kind == types.Array {
				arg = t.String() + "(" + strings.Join(slices.Repeat([]string{one}, t.Len), ", ") + ")"
			}
		case o.Outs>>i&1 != 0:
			format = "%s a%d;"
		case i == 0 && (o.Class == builtin.Atomic || o.Class == builtin.AtomicRead):
			format = "buffer B { %s a%d; };"
		case i == 0 && o.Class == builtin.Interpolant:
			format = "in %s a%d;"
		case t.Kind == types.AtomicUint:
			format = "layout(binding = 0) " + format
		case t.Contains(types.Opaque):
			format = "uniform highp %s a%d;"
		}
		fmt.Fprintf(&globals, format, t, i)
		args = append(args, arg)
	}
	call := name + "(" + strings.Join(args, ", ") + ")"
	if o.Result.Kind != types.Void {
		fmt.Fprintf(&globals, "%s result;", o.Result)
		call = "result = " + call
	}
	return globals.String() + "void main() { " + call + "; }"
}

func TestEveryBuiltinFunctionLowers(t *testing.T) {
	var f glsl.Frontend
	dialects, typeNeeds, count := richDialects(), map[*types.Type]lang.Need{}, 0
	for _, named := range types.Keywords() {
		typeNeeds[named.Type] = named.Need
	}
	for _, function := range builtin.Functions() {
		for _, o := range function.Overloads(true) {
			i := slices.IndexFunc(dialects, func(d *richDialect) bool {
				return d.Meets(o.Need) && (len(o.Params) == 0 || d.Meets(typeNeeds[o.Params[0]]))
			})
			if i < 0 {
				continue
			}
			count++
			if err := dialects[i].compile(&f, callOf(function.Name, &o)); err != nil {
				t.Errorf("%s: %v", callOf(function.Name, &o), err)
			}
		}
	}
	if count < 4500 {
		t.Errorf("only %d overloads are in any dialect", count)
	}
}

func TestEveryBuiltinVariableLowers(t *testing.T) {
	var f glsl.Frontend
	dialects := richDialects()
	for id := 1; id < len(builtin.Variables); id++ {
		v := &builtin.Variables[id]
		i := slices.IndexFunc(dialects, func(d *richDialect) bool { return v.AvailableIn(&d.Dialect) })
		if i < 0 {
			t.Errorf("no dialect has %s", v.Name)
			continue
		}
		use := v.Name
		if v.Type == nil {
			use += "[0].gl_Position"
		} else if v.Type.Kind == types.Array {
			use += "[0]"
		}
		if err := dialects[i].compile(&f, "bool same; void main() { same = "+use+" == "+use+"; }"); err != nil {
			t.Errorf("%s: %v", v.Name, err)
		}
	}
}

func TestExtensionsAreSorted(t *testing.T) {
	for i := range lang.Extensions {
		if name := lang.Extensions[i].Name; lang.FindExtension(name) != i {
			t.Errorf("%s is out of order", name)
		}
	}
}
