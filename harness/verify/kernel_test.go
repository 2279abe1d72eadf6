package verify

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/shaderdb/shaderdb/compiler"
	"github.com/shaderdb/shaderdb/corpus"
	"github.com/shaderdb/shaderdb/corpus/clc"
)

func needOpenCL(t *testing.T) {
	t.Setenv("SHADERDB_HOME", t.TempDir())
	_, err := clc.Compile("a.cl", "", nil)
	if _, _, missing := clc.Libclc.Function("_Z3sinf"); errors.Is(err, clc.ErrNoTools) || missing != nil {
		t.Skip(errors.Join(err, missing))
	}
}

func TestKernels(t *testing.T) {
	needOpenCL(t)
	lacks := map[string][]string{
		"intel.cl":   {"adreno", "r600", "rogue", "vivante"}, // atomics on floats, and subgroups of 8
		"generic.cl": {"vivante"},                            // 64-bit addresses
		"memory.cl":  {"vivante"},                            // and scratch memory
	}
	paths, _ := filepath.Glob("testdata/kernels/*.cl")
	for _, path := range paths {
		text, err := corpus.Read(path)
		if err != nil {
			t.Fatal(err)
		}
		type configuration struct {
			target, options string
			disable         []string
		}
		for _, c := range []configuration{
			{target: Interpreter}, {target: "xe"}, {target: "adreno"}, {target: "r600"}, {target: "rogue"}, {target: "vivante"}, {target: "spirv"},
			{"xe", "", []string{"recover", "recover_arrays"}}, {"xe", "-O2", nil},
		} {
			if slices.Contains(lacks[filepath.Base(path)], c.target) {
				continue
			}
			checker := &Checker{Target: c.target, Options: compiler.Options{Validate: true, Disable: c.disable}}
			if v := checkAmber(t, checker, path, "// options: "+c.options+"\n"+text); v.Status == Failed || v.Status == Skipped && !strings.Contains(v.Reason, "Vulkan") {
				t.Error(c, v.Line(path, c.target))
			}
		}
	}
}

func TestVerdictsOnKernels(t *testing.T) {
	needOpenCL(t)
	const source = "kernel void k(global float *out, float x) { out[get_global_id(0)] = 4 / x; }"
	test := func(lines string) string {
		return "/*!\n[config]\nkernel_name: k\n[test]\n" + lines + "\n!*/\n" + source
	}
	checker := &Checker{Target: "xe"}
	for text, want := range map[string]string{
		source: "PASS",
		test("arg_in: 1 float 2\narg_out: 0 buffer float[1] 2"):                         "PASS",
		test("arg_in: 1 float 2\narg_out: 0 buffer float[1] 2.0000002 tolerance 1 ulp"): "PASS",
		test("arg_in: 1 float 2\narg_out: 0 buffer float[1] 2.0000005 tolerance 1 ulp"): "value 0 of argument 0 is 2, want 2.0000005",
		test("arg_in: 1 float 2\narg_out: 0 buffer float[2] 2 0"):                       "value 1 of argument 0",
		test("arg_in: 1 float 0\narg_out: 0 buffer float[1] nan"):                       "SKIP",
		test("arg_in: 1 double 2\narg_out: 0 buffer float[1] 2"):                        "of the kind value and has 4 bytes",
		test("arg_out: 0 buffer float[1] 2"):                                            "gives no argument 1",
		test("arg_out: 0 buffer float[3] 2"):                                            "a.cl:5:1: there are 1 values",
		test("require_device_extensions: cl_amd_media_ops"):                             "SKIP: a.cl (xe): cl_amd_media_ops",
		test("kernel_name: other"):                                                      `no kernel "other"`,
		test("expect_build_fail: true"):                                                 "meant to be refused",
	} {
		if got := checkAmber(t, checker, "a.cl", text).Line("a.cl", "xe"); !strings.Contains(got, want) {
			t.Errorf("%s\ngot %q, want %q", text, got, want)
		}
	}
}
