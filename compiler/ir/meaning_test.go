package ir_test

import (
	"strings"
	"testing"

	"github.com/shaderdb/shaderdb/compiler/ir"
)

func TestWhatMeansNothingIsRefused(t *testing.T) {
	const texture = "resource 0: texture [dim=2d]\nshader fragment\n"
	const buffer = "resource 0: storage_buffer\nshader compute\n"
	for _, c := range []struct{ head, code, want string }{
		{"shader fragment", "discard_if true", ""},
		{`shader vertex [subroutines="a,b"]`, "", ""},
		{"shader vertex", "discard_if true", "vertex shader, main: discard_if before %0 means nothing in a vertex shader"},
		{"shader fragment", "emit_vertex", "means nothing in a fragment shader"},
		{"shader vertex", "barrier[wait]", "no workgroup or patch"},
		{"shader compute", "%a = system_value[frag_coord]", "is not told to this stage"},
		{"shader compute", "%a = spec_constant[0] 1", "portable targets alone"},
		{"shader compute", "%a = reduce[op=fadd] 1", "cannot combine"},
		{"shader compute", "call[main]", "main calls itself"},
		{"shader geometry", "", "needs an input_primitive"},
		{"shader vertex\nvar @a: output f32 [slot=depth]", "", "@a is in a slot that this stage lacks"},
		{"shader vertex\nvar @a: output f32", "", "another type than its slot"},
		{"shader fragment\nvar @a: output array(9 of f32) [slot=generic0]", "", "does not fit its slots"},
		{"shader fragment\nvar @a: input f32 [slot=generic0]\nvar @b: input f32 [slot=generic0, component=1, interp=flat]", "", "@b shares a slot"},
		{"shader vertex\nvar @a: shared f32", "", "needs a compute shader"},
		{"shader vertex\nvar @a: uniform f32", "", "is in no uniform buffer"},
		{"shader vertex\nvar @a: constant f32", "", "less data than its type"},
		{"shader vertex\nvar @a: private array(65536 of array(65536 of f32))", "", "@a"},
		{texture, "%p = vec 0.0, 0.0\n%a: f32x4 = tex[dim=2d] 0, 0, %p", ""},
		{texture, "%a: f32x4 = tex[dim=2d] 0, 0, 0.0", "has one that does not suit it"},
		{texture, "%p = vec 0.0, 0.0\n%a: f32x4 = tex[dim=2d] 1, 0, %p", "names a resource that is not there"},
		{buffer, "store_mem[mode=storage] 0, 2, 1", "is not aligned"},
		{buffer, "%a = atomic_mem[mode=storage, atomic=compare_swap] 0, 0, 1", "must have a comparand"},
	} {
		p, err := ir.Parse(c.head + "\nfunc main() {\n" + c.code + "\n}")
		if err == nil {
			p, err = ir.Parse(p.String())
		}
		if err != nil {
			t.Fatal(c.head, c.code, err)
		}
		if err := p.CheckMeaning(false); (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s\n%s\ngot %v, want %q", c.head, c.code, err, c.want)
		}
	}
}
