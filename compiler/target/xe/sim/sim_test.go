package sim

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target"
	"github.com/shaderdb/shaderdb/compiler/target/xe/abi"
	"github.com/shaderdb/shaderdb/compiler/target/xe/isa"
)

func ud(reg int) isa.Operand { return isa.GRF(reg, isa.UD) }

// op returns an instruction of eight channels that waits for all in-order ones before it.
func op(code isa.Opcode, dst isa.Operand, srcs ...isa.Operand) isa.Inst {
	in := isa.Inst{Op: code, ExecSize: 8, Dst: dst, SWSB: isa.SWSB{Dist: 1}}
	copy(in.Src[:], srcs)
	return in
}

func but(in isa.Inst, change func(*isa.Inst)) isa.Inst {
	change(&in)
	return in
}

func noMask(in *isa.Inst) { in.NoMask = true }

func message(m abi.Message, dst, src0, src1 int, n isa.Lengths) isa.Inst {
	in := m.Send(ud(dst), ud(src0), ud(src1), n)
	in.SWSB = isa.SWSB{Dist: 1, Mode: isa.TokenSet}
	return in
}

var awaitMessage = isa.Sync(isa.SWSB{Mode: isa.TokenDst})

// kernelOf makes a compute kernel whose body starts at instruction 2, with each channel's number
// in g1, and leaves in g2 what is stored for that channel.
func kernelOf(tb testing.TB, body ...isa.Inst) (gpu.Executor, error) {
	tb.Helper()
	insts := slices.Concat([]isa.Inst{
		but(op(isa.OpMov, isa.GRF(100, isa.UW), isa.Imm(isa.UV, 0x76543210)), noMask),
		op(isa.OpMov, ud(1), isa.GRF(100, isa.UW)),
	}, body, []isa.Inst{
		op(isa.OpShl, ud(101), ud(1), isa.ImmUD(2)),
		message(abi.Message{Kind: abi.UntypedWrite, SIMD: 8, Components: 1}, 0, 101, 2, isa.Lengths{Src0: 1, Src1: 1}),
		but(op(isa.OpMov, ud(127), ud(0)), noMask),
		but(message(abi.Message{Kind: abi.EndThread}, 0, 127, 0, isa.Lengths{Src0: 1}), func(in *isa.Inst) { in.EOT, in.NoMask = true, true }),
	})
	state := &abi.State{Stage: ir.Compute, SIMD: 8, Surfaces: []abi.Surface{resource(0)}, ScratchBytes: 64}
	return New([]target.Binary{{Stage: ir.Compute, Code: isa.Assemble(nil, insts), State: state}})
}

// runFour runs such a kernel in four channels.
func runFour(t *testing.T, body ...isa.Inst) (gpu.Vec4, error) {
	t.Helper()
	e, err := kernelOf(t, body...)
	if err != nil {
		return gpu.Vec4{}, err
	}
	out := make(gpu.Buffer, 16)
	err = e.RunWorkgroup(&gpu.Env{Resources: gpu.Resources{{Buffer: out}}, Budget: 1000}, &gpu.Workgroup{Size: [3]u32{4, 1, 1}})
	return vec4At(out, 0), err
}

func compare(cond isa.Cond, a isa.Operand, b uint32) isa.Inst {
	return but(op(isa.OpCmp, isa.Null(isa.UD), a, isa.ImmUD(b)), func(in *isa.Inst) { in.Cond = cond })
}

func jump(code isa.Opcode, pred isa.Pred, jip, uip int32) isa.Inst {
	return isa.Inst{Op: code, ExecSize: 8, Pred: pred, JIP: jip, UIP: uip}
}

func spill(kind abi.Kind, reg int) isa.Inst {
	n := isa.Lengths{Src0: 1, Src1: 1}
	if kind == abi.ScratchRead {
		n = isa.Lengths{Src0: 1, Dst: 1}
	}
	return message(abi.Message{Kind: kind, Bytes: 32, Offset: 1}, reg, 0, reg, n)
}

func TestResults(t *testing.T) {
	f := func(reg int) isa.Operand { return isa.GRF(reg, isa.F) }
	for name, c := range map[string]struct {
		body []isa.Inst
		want gpu.Vec4
	}{
		"if and else": {[]isa.Inst{
			compare(isa.CondLT, ud(1), 1), jump(isa.OpIf, isa.PredNormal, 6, 7), op(isa.OpMov, ud(2), isa.ImmUD(7)),
			jump(isa.OpElse, isa.PredNone, 7, 7), op(isa.OpNot, ud(2), ud(1).Neg()), jump(isa.OpEndif, isa.PredNone, 8, 0),
		}, gpu.Vec4{7, 1, 2, 3}},
		"cont": {[]isa.Inst{
			op(isa.OpMov, ud(2), ud(1)), op(isa.OpAdd, ud(2), ud(2), isa.ImmUD(1)), compare(isa.CondLT, ud(2), 3),
			jump(isa.OpCont, isa.PredNormal, 7, 7), op(isa.OpShl, ud(2), ud(2), isa.ImmUD(1)), jump(isa.OpWhile, isa.PredNormal, 3, 0),
		}, gpu.Vec4{6, 6, 6, 8}},
		"scratch":                        {[]isa.Inst{spill(abi.ScratchWrite, 1), spill(abi.ScratchRead, 2), awaitMessage}, gpu.Vec4{0, 1, 2, 3}},
		"moves keep denormals":           {[]isa.Inst{op(isa.OpMov, f(2), f(1))}, gpu.Vec4{0, 1, 2, 3}},
		"arithmetic flushes":             {[]isa.Inst{op(isa.OpMul, f(2), f(1), isa.ImmF(1))}, gpu.Vec4{}},
		"vector of floats":               {[]isa.Inst{op(isa.OpMov, f(2), isa.Imm(isa.VF, 0xc0483000))}, vec(0, 1, 3, -2)},
		"conversion clamps":              {[]isa.Inst{op(isa.OpMov, ud(2), isa.ImmF(1e20))}, gpu.Vec4{^u32(0), ^u32(0), ^u32(0), ^u32(0)}},
		"dead channels may be unwritten": {[]isa.Inst{but(op(isa.OpAdd, ud(2), ud(1), ud(1)), noMask)}, gpu.Vec4{0, 2, 4, 6}},
	} {
		if got, err := runFour(t, c.body...); err != nil || got != c.want {
			t.Errorf("%s: got %v, %v; want %v", name, got, err, c.want)
		}
	}
}

func TestFaults(t *testing.T) {
	read := message(abi.Message{Kind: abi.UntypedRead, SIMD: 8, Components: 1}, 2, 3, 0, isa.Lengths{Src0: 1, Dst: 1})
	zero := op(isa.OpMov, ud(3), isa.ImmUD(0))
	for want, body := range map[string][]isa.Inst{
		"reads g9<8,8,1>UD, which is unwritten":   {op(isa.OpAdd, ud(2), ud(1), ud(9))},
		"reads g1.5<0,1,0>UD, which is unwritten": {op(isa.OpAdd, ud(2), ud(1), isa.Scalar(1, 5, isa.UD))},
		"register 1 of the payload is unwritten":  {op(isa.OpMov, ud(2), ud(9))},
		"reads g2<8,8,1>UD, which is unwritten":   {spill(abi.ScratchRead, 2), awaitMessage, op(isa.OpNot, ud(2), ud(2))},
		"unwritten flag":                          {but(op(isa.OpMov, ud(2), ud(1)), func(in *isa.Inst) { in.Pred = isa.PredNormal })},
		"needs $0.dst: g2":                        {zero, read, op(isa.OpNot, ud(2), ud(2))},
		"a response of 1 registers":               {zero, but(read, func(in *isa.Inst) { in.Desc += 1 << 20 }), awaitMessage},
		"no surface 5":                            {zero, but(read, func(in *isa.Inst) { in.Desc += 5 })},
		"not aligned":                             {op(isa.OpMov, ud(3), ud(1)), read},
		"locates the thread's scratch":            {op(isa.OpMov, ud(0), ud(1)), op(isa.OpNot, ud(0), ud(0)), spill(abi.ScratchWrite, 1), awaitMessage},
		"has not sent":                            {{Op: isa.OpSync, Func: isa.SyncBar, ExecSize: 1}},
		"needs $0.dst: g7": {
			zero, but(read, func(in *isa.Inst) { in.Dst = ud(7) }),
			op(isa.OpMov, isa.A0(isa.UW), isa.ImmUW(7*32)), op(isa.OpMov, ud(2), isa.Gather(0, isa.UD)),
		},
		"wait elsewhere": { // The halt jumps past the endif, where the other channels wait.
			op(isa.OpMov, ud(2), ud(1)), compare(isa.CondLT, ud(1), 1), jump(isa.OpIf, isa.PredNormal, 7, 7),
			jump(isa.OpHalt, isa.PredNone, 8, 9), zero, jump(isa.OpEndif, isa.PredNone, 8, 0), jump(isa.OpHalt, isa.PredNone, 9, 9),
		},
	} {
		if _, err := runFour(t, body...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestEndlessLoop(t *testing.T) {
	if _, err := runFour(t, op(isa.OpMov, ud(2), ud(1)), jump(isa.OpWhile, isa.PredNone, 2, 0)); !errors.Is(err, gpu.ErrEndless) {
		t.Errorf("got %v", err)
	}
}

func TestMismatchedStages(t *testing.T) {
	from, to := abi.State{Stage: ir.Vertex, Out: generics(true, 2)}, abi.State{Stage: ir.Geometry, In: generics(false, 2)}
	if err := checkLink(&from, &to); err == nil || !strings.Contains(err.Error(), "written at dword 8 and read at 0") {
		t.Errorf("got %v", err)
	}
}

func BenchmarkInstructions(b *testing.B) {
	f := func(reg int) isa.Operand { return isa.GRF(reg, isa.F) }
	body := []isa.Inst{op(isa.OpMov, f(2), ud(1))}
	for range 100 {
		body = append(body, op(isa.OpMad, f(3), f(2), f(2), isa.Scalar(2, 1, isa.F)), op(isa.OpMul, f(4), f(3).Neg(), isa.ImmF(0.5)),
			op(isa.OpMov, ud(5), ud(4)), op(isa.OpAdd, ud(6), ud(5), ud(1)), compare(isa.CondLT, ud(6), 9))
	}
	e, err := kernelOf(b, body...)
	if err != nil {
		b.Fatal(err)
	}
	env, group := &gpu.Env{Budget: 1 << 60}, &gpu.Workgroup{Size: [3]u32{8, 1, 1}}
	for b.Loop() {
		if err := e.RunWorkgroup(env, group); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(body)), "ns/inst")
}
