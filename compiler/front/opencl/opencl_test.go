package opencl

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/shaderdb/shaderdb/compiler/front/internal/stdlib"
	"github.com/shaderdb/shaderdb/compiler/internal/pick"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// fold builds a function on constants, which the builder works out as it goes.
func fold(t *testing.T, build func(b Builder) ir.Value) uint64 {
	t.Helper()
	b := Builder{Builder: stdlib.Builder{Builder: &folder.builder}, Program: &folder.program}
	s := b.Program.NewShader(ir.Compute)
	_, f := s.NewFunc("main")
	b.Start(s, f)
	bits, ok := f.Const(build(b))
	if !ok {
		t.Fatal("the result is no constant")
	}
	return bits
}

var folder struct {
	builder ir.Builder
	program ir.Program
}

func apply(t *testing.T, name string, scalar ir.Type, operands ...uint64) uint64 {
	t.Helper()
	f := &functions[slices.IndexFunc(functions[:], func(f Function) bool { return f.name == name })]
	return fold(t, func(b Builder) ir.Value {
		var values []ir.Value
		for _, bits := range operands {
			values = append(values, b.Const(scalar, bits))
		}
		result, _ := b.Apply(f, values...)
		return result
	})
}

// The limits are OpenCL's, less a unit or more for the hardware's exp2, which folding rounds correctly.
func TestAccuracy(t *testing.T) {
	special := []float64{0, math.Copysign(0, -1), 1, -1, 0.49999997, 2.5, -2.5, 88.72, 89, -87, 38.5, 1e30, -1e30, 1e-40, math.Inf(1), math.Inf(-1), math.NaN()}
	for _, c := range []struct {
		name  string
		exact func(float64) float64
		ulps  float64
	}{
		{"exp", math.Exp, 1.5}, {"exp10", func(x float64) float64 { return math.Pow(10, x) }, 1.9},
		{"log", math.Log, 2}, {"log2", func(x float64) float64 { return math.Log(x) / math.Ln2 }, 2.5}, {"log10", math.Log10, 2.5}, {"round", math.Round, 0},
	} {
		r, worst := rand.New(rand.NewPCG(1, 2)), 0.0
		for i := range 30000 {
			x := [...]float32{math.Float32frombits(r.Uint32()), 170*r.Float32() - 85, 0.5 + r.Float32()}[i%3]
			if i < len(special) {
				x = float32(special[i])
			}
			got, want := ir.DecodeFloat(apply(t, c.name, ir.F32, uint64(math.Float32bits(x))), 32), c.exact(float64(x))
			off := math.Abs(got-want) / math.Ldexp(1, max(math.Ilogb(want), -126)-23)
			if got == float64(float32(want)) || math.IsNaN(got) && math.IsNaN(want) {
				continue
			}
			if worst = max(worst, off); !(off <= c.ulps) {
				t.Fatalf("%s(%v) is %v, want %v: %.2f units off", c.name, x, got, want, off)
			}
		}
		t.Logf("%s: %.2f units", c.name, worst)
	}
}

func valueOf(n Number, bits uint64) *big.Int {
	if n.Signed {
		return big.NewInt(ir.SignExtend(bits, n.Bits()))
	}
	return new(big.Int).SetUint64(bits & n.Mask())
}

func saturated(n Number, x *big.Int) uint64 {
	switch {
	case x.Cmp(valueOf(n, n.least())) < 0:
		return n.least()
	case x.Cmp(valueOf(n, n.most())) > 0:
		return n.most()
	}
	return new(big.Int).And(x, new(big.Int).SetUint64(n.Mask())).Uint64()
}

// awkward returns an integer that is often near a power of two, or its negative.
func awkward(r *rand.Rand) uint64 {
	n := [...]uint64{r.Uint64() >> r.IntN(64), 1<<r.IntN(64) + r.Uint64N(3) - 1}[r.IntN(2)]
	return [...]uint64{n, -n}[r.IntN(2)]
}

func randomInteger(r *rand.Rand) Number {
	return Number{ir.I8.WithBits(8 << r.IntN(4)), r.IntN(2) == 0}
}

func TestSaturatingArithmetic(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 5000 {
		n, operands := randomInteger(r), []uint64{awkward(r), awkward(r), awkward(r)}
		x, y, z := valueOf(n, operands[0]), valueOf(n, operands[1]), valueOf(n, operands[2])
		sum := new(big.Int).Add(x, y)
		for name, want := range map[string]*big.Int{
			"add_sat": sum, "sub_sat": new(big.Int).Sub(x, y), "mad_sat": z.Add(z, new(big.Int).Mul(x, y)),
			"hadd": new(big.Int).Rsh(sum, 1), "rhadd": new(big.Int).Rsh(new(big.Int).Add(sum, big.NewInt(1)), 1),
		} {
			if got := apply(t, pick.If(n.Signed, "s_", "u_")+name, n.Type, operands...); got != saturated(n, want) {
				t.Fatalf("%s of %#x as %v is %#x, want %#x", name, operands, n, got, saturated(n, want))
			}
		}
	}
}

func TestConversions(t *testing.T) {
	modes := [...]big.RoundingMode{stdlib.ToEven: big.ToNearestEven, stdlib.ToZero: big.ToZero, stdlib.Up: big.ToPositiveInf, stdlib.Down: big.ToNegativeInf}
	rounders := [...]func(float64) float64{stdlib.ToEven: math.RoundToEven, stdlib.ToZero: math.Trunc, stdlib.Up: math.Ceil, stdlib.Down: math.Floor}
	r := rand.New(rand.NewPCG(5, 6))
	for range 20000 {
		from, to, bits, mode := randomInteger(r), randomInteger(r), awkward(r), stdlib.Rounding(r.IntN(4))
		if got := fold(t, func(b Builder) ir.Value { return b.IntToInt(b.Const(from.Type, bits), from.Signed, to) }); got != saturated(to, valueOf(from, bits)) {
			t.Fatalf("%v as %v is %#x", valueOf(from, bits), to, got)
		}

		float, precision := ir.F32, uint(24)
		if r.IntN(2) == 0 {
			float, precision = ir.F64, 53
		}
		want, _ := new(big.Float).SetPrec(precision).SetMode(modes[mode]).SetInt(valueOf(from, bits)).Float64()
		got := fold(t, func(b Builder) ir.Value { return b.IntToFloat(b.Const(from.Type, bits), from.Signed, float, mode) })
		if ir.DecodeFloat(got, float.Bits()) != want {
			t.Fatalf("%v as %v, %v, is %v", valueOf(from, bits), float, modes[mode], ir.DecodeFloat(got, float.Bits()))
		}

		x := math.Ldexp(want, r.IntN(5)-2)
		whole, _ := big.NewFloat(rounders[mode](x)).Int(nil)
		if got := fold(t, func(b Builder) ir.Value { return b.FloatToInt(b.Float(float, x), to, mode, true) }); got != saturated(to, whole) {
			t.Fatalf("%v as %v, %v, is %#x", x, to, modes[mode], got)
		}
	}
}

func TestDamagedPrintBuffers(t *testing.T) {
	for _, records := range []string{"\x02\x00\x00\x00", "\xff\x00\x00\x00", "\x04\x00\x00\x00", "\x08\x00\x00\x00\x08\x00\x01\x00"} {
		if _, err := Printed(append(NewPrintBuffer(0), records...), nil); err == nil {
			t.Errorf("%q is taken for records", records)
		}
	}
}
