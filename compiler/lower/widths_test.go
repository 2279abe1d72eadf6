package lower_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/interp"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/lower"
)

const (
	invocations = 1024
	recordBytes = 40 // four operands and a result
)

// awkward returns a lane that is often at the edge of its type, or close to the lane before.
func awkward(r *rand.Rand, t ir.Type, before uint64) uint64 {
	edges := [...]float64{0, 0.5, 1, 1.5, 2.5, 3, 0x1p31, 0x1p52, 0x1p53, 0x1p-1022, 0x1p-1074, 0x1p-127, 0x1p-149, 65520, math.MaxFloat64, math.Inf(1), math.NaN()}
	sign := r.Uint64N(2) << (t.Bits() - 1)
	switch kind := r.IntN(6); {
	case kind == 0:
		return (before + r.Uint64N(3) - 1 ^ sign) & t.Mask()
	case kind == 1 && t.IsFloat():
		return ir.EncodeFloat(edges[r.IntN(len(edges))], t.Bits()) ^ sign
	case kind == 2 && t.IsFloat():
		return ir.EncodeFloat(math.Ldexp(float64(r.Uint64()>>r.IntN(64)), r.IntN(80)-70), t.Bits()) ^ sign
	case kind <= 3:
		return (r.Uint64()>>r.IntN(65)<<r.IntN(2) - r.Uint64N(2) ^ sign) & t.Mask()
	}
	return r.Uint64() & t.Mask()
}

// defined reports whether the op table says what an op gives for some operands.
func defined(op ir.Op, from, to ir.Type, x [4]uint64) bool {
	switch op {
	case ir.OpIDiv, ir.OpUDiv, ir.OpIRem, ir.OpURem:
		return x[1] != 0
	case ir.OpIBitExtract, ir.OpUBitExtract:
		return x[1]+x[2] <= uint64(from.Bits())
	case ir.OpBitInsert:
		return x[2]+x[3] <= uint64(from.Bits())
	case ir.OpF2I:
		return math.Abs(ir.DecodeFloat(x[0], from.Bits())) < math.Ldexp(1, to.Bits()-1)
	case ir.OpF2U:
		f := ir.DecodeFloat(x[0], from.Bits())
		return f >= 0 && f < math.Ldexp(1, to.Bits())
	}
	return true
}

// resized returns a program that applies an op to each record of a buffer, with only 32-bit integers left in it.
func resized(t *testing.T, op ir.Op, operands []ir.Type, to ir.Type) *ir.Program {
	p := &ir.Program{Resources: []ir.Resource{{Kind: ir.StorageBuffer}}}
	s := p.NewShader(ir.Compute)
	_, f := s.NewFunc("main")
	var r ir.Rewriter
	b := &r.Builder
	b.Start(s, f)
	access := ir.ImmOf(ir.AlignedAccess(ir.Storage, 8))
	field := func(i int) ir.Value {
		return b.Binary(ir.OpIAdd, b.Binary(ir.OpIMul, b.SystemValue(ir.SysLocalIndex), b.Int(recordBytes)), b.Int(8*i))
	}
	var args []ir.Value
	for i, operand := range operands {
		args = append(args, b.Emit(ir.OpLoadMem, operand, access, b.Int(0), field(i)))
	}
	b.Flags = ir.Exact
	result := b.Emit(op, to, 0, args...)
	if to == ir.Bool {
		result = b.Convert(ir.OpB2I, ir.I32, result)
	}
	b.Emit(ir.OpStoreMem, ir.Void, access, b.Int(0), field(4), result)
	b.Return()

	target := &ir.Capabilities{Scalar: true, MaxAccessBytes: 16}
	lower.Configure(b, target)
	b.Simplify = true
	if err := new(lower.Resizer).Run(&r, s, target); err != nil {
		t.Fatal(err)
	}
	r.Compact(s, f)
	for v := range f.End() {
		if left := f.Type(v); left.Bits() == 8 || left.Bits() == 64 {
			t.Fatalf("a %v of type %v is left", f.Op(v), left)
		}
	}
	if err := p.Validate(); err != nil {
		t.Fatal(err)
	}
	return p
}

func checkResized(t *testing.T, op ir.Op, from, to ir.Type) {
	t.Run(fmt.Sprint(op, "/", from, "/", to), func(t *testing.T) {
		var operands []ir.Type
		for _, operand := range op.Info().Args {
			operands = append(operands, map[bool]ir.Type{false: from, true: ir.I32}[operand == ir.Ints])
		}
		r, data := rand.New(rand.NewPCG(uint64(op), uint64(from))), make(gpu.Buffer, invocations*recordBytes)
		var inputs [invocations][4]uint64
		for n := range inputs {
			x := &inputs[n]
			for i, operand := range operands {
				switch x[i] = awkward(r, operand, x[max(i-1, 0)]); {
				case operand != from:
					x[i] = r.Uint64N(uint64(from.Bits()) + 1)
				case op == ir.OpFFma && i == 2 && n%4 == 0: // so that nearly all of the product cancels
					x[i] = math.Float64bits(-math.Float64frombits(x[0]) * math.Float64frombits(x[1]))
				}
				data.Store(uint32(n*recordBytes+8*i), 8, x[i]|r.Uint64()&^operand.Mask())
			}
		}
		env := &gpu.Env{Resources: gpu.Resources{{Buffer: data}}, Budget: 1 << 30}
		if err := interp.New(resized(t, op, operands, to)).RunWorkgroup(env, &gpu.Workgroup{Size: [3]uint32{invocations, 1, 1}}); err != nil {
			t.Fatal(err)
		}
		isNaN := func(bits uint64) bool { return to.IsFloat() && math.IsNaN(ir.DecodeFloat(bits, to.Bits())) }
		for n, x := range inputs {
			want := op.Info().Eval(ir.Sizes{In: from.Bits(), Out: to.Bits()}, x[0], x[1], x[2], x[3])
			if got := data.Load(uint32(n*recordBytes+32), to.Bytes()); defined(op, from, to, x) && got != want && (!isNaN(got) || !isNaN(want)) {
				t.Fatalf("of %#x is %#x, want %#x", x[:len(operands)], got, want)
			}
		}
	})
}

func resultOf(op ir.Op, operand ir.Type) ir.Type {
	switch op.Info().Result {
	case ir.Bools:
		return ir.Bool
	case ir.Ints:
		return ir.I32
	}
	return operand
}

func TestResizedIntegersMatchTheOpTable(t *testing.T) {
	sizes := []ir.Type{ir.I8, ir.I16, ir.I64}
	for i, from := range sizes {
		for op := ir.OpIEq; op <= ir.OpBitInsert; op++ {
			checkResized(t, op, from, resultOf(op, from))
		}
		for _, other := range append([]ir.Type{ir.I32}, sizes[:i]...) {
			for _, op := range []ir.Op{ir.OpI2I, ir.OpU2U} {
				checkResized(t, op, from, other)
				checkResized(t, op, other, from)
			}
		}
		for _, float := range []ir.Type{ir.F16, ir.F32, ir.F64} {
			checkResized(t, ir.OpI2F, from, float)
			checkResized(t, ir.OpU2F, from, float)
			checkResized(t, ir.OpF2I, float, from)
			checkResized(t, ir.OpF2U, float, from)
		}
	}
}

func TestSoftwareDoublesAreCorrectlyRounded(t *testing.T) {
	for _, op := range []ir.Op{
		ir.OpFNeg, ir.OpFAbs, ir.OpFSat, ir.OpFSign, ir.OpFFloor, ir.OpFCeil, ir.OpFTrunc, ir.OpFRoundEven, ir.OpFFract, ir.OpFRcp, ir.OpFRsq,
		ir.OpFSqrt, ir.OpFAdd, ir.OpFMul, ir.OpFDiv, ir.OpFMin, ir.OpFMax, ir.OpFFma, ir.OpFEq, ir.OpFNe, ir.OpFLt, ir.OpFGe,
	} {
		checkResized(t, op, ir.F64, resultOf(op, ir.F64))
	}
	for _, float := range []ir.Type{ir.F16, ir.F32} {
		checkResized(t, ir.OpF2F, ir.F64, float)
		checkResized(t, ir.OpF2F, float, ir.F64)
	}
	checkResized(t, ir.OpI2F, ir.I32, ir.F64)
	checkResized(t, ir.OpU2F, ir.I32, ir.F64)
	checkResized(t, ir.OpF2I, ir.F64, ir.I32)
	checkResized(t, ir.OpF2U, ir.F64, ir.I32)
}

func TestBytesThatOnlyComeFromHalvesAreResized(t *testing.T) {
	p := &ir.Program{Resources: []ir.Resource{{Kind: ir.StorageBuffer}}}
	s := p.NewShader(ir.Compute)
	_, f := s.NewFunc("main")
	var r ir.Rewriter
	b := &r.Builder
	b.Start(s, f)
	half := b.Convert(ir.OpU2U, ir.I16, b.SystemValue(ir.SysLocalIndex))
	swapped := b.Emit(ir.OpPack, ir.I16, 0, b.Convert(ir.OpHighHalf, ir.I8, half), b.Convert(ir.OpU2U, ir.I8, half))
	b.Emit(ir.OpStoreMem, ir.Void, ir.ImmOf(ir.AlignedAccess(ir.Storage, 4)), b.Int(0), b.Int(0), b.Convert(ir.OpU2U, ir.I32, swapped))
	b.Return()
	if err := new(lower.Resizer).Run(&r, s, &ir.Capabilities{Scalar: true}); err != nil {
		t.Fatal(err)
	}
	for v := range f.End() {
		if f.Type(v) == ir.I8 {
			t.Errorf("a %v of a byte is left", f.Op(v))
		}
	}
}
