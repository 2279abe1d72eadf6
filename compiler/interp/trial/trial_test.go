package trial_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/shaderdb/shaderdb/compiler/interp/trial"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

type verdict string

const (
	alike        verdict = "alike"
	different    verdict = "different"
	inconclusive verdict = "inconclusive"
)

func judge(t *testing.T, before, after string) verdict {
	t.Helper()
	var programs [2]*ir.Program
	for i, text := range []string{before, after} {
		var err error
		if programs[i], err = ir.Parse(text); err != nil {
			t.Fatal(err)
		}
	}
	err := trial.Alike(programs[0], programs[1])
	t.Log(err)
	if _, ok := errors.AsType[*trial.Mismatch](err); ok {
		return different
	}
	if err != nil {
		return inconclusive
	}
	return alike
}

// fragment wraps statements, separated by semicolons, that compute %r from %a, %b, %c and %n.
func fragment(code string) string {
	return `resource 0: texture [dim=2d]
shader fragment
func main() {
	%a: f32 = load_input[slot=generic0] _, _, _
	%b: f32 = load_input[slot=generic0, component=1] _, _, _
	%c: f32 = load_input[slot=generic0, component=2] _, _, _
	%n: i32 = load_input[slot=generic1, interp=flat] _, _, _
	` + strings.ReplaceAll(code, ";", "\n") + `
	store_output[slot=generic0] _, _, %r
}`
}

func TestTolerance(t *testing.T) {
	const lookup = `; %uv = vec %u, %b; %t: f32x4 = tex[dim=2d] 0, 0, %uv; %r = swizzle[y] %t`
	for _, test := range []struct {
		name, before, after string
		want                verdict
	}{
		{"fused", `%p = fmul %a, %b; %r = fadd %p, %c`, `%r = ffma %a, %b, %c`, alike},
		{"fused though exact", `%p = fmul %x, %x !exact; %r = fadd %p, %y !exact`, `%r = ffma %x, %x, %y`, different},
		{"reassociated through cancellation", `%p = fadd %a, 100.0; %r = fadd %p, -100.0`, `%r = fadd %a, 0.0`, alike},
		{"reassociated where an exact zero was", `%t = flt %a, 0.5; %k = select %t, 2.0, 3.0; %p = fadd %k, -2.0; %r = fadd %p, 0.317`,
			`%t = flt %a, 0.5; %k = select %t, 2.0, 3.0; %r = fadd %k, -1.683`, alike},
		{"divided by way of a reciprocal", `%r = fdiv %a, %b`, `%p = frcp %b; %r = fmul %a, %p`, alike},
		{"power by way of logarithms", `%r = fpow %a, %b`, `%l = flog2 %a; %p = fmul %l, %b; %r = fexp2 %p`, alike},
		{"off in the fifth digit", `%r = fmul %a, 1.5`, `%r = fmul %a, 1.50002`, different},
		{"comparison that may fall either way",
			`%p = fmul %a, 0.1; %q = fmul %p, 10.0; %t = flt %q, %a; %s = select %t, 1.0, 2.0; %m = fmul %s, 1e-06; %r = fadd %m, %b`,
			`%r = fadd %b, 2e-06`, alike},
		{"comparison that differs only at equality", `%t = flt %x, 0.25; %r = select %t, %a, %b`, `%t = fge 0.25, %x; %r = select %t, %a, %b`, different},
		{"fault behind a rare constant", `%t = ieq %n, 12345; %r = select %t, %a, %b`, `%r = fadd %b, 0.0`, different},
		{"division by zero is open", `%r = udiv 8, %n`, `%z = ieq %n, 0; %d = udiv 8, %n; %r = select %z, -1, %d`, alike},
		{"integers in float registers", `%f: f32 = bitcast %n; %i: i32 = bitcast %f; %m = not %i; %r: f32 = bitcast %m`, `%m = ineg %n; %r: f32 = bitcast %m`, different},
		{"floats in integer registers", `%p = fdiv %a, 3.0; %r: i32 = bitcast %p`, `%p = fmul %a, 0.33333334; %r: i32 = bitcast %p`, alike},
		{"sign of a zero", `%p = fmul %a, 0.0; %i: i32 = bitcast %p; %r = ushr %i, 31`, `%r = and %n, 0`, inconclusive},
		{"sign taken apart", `%p = fdiv %a, 3.0; %i: i32 = bitcast %p; %m = and %i, 2147483647; %r: f32 = bitcast %m`, `%p = fmul %a, 0.33333334; %r = fabs %p`, alike},
		{"sign lost", `%p = fdiv %a, 3.0; %i: i32 = bitcast %p; %m = or %i, -2147483648; %r: f32 = bitcast %m`, `%p = fmul %a, 0.33333334; %r = fabs %p`, different},
		{"nothing is defined", `%r = fadd %a, undef:f32`, `%r = fadd %a, 1.0`, inconclusive},
		{"endless", `loop {; continue; }; %r = fneg %a`, `%r = fneg %a`, inconclusive},
		{"lost discard", `%t = flt %a, 0.5; discard_if %t; %r = fneg %b`, `%r = fneg %b`, different},
		{"coordinate rounded otherwise", `%u = fdiv %a, 3.0` + lookup, `%u = fmul %a, 0.33333334` + lookup, alike},
		{"coordinate off by a little", `%u = fmul %a, 0.5` + lookup, `%u = fmul %a, 0.501` + lookup, different},
	} {
		t.Run(test.name, func(t *testing.T) {
			const flat = `%x: f32 = load_input[slot=generic2, interp=flat] _, _, _; %y = fneg %x;`
			if got := judge(t, fragment(flat+test.before), fragment(flat+test.after)); got != test.want {
				t.Errorf("the programs are %s, want %s", got, test.want)
			}
		})
	}
}

func TestVaryingsMayMove(t *testing.T) {
	program := func(written, read string) string {
		return `shader vertex
func main() {
	%a: f32 = load_input[slot=generic0] _, _, _
	store_output[slot=position] _, _, 1e+09
	store_output[` + written + `] _, _, %a
}
shader fragment
func main() {
	%a: f32 = load_input[` + read + `] _, _, _
	store_output[slot=generic0] _, _, %a
}`
	}
	const here, there = "slot=generic5", "slot=generic0, component=3"
	if got := judge(t, program(here, here), program(there, there)); got != alike {
		t.Errorf("moving both ends makes the programs %s", got)
	}
	if got := judge(t, program(here, here), program(there, here)); got != different {
		t.Errorf("moving one end makes the programs %s", got)
	}
}

func TestRaces(t *testing.T) {
	program := func(code string) string {
		return `resource 0: storage_buffer [size=256]
shader compute [workgroup_size=8+1+1]
var @shared: shared array(8 of i32 by 4)
func main() {
	%i = system_value[local_index]
	%offset = imul %i, 4
	%other = xor %i, 1
	%mine = index @shared, %i
	%theirs = index @shared, %other
	store %mine, %i
	` + strings.ReplaceAll(code, ";", "\n") + `
}`
	}
	const (
		publish = `; store_mem[mode=storage] 0, %offset, %r`
		count   = `%r = atomic_mem[mode=storage, atomic=add] 0, 128, `
	)
	for _, test := range []struct {
		name, before, after string
		want                verdict
	}{
		{"ordered", `barrier[wait]; %r: i32 = load %theirs` + publish, `%r = xor %i, 1` + publish, alike},
		{"ordered and wrong", `barrier[wait]; %r: i32 = load %theirs` + publish, `%r = xor %i, 2` + publish, different},
		{"unordered", `%r: i32 = load %theirs` + publish, `%r = xor %i, 2` + publish, inconclusive},
		{"counted", count + `%i`, count + `%other`, alike},
		{"miscounted", count + `%i`, count + `1`, different},
		{"atomics in the interpreter's order", count + `1` + publish, count + `1` + publish, alike},
		{"depends on the order of atomics", count + `1` + publish, count + `2` + publish, inconclusive},
	} {
		t.Run(test.name, func(t *testing.T) {
			if got := judge(t, program(test.before), program(test.after)); got != test.want {
				t.Errorf("the programs are %s, want %s", got, test.want)
			}
		})
	}
}

func TestAnIndexThatWrapsIntoItsBufferIsOutOfRange(t *testing.T) {
	const head = `resource 0: storage_buffer
shader fragment
var @b: storage block {.0: array(0 of u32 by 4) at 0}
func main() {
	%array = member[0] @b
	%element = index %array, `
	const tail = `
	%word: i32 = load %element
	store_output[slot=generic0] _, _, %word
}`
	for index, want := range map[string]verdict{"1073741825": inconclusive, "1": different} {
		if got := judge(t, head+index+tail, head+"2"+tail); got != want {
			t.Errorf("with element %s the programs are %s, want %s", index, got, want)
		}
	}
}
