package interp_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/interp"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

func machine(t testing.TB, text string) *interp.Machine {
	t.Helper()
	p, err := ir.Parse(strings.ReplaceAll(text, ";", "\n"))
	if err != nil {
		t.Fatal(err)
	}
	return interp.New(p)
}

// compute runs eight invocations, in subgroups of four, that each find %r from their index %i.
func compute(t testing.TB, code, functions string) ([]int32, error) {
	m := machine(t, `resource 0: storage_buffer [size=36]
shader compute [workgroup_size=8+1+1]
var @board: shared array(8 of i32 by 4)
var @mine: private array(2 of i32x2 by 8)
var @other: private array(2 of i32x2 by 16)
func main() {
	%i = system_value[local_index]
	`+code+`
	%offset = imul %i, 4
	store_mem[mode=storage] 0, %offset, %r
}
`+functions)
	m.SubgroupSizes[ir.Compute] = 4
	memory := make(gpu.Buffer, 36)
	err := m.RunWorkgroup(&gpu.Env{Resources: gpu.Resources{{Buffer: memory}}, Budget: 1e5}, &gpu.Workgroup{Size: [3]uint32{8, 1, 1}})
	results := make([]int32, 8)
	for i := range results {
		results[i] = int32(memory.Load(uint32(4*i), 4))
	}
	return results, err
}

const collatz = `%r = loop %x = %start, %steps = 0 {
	%done = ige 1, %x
	if %done { break %steps }
	%more = iadd %steps, 1
	%low = and %x, 1
	%odd = ine %low, 0
	if %odd {; %triple = imul %x, 3; %up = iadd %triple, 1; continue %up, %more; }
	%half = ushr %x, 1
	continue %half, %more
}`

func TestLockstep(t *testing.T) {
	for _, test := range []struct {
		name, code, functions string
		want                  []int32
	}{
		{"loops that end apart", `%start = iadd %i, 1;` + collatz, "", []int32{0, 1, 7, 2, 5, 8, 16, 3}},
		{"parameters change at once",
			`%r = loop %a = 1, %b = 2, %n = 0 {; %done = ige %n, %i; if %done { break %a }; %next = iadd %n, 1; continue %b, %a, %next; }`,
			"", []int32{1, 2, 1, 2, 1, 2, 1, 2}},
		{"returns from within regions", `%a: i32 = call[cap] %i; %b: i32 = call[cap] 1; %r = iadd %a, %b`,
			`func cap(%x: i32): i32 {; loop {; %big = ige %x, 3; if %big { return 30 }; break; }; return %x; }`,
			[]int32{1, 2, 3, 31, 31, 31, 31, 31}},
		{"copies between layouts",
			`%p = index @mine, 1; %v = vec 7, %i; store %p, %v; copy @other, @mine; %q = index @other, 1; %lane = and %i, 1; %s = index %q, %lane; %r: i32 = load %s`,
			"", []int32{7, 1, 7, 3, 7, 5, 7, 7}},
		{"shared memory", `%p = index @board, %i; store %p, %i; barrier[wait]; %j = xor %i, 7; %q = index @board, %j; %r: i32 = load %q`,
			"", []int32{7, 6, 5, 4, 3, 2, 1, 0}},
		{"atomics", `%r = atomic_mem[mode=storage, atomic=add] 0, 32, 2`, "", []int32{0, 2, 4, 6, 8, 10, 12, 14}},
		{"ballots see the active", `%c = ine %i, 5; %r = if %c {; %b: i32 = ballot true; yield %b; } else {; yield -1; }`,
			"", []int32{15, 15, 15, 15, 13, -1, 13, 13}},
		{"scans", `%r = reduce[op=iadd, scan=exclusive] %i`, "", []int32{0, 0, 1, 3, 0, 4, 9, 15}},
		{"clusters", `%r = reduce[op=imax, cluster=2] %i`, "", []int32{1, 1, 3, 3, 5, 5, 7, 7}},
		{"shuffles", `%s = shuffle %i, 2; %f = read_first %i; %r = iadd %s, %f`, "", []int32{2, 2, 2, 2, 10, 10, 10, 10}},
	} {
		t.Run(test.name, func(t *testing.T) {
			if got, err := compute(t, test.code, test.functions); err != nil || !slices.Equal(got, test.want) {
				t.Errorf("got %v, %v; want %v", got, err, test.want)
			}
		})
	}
}

func TestEndlessLoop(t *testing.T) {
	if _, err := compute(t, `loop {; %c = ine %i, 3; if %c { break }; continue; }; %r = iadd %i, 1`, ""); !errors.Is(err, gpu.ErrEndless) {
		t.Errorf("got %v, want %v", err, gpu.ErrEndless)
	}
}

// A helper gives its neighbours derivatives, whether it was never covered or is demoted, and writes no memory.
func TestHelpers(t *testing.T) {
	m := machine(t, `resource 0: storage_buffer [size=4]
shader fragment
func main() {
	%at = system_value[frag_coord]; %x = swizzle[x] %at; %y = swizzle[y] %at
	%area = fmul %x, %y
	%first = flt %area, 0.5
	demote_if %first
	%old = atomic_mem[mode=storage, atomic=add] 0, 0, 1
	%fine = ddx[1] %area; %coarse = ddx[0] %area
	%both = vec %fine, %coarse
	store_output[slot=generic0] _, _, %both
}`)
	env := gpu.Env{Resources: gpu.Resources{{Buffer: make(gpu.Buffer, 4)}}, Budget: 1e3}
	quads := []gpu.Quad{{Coverage: [4]uint32{1, 0, 1, 1}}}
	if err := m.ShadeQuads(&env, gpu.NewSetup([3][4]float64{{0, 0, 0, 1}, {9, 0, 0, 1}, {0, 9, 0, 1}}), quads); err != nil {
		t.Fatal(err)
	}
	last, _ := quads[0].Out[3].Written(ir.SlotGeneric)
	got := fmt.Sprint(quads[0].Out[0].Discarded, quads[0].Out[3].Discarded, last.Floats(), env.Resources[0].Buffer.Load(0, 4))
	if want := "true false [1.5 0.5 0 0] 2"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestBounds(t *testing.T) {
	const small, open = 1e-5, interp.Undefined
	for _, test := range []struct {
		code        string
		least, most interp.Bound
	}{
		{`%r = fmul %x, %x`, 1e-9, small},
		{`%r = fmul %x, %x !exact`, 0, 0},
		{`%r = fmul %x, 4.0`, 0, 0},
		{`%big = fadd %x, 1000.0; %r = fadd %big, -1000.0`, 6e-5, 1e-3},
		{`%big = fmul %x, 7.0; %r = fsat %big`, 0, 0},
		{`%a = fmul %x, 3.0; %b = fneg %a; %zero = fadd %a, %b; %r = frcp %zero`, open, open},
		{`%a = fmul %x, 3.0; %c = flt %a, 0.9; %r = select %c, 1.0, 3.0`, 2, 2},
		{`%a = fmul %x, 3.0; %c = flt %a, 0.8; %r = select %c, 1.0, 3.0`, 0, 0},
		{`%a = fmul %x, 10.0; %r = ffloor %a`, 1, 1},
		{`%a = fmul %x, 10.0; %r = ffract %a`, open, open},
		{`%a = fneg %x; %r = fpow %a, 2.0`, open, open},
		{`%a = fmul %x, 1e+20; %r: i32 = f2i %a`, open, open},
		{`%r = and undef:i32, 0`, 0, 0},
		{`%a = fmul %x, 3.0; %c = flt %a, 0.9; if %c { store_output[slot=point_size] _, _, %x }; %r = fneg %x`, open, open},
	} {
		m := machine(t, `shader vertex; func main() {; %x: f32 = load_input[slot=generic0] _, _, _;`+test.code+`; store_output _, _, %r; }`)
		m.Tracker = interp.NewTracker()
		vertices := make([]gpu.Vertex, 1)
		vertices[0].In[ir.SlotGeneric][0] = math.Float32bits(0.3)
		if err := m.ShadeVertices(&gpu.Env{Budget: 1e3}, vertices); err != nil {
			t.Fatal(err)
		}
		if got := m.Tracker.Slot(&vertices[0].Out[ir.SlotPosition][0]).Bound; got < test.least || got > test.most {
			t.Errorf("%s: the bound is %g, want from %g to %g", test.code, got, test.least, test.most)
		}
	}
}
