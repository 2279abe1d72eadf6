package spirv_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/shaderdb/shaderdb/compiler/front"
	"github.com/shaderdb/shaderdb/compiler/front/spirv"
	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/interp"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/corpus/clc"
)

// A maze is a random control-flow graph. Each block stirs a hash, which chooses its way on, and
// leaves for the exit once the fuel is gone. The hash and the fuel go through phis.
type maze [][]int

const mazeFuel = 40

func newMaze(r *rand.Rand) maze {
	m := make(maze, 2+r.IntN(14))
	for b := range m {
		for range 1 + r.IntN(3) {
			if to := r.IntN(len(m)); r.IntN(3) == 0 || b == len(m)-1 {
				m[b] = append(m[b], to)
			} else {
				m[b] = append(m[b], b+1+r.IntN(len(m)-b-1))
			}
		}
	}
	return m
}

func (m maze) walk(hash uint32) uint32 {
	for b, fuel := 0, mazeFuel; ; {
		hash = hash*0x9e3779b1 + uint32(b)
		if fuel--; fuel == 0 {
			return hash
		}
		b = m[b][hash>>16%uint32(len(m[b]))]
	}
}

func (m maze) text() string {
	var text strings.Builder
	write := func(format string, args ...any) { fmt.Fprintf(&text, format+"\n", args...) }
	write(`MemoryModel AddressingPhysical64 MemoryModelOpenCL; EntryPoint ModelKernel %%main "maze"
		Decorate %%ids DecorationBuiltIn BuiltInLocalInvocationID
		%%void = TypeVoid; %%bool = TypeBool; %%uint = TypeInt 32 0; %%ulong = TypeInt 64 0; %%v3 = TypeVector %%ulong 3
		%%input = TypePointer StorageInput %%v3; %%global = TypePointer StorageCrossWorkgroup %%uint
		%%signature = TypeFunction %%void %%global; %%ids = Variable %%input StorageInput; %%stir = Constant %%uint 0x9e3779b1`)
	for n := range mazeFuel + 1 {
		write("%%%d = Constant %%uint %[1]d", n)
	}
	write(`%%main = Function %%void 0 %%signature; %%out = FunctionParameter %%global; %%entry = Label
		%%all = Load %%v3 %%ids; %%x = CompositeExtract %%ulong %%all 0; %%seed = UConvert %%uint %%x; Branch %%b0`)
	var last strings.Builder
	for b, targets := range m {
		hashes, fuels := "", ""
		if b == 0 {
			hashes, fuels = "%seed %entry", fmt.Sprintf("%%%d %%entry", mazeFuel)
		}
		for from := range m {
			if slices.Contains(m[from], b) {
				hashes, fuels = hashes+fmt.Sprintf(" %%h%d %%on%[1]d", from), fuels+fmt.Sprintf(" %%f%d %%on%[1]d", from)
			}
		}
		write(`%%b%d = Label; %%hash%[1]d = Phi %%uint %s; %%fuel%[1]d = Phi %%uint %[3]s
			%%m%[1]d = IMul %%uint %%hash%[1]d %%stir; %%h%[1]d = IAdd %%uint %%m%[1]d %%%[1]d; %%f%[1]d = ISub %%uint %%fuel%[1]d %%1
			%%gone%[1]d = IEqual %%bool %%f%[1]d %%0; BranchConditional %%gone%[1]d %%exit %%on%[1]d
			%%on%[1]d = Label; %%top%[1]d = ShiftRightLogical %%uint %%h%[1]d %%16; %%way%[1]d = UMod %%uint %%top%[1]d %%%[4]d`, b, hashes, fuels, len(targets))
		switch len(targets) {
		case 1:
			write("Branch %%b%d", targets[0])
		case 2:
			write("%%first%d = IEqual %%bool %%way%[1]d %%0; BranchConditional %%first%[1]d %%b%d %%b%d", b, targets[0], targets[1])
		default:
			write("Switch %%way%d %%b%d 1 %%b%d 2 %%b%d", b, targets[0], targets[1], targets[2])
		}
		fmt.Fprintf(&last, " %%h%d %%b%[1]d", b)
	}
	write(`%%exit = Label; %%result = Phi %%uint %s
		%%at = InBoundsPtrAccessChain %%global %%out %%x; Store %%at %%result; Return; FunctionEnd`, last.String())
	return text.String()
}

func TestAnyControlFlow(t *testing.T) {
	for seed := range uint64(300) {
		m := newMaze(rand.New(rand.NewPCG(seed, 0)))
		p := program(ir.Compute, assemble(t, m.text()))
		read := translate(t, p)
		for name, executor := range map[string]gpu.Executor{"the front end's IR": interp.New(read), "xe": simulate(t, p)} {
			env := &gpu.Env{Resources: gpu.Resources{{Buffer: make(gpu.Buffer, 32)}, {Buffer: make(gpu.Buffer, 4*invocations)}}, Budget: 1 << 20}
			env.ReadsUndefined = true // loops carry phis that have yet to be given values
			env.Resources.PassPointers(read.Arguments, read.Resources, nil)
			if err := executor.RunWorkgroup(env, &gpu.Workgroup{Count: [3]uint32{1, 1, 1}, Size: [3]uint32{invocations, 1, 1}}); err != nil {
				t.Fatal(m, name, err)
			}
			for i := range uint32(invocations) {
				if got := uint32(env.Resources[1].Buffer.Load(4*i, 4)); got != m.walk(i) {
					t.Fatalf("%v, %s: invocation %d gives %#x, want %#x", m, name, i, got, m.walk(i))
				}
			}
		}
	}
}

func TestFaultsInKernels(t *testing.T) {
	valid := maze{{1}, {0}}.text()
	for _, c := range []struct{ old, replacement, want string }{
		{"AddressingPhysical64", "AddressingPhysical32", "do not have 64 bits"},
		{"Branch %b0", "Branch %entry", "leads to no later block"},
		{"Store %at %result", "Store %at %x", "operand of the wrong type"},
		{"TypePointer StorageCrossWorkgroup", "TypePointer StorageGeneric", "no application can pass"},
		{"%void = TypeVoid", "%void = TypeVoid; %queue = TypeQueue", "pipes and device queues"},
	} {
		p := program(ir.Compute, assemble(t, strings.Replace(valid, c.old, c.replacement, 1)))
		if err := new(spirv.Frontend).Compile(p, new(ir.Program)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.replacement, err, c.want)
		}
	}
}

// clangModules returns what clang makes of the kernels that verify's tests run.
func clangModules(t *testing.T) map[string]string {
	t.Setenv("SHADERDB_HOME", t.TempDir())
	paths, _ := filepath.Glob("../../../harness/verify/testdata/kernels/*.cl")
	modules := map[string]string{}
	for _, path := range paths {
		source, _ := os.ReadFile(path)
		module, err := clc.Compile(path, string(source), []string{"-cl-std=CL2.0"})
		if errors.Is(err, clc.ErrNoTools) {
			t.Skip(err)
		} else if err != nil {
			t.Fatal(err)
		}
		modules[filepath.Base(path)] = module.Text
	}
	return modules
}

func TestClangsModules(t *testing.T) {
	for name, module := range clangModules(t) {
		entries, err := spirv.EntryPoints(name, module)
		if err != nil {
			t.Fatal(err)
		}
		// A front end that has read one kernel of a module keeps what it can for the next.
		var reused spirv.Frontend
		for _, e := range entries {
			p, got := program(ir.Compute, module), new(ir.Program)
			p.Sources[0] = front.Source{Name: name, Stage: e.Stage, Language: front.SPIRV, Text: module, Entry: e.Name}
			if err := reused.Compile(p, got); err != nil || got.String() != translate(t, p).String() {
				t.Errorf("%s: %s comes out otherwise after the kernels before it (%v)", name, e.Name, err)
			}
		}
		survive(t, name, module, 1000)
	}
}
