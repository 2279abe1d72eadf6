package sim

import (
	"cmp"
	"math"
	"math/bits"

	"github.com/shaderdb/shaderdb/compiler/internal/pick"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target/internal/simt"
	"github.com/shaderdb/shaderdb/compiler/target/vivante/isa"
)

func float(word uint32) float32 { return math.Float32frombits(word) }

func rounded(x float64) uint32 { return math.Float32bits(float32(x)) }

// oneIf returns the float 1 or 0.
func oneIf(holds bool) uint32 { return rounded(pick.Bit[float64](holds)) }

func modify(word uint32, s *isa.Src, isFloat bool) uint32 {
	negate := s.Neg != (s.Abs && word&simt.SignBit != 0)
	switch {
	case !negate:
		return word
	case isFloat:
		return word ^ simt.SignBit
	}
	return -word
}

func saturate(word uint32) uint32 {
	if x := float(word); x > 0 {
		return math.Float32bits(min(x, 1))
	}
	return 0
}

func holds(in *isa.Inst, a, b uint32) bool {
	if !in.Cond.IsBinary() {
		b = 0
	}
	switch in.Type {
	case isa.F32:
		return compare(in.Cond, float(a), float(b))
	case isa.S32:
		return compare(in.Cond, int32(a), int32(b))
	}
	return compare(in.Cond, a, b)
}

func compare[T cmp.Ordered](cond isa.Cond, a, b T) bool {
	switch cond {
	case isa.GT, isa.GTZero:
		return a > b
	case isa.LT, isa.LTZero:
		return a < b
	case isa.GE, isa.GEZero:
		return a >= b
	case isa.LE, isa.LEZero:
		return a <= b
	case isa.EQ, isa.Zero:
		return a == b
	case isa.NE, isa.NonZero:
		return a != b
	}
	return true
}

func dot(a, b []uint32) uint32 {
	sum := float32(float(a[0]) * float(b[0]))
	for i := 1; i < len(a); i++ {
		sum += float32(float(a[i]) * float(b[i]))
	}
	return ir.FlushDenormal(math.Float32bits(sum))
}

// compute works out one lane from the three source slots.
func compute(in *isa.Inst, a, b, c uint32) uint32 {
	switch {
	case in.Op == isa.Convert && in.Type == isa.F16:
		return uint32(ir.EncodeFloat(float64(float(a)), 16))
	case in.Op == isa.Convert:
		return rounded(ir.DecodeFloat(uint64(uint16(a)), 16))
	case in.Type == isa.F32 && in.Op == isa.Mad:
		return simt.FlushedMultiplyAdd(a, b, c)
	case in.Type == isa.F32:
		wide := func(word uint32) float64 { return float64(float(ir.FlushDenormal(word))) }
		return ir.FlushDenormal(rounded(computeFloat(in.Op, wide(a), wide(b), wide(c))))
	}
	return computeInteger(in.Op, in.Type == isa.S32, a, b, c)
}

func computeFloat(op isa.Op, a, b, c float64) float64 {
	switch op {
	case isa.Add:
		return a + c
	case isa.Mul:
		return a * b
	case isa.Rcp:
		return 1 / c
	case isa.Rsq:
		return 1 / math.Sqrt(c)
	case isa.Sqrt:
		return math.Sqrt(c)
	case isa.Exp:
		return math.Exp2(c)
	case isa.Log:
		return math.Log2(c)
	case isa.Sin:
		return math.Sin(math.Pi * c)
	case isa.Cos:
		return math.Cos(math.Pi * c)
	case isa.Frc:
		return c - math.Floor(c)
	case isa.Floor:
		return math.Floor(c)
	case isa.Ceil:
		return math.Ceil(c)
	case isa.Sign:
		return float64(float(oneIf(c > 0)) - float(oneIf(c < 0)))
	}
	return math.NaN()
}

func computeInteger(op isa.Op, signed bool, a, b, c uint32) uint32 {
	widen, least, most := func(x uint32) int64 { return int64(x) }, 0.0, float64(math.MaxUint32)
	if signed {
		widen, least, most = func(x uint32) int64 { return int64(int32(x)) }, math.MinInt32, math.MaxInt32
	}
	switch op {
	case isa.Add:
		return a + c
	case isa.MulLow:
		return a * b
	case isa.MulHigh:
		return uint32(widen(a) * widen(b) >> 32)
	case isa.IAbs:
		return uint32(max(widen(c), -widen(c)))
	case isa.Sign:
		return uint32(cmp.Compare(widen(c), 0))
	case isa.ShiftLeft:
		return a << (c % 32)
	case isa.ShiftRight:
		return uint32(widen(a) >> (c % 32))
	case isa.And:
		return a & c
	case isa.Or:
		return a | c
	case isa.Xor:
		return a ^ c
	case isa.Not:
		return ^c
	case isa.LeadZero:
		return uint32(bits.LeadingZeros32(c))
	case isa.PopCount:
		return uint32(bits.OnesCount32(c))
	case isa.BitReverse:
		return bits.Reverse32(a)
	case isa.I2F:
		return rounded(float64(widen(a)))
	case isa.F2I:
		if x := float64(float(a)); !math.IsNaN(x) {
			return uint32(int64(max(least, min(x, most))))
		}
	}
	return 0
}
