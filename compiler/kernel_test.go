package compiler_test

import (
	"errors"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/shaderdb/shaderdb/compiler"
	"github.com/shaderdb/shaderdb/compiler/front"
	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/corpus/clc"
)

func openCL(t *testing.T, text string) compiler.Source {
	t.Helper()
	t.Setenv("SHADERDB_HOME", t.TempDir())
	module, err := clc.Compile("k.cl", text, nil)
	if errors.Is(err, clc.ErrNoTools) {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
	return compiler.Source{Name: "k.cl", Stage: ir.Compute, Language: front.SPIRV, Text: module.Text}
}

func compileKernel(t *testing.T, source compiler.Source, libraries ...ir.Library) (compiler.TargetResult, error) {
	p := &compiler.Program{Sources: []compiler.Source{source}, Libraries: libraries}
	result, err := compiler.Compile(t.Context(), p, compiler.Options{Targets: []string{"xe"}, Validate: true})
	if err != nil {
		return compiler.TargetResult{}, err
	}
	return result.Targets[0], result.Targets[0].Err
}

// printed runs two work-items of a kernel that has no arguments of its own.
func printed(t *testing.T, r compiler.TargetResult, room int) string {
	t.Helper()
	k := r.Kernel
	env := &gpu.Env{Resources: gpu.Resources{{Buffer: make(gpu.Buffer, k.Resources[0].Size)}, {Buffer: compiler.NewPrintBuffer(room)}}, Budget: 1 << 20}
	env.Resources.PassPointers(k.Arguments, k.Resources, nil)
	executor, err := compiler.Simulate("xe", r.Binaries)
	if err == nil {
		err = executor.RunWorkgroup(env, &gpu.Workgroup{Count: [3]uint32{1, 1, 1}, Size: [3]uint32{2, 1, 1}})
	}
	text, damage := k.Printed(env.Resources[1].Buffer)
	if err := errors.Join(err, damage); err != nil {
		t.Fatal(err)
	}
	return text
}

func TestKernelIsDescribed(t *testing.T) {
	r, err := compileKernel(t, openCL(t, `typedef struct { char c; long l; } S;
		kernel __attribute__((reqd_work_group_size(8, 2, 1)))
		void k(char c, global int *out, float3 v, S s, local int *more, constant int *in, read_only image2d_t image, sampler_t sampler) {
			local int tile[16];
			int small[4] = {c, 1, 2, 3}, large[100];
			for (int i = 0; i < c; i++) large[in[i]] = small[i];
			tile[c] = large[s.l];
			*out = tile[in[0]] + *more + read_imagei(image, sampler, v.xy).x;
		}`))
	if err != nil {
		t.Fatal(err)
	}
	want := []ir.Argument{
		{Kind: ir.ByValue, Name: "c", Offset: 16, Size: 1}, {Kind: ir.GlobalPointer, Name: "out", Offset: 24, Size: 8, Resource: 1},
		{Kind: ir.ByValue, Name: "v", Offset: 32, Size: 16}, {Kind: ir.ByValue, Name: "s", Offset: 48, Size: 16},
		{Kind: ir.LocalPointer, Name: "more", Offset: 64, Size: 4}, {Kind: ir.ConstantPointer, Name: "in", Offset: 72, Size: 8, Resource: 2},
		{Kind: ir.ImageArgument, Name: "image", Offset: 80, Size: 8, Resource: 3}, {Kind: ir.SamplerArgument, Name: "sampler", Offset: 88, Size: 4, Resource: 4},
	}
	if k := r.Kernel; !slices.Equal(k.Arguments, want) || k.WorkgroupSize != [3]uint16{8, 2, 1} || k.LocalBytes != 128 || k.ScratchBytes != 400 {
		t.Errorf("got %v", k)
	}
}

func TestPrintf(t *testing.T) {
	r, err := compileKernel(t, openCL(t, `kernel void k() {
		int i = get_global_id(0);
		printf("%d%% %-4s|%5.2f %#v2hhx %c %lu %hd %g %a %E\n", i - 1, i ? "one" : "none", 1.5f, (uchar2)(10, 255), 'x', -1L, 65535, 1e6, 0.75, -INFINITY);
	}`))
	if err != nil {
		t.Fatal(err)
	}
	const rest = "| 1.50 0xa,0xff x 18446744073709551615 -1 1e+06 0x1.8p-1 -INF\n"
	if got, want := printed(t, r, 1000), "-1% none"+rest+"0% one "+rest; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := printed(t, r, 200); got != "-1% none"+rest {
		t.Errorf("with room for one record, got %q", got)
	}
}

func TestLibraries(t *testing.T) {
	source := openCL(t, `constant int squares[] = {0, 1, 4, 9};
		int offset(void);
		void square(int *n) { *n = squares[*n] + offset(); }
		void show(int n) { printf("<%d>", n); }
		int unreached(int n) { return n * 12345; }`)
	kernel := openCL(t, `void square(int *); void show(int);
		kernel void k() { int n = get_global_id(0) + 2; square(&n); show(n); }`)
	var libraries [3]*compiler.Library
	var err error
	must := func(l *compiler.Library, err error) *compiler.Library {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return l
	}
	libraries[0] = must(compiler.NewLibrary(source))
	functions, err := must(compiler.NewLibrary(source)).Program()
	if err != nil {
		t.Fatal(err)
	}
	saved, _ := functions.MarshalBinary()
	libraries[1] = must(compiler.NewLibrary(compiler.Source{Name: "l.irz", Language: front.SerializedIR, Text: string(saved)}))
	libraries[2] = must(compiler.NewLibrary(compiler.Source{Name: "o.ir", Language: front.IR, Text: "shader compute\nfunc offset(): i32 { return 100 }"}))

	var results [8]compiler.TargetResult
	var errs [len(results)]error
	var group sync.WaitGroup
	for i := range results {
		group.Go(func() { results[i], errs[i] = compileKernel(t, kernel, libraries[i%2], libraries[2]) })
	}
	group.Wait()
	for i, r := range results {
		if errs[i] != nil || !reflect.DeepEqual(r.Binaries[0].Code, results[i%2].Binaries[0].Code) {
			t.Fatalf("compilation %d differs: %v", i, errs[i])
		}
		if got := printed(t, r, 100); got != "<104><109>" || r.Kernel.ScratchBytes != 0 {
			t.Errorf("got %q from %v", got, r.Kernel)
		}
	}

	if _, err := compileKernel(t, kernel, libraries[1]); err == nil || !strings.Contains(err.Error(), "k.cl: the function offset is declared") {
		t.Errorf("without the second library: %v", err)
	}
	if _, err := compileKernel(t, openCL(t, "void show(long); kernel void k() { show(1); }"), libraries[0]); err == nil || !strings.Contains(err.Error(), "other parameters") {
		t.Errorf("with another signature: %v", err)
	}
}
