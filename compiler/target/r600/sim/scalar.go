package sim

import (
	"math"
	"math/bits"
	"sync"

	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/internal/pick"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target/internal/simt"
	"github.com/shaderdb/shaderdb/compiler/target/r600/isa"
)

const floatOne = 0x3f800000

func toFloat(x uint32) float32 { return math.Float32frombits(ir.FlushDenormal(x)) }
func toBits(x float32) uint32  { return ir.FlushDenormal(math.Float32bits(x)) }

func truth(holds bool) uint32 { return -pick.Bit[uint32](holds) }

func multiply(x, y float32, ieee bool) float32 {
	if !ieee && (x == 0 || y == 0) {
		return 0
	}
	return toFloat(toBits(x * y))
}

// minimum and maximum drop a NaN.
func minimum[F float32 | float64](x, y F) F {
	switch {
	case math.IsNaN(float64(x)):
		return y
	case math.IsNaN(float64(y)):
		return x
	}
	return min(x, y)
}

func maximum[F float32 | float64](x, y F) F { return -minimum(-x, -y) }

type scalarFunc func(a, b, c uint32) uint32

func unary(f func(float64) float64) scalarFunc {
	return func(a, _, _ uint32) uint32 { return toBits(float32(f(float64(toFloat(a))))) }
}

func binary(f func(x, y float32) float32) scalarFunc {
	return func(a, b, _ uint32) uint32 { return toBits(f(toFloat(a), toFloat(b))) }
}

// turns makes a function of an angle in whole turns, which is 0 far from the origin.
func turns(f func(float64) float64) scalarFunc {
	const limit = 256
	return unary(func(x float64) float64 {
		if math.Abs(x) > limit {
			return 0
		}
		return f(2 * math.Pi * (x - math.Round(x)))
	})
}

// toInteger rounds as arithmetic does, and saturates.
func toInteger(least, most float64) scalarFunc {
	return func(a, _, _ uint32) uint32 {
		if x := float64(toFloat(a)); !math.IsNaN(x) {
			return uint32(int64(min(max(math.RoundToEven(x), least), most)))
		}
		return 0
	}
}

func orNone(x uint32, count int) uint32 { return uint32(count) | truth(x == 0) }

func extract[I int32 | uint32](a, offset, width uint32) uint32 {
	if offset, width = offset&31, width&31; offset+width < 32 {
		return uint32(I(a)<<(32-offset-width)>>(32-width)) & truth(width != 0)
	}
	return uint32(I(a) >> offset)
}

// scalarOps has what each op does in one lane of one slot, if that is all it looks at.
var scalarOps = sync.OnceValue(func() []scalarFunc {
	table := make([]scalarFunc, isa.LDS(0))
	for op := range table {
		for _, family := range [...]func(isa.Op) scalarFunc{floatOp, integerOp, bitOp, comparingOp, specialOp} {
			if f := family(isa.Op(op)); f != nil {
				table[op] = f
			}
		}
	}
	return table
})

func floatOp(op isa.Op) scalarFunc {
	switch op {
	case isa.OpMov:
		return func(a, _, _ uint32) uint32 { return a }
	case isa.OpAdd:
		return func(a, b, _ uint32) uint32 { return toBits(toFloat(a) + toFloat(b)) }
	case isa.OpMul, isa.OpMulIEEE:
		return func(a, b, _ uint32) uint32 { return toBits(multiply(toFloat(a), toFloat(b), op == isa.OpMulIEEE)) }
	case isa.OpMulAdd, isa.OpMulAddIEEE:
		return func(a, b, c uint32) uint32 {
			return toBits(multiply(toFloat(a), toFloat(b), op == isa.OpMulAddIEEE) + toFloat(c))
		}
	case isa.OpFma:
		return simt.FlushedMultiplyAdd
	case isa.OpMaxDX10:
		return binary(maximum)
	case isa.OpMinDX10:
		return binary(minimum)
	case isa.OpFract:
		return unary(func(x float64) float64 { return x - math.Floor(x) })
	case isa.OpTrunc:
		return unary(math.Trunc)
	case isa.OpCeil:
		return unary(math.Ceil)
	case isa.OpRoundEven:
		return unary(math.RoundToEven)
	case isa.OpFloor:
		return unary(math.Floor)
	}
	return nil
}

func specialOp(op isa.Op) scalarFunc {
	switch op {
	case isa.OpExp:
		return unary(math.Exp2)
	case isa.OpLog:
		return unary(math.Log2)
	case isa.OpLogClamped:
		return unary(func(x float64) float64 { return max(math.Log2(x), -math.MaxFloat32) })
	case isa.OpRecip:
		return unary(func(x float64) float64 { return 1 / x })
	case isa.OpRecipSqrt:
		return unary(func(x float64) float64 { return 1 / math.Sqrt(x) })
	case isa.OpSqrt:
		return unary(math.Sqrt)
	case isa.OpSin:
		return turns(math.Sin)
	case isa.OpCos:
		return turns(math.Cos)
	case isa.OpFltToInt:
		return toInteger(math.MinInt32, math.MaxInt32)
	case isa.OpFltToUint:
		return toInteger(0, math.MaxUint32)
	case isa.OpIntToFlt:
		return func(a, _, _ uint32) uint32 { return toBits(float32(int32(a))) }
	case isa.OpUintToFlt:
		return func(a, _, _ uint32) uint32 { return toBits(float32(a)) }
	case isa.OpFlt32To16:
		return func(a, _, _ uint32) uint32 { return uint32(ir.EncodeFloat(float64(toFloat(a)), 16)) }
	case isa.OpFlt16To32:
		return func(a, _, _ uint32) uint32 { return toBits(float32(ir.DecodeFloat(uint64(uint16(a)), 16))) }
	}
	return nil
}

func integerOp(op isa.Op) scalarFunc {
	const low24 = 1<<24 - 1
	switch op {
	case isa.OpAddInt:
		return func(a, b, _ uint32) uint32 { return a + b }
	case isa.OpSubInt:
		return func(a, b, _ uint32) uint32 { return a - b }
	case isa.OpMaxInt:
		return func(a, b, _ uint32) uint32 { return uint32(max(int32(a), int32(b))) }
	case isa.OpMinInt:
		return func(a, b, _ uint32) uint32 { return uint32(min(int32(a), int32(b))) }
	case isa.OpMaxUint:
		return func(a, b, _ uint32) uint32 { return max(a, b) }
	case isa.OpMinUint:
		return func(a, b, _ uint32) uint32 { return min(a, b) }
	case isa.OpMulLoInt:
		return func(a, b, _ uint32) uint32 { return a * b }
	case isa.OpMulHiInt:
		return func(a, b, _ uint32) uint32 { return uint32(int64(int32(a)) * int64(int32(b)) >> 32) }
	case isa.OpMulHiUint:
		return func(a, b, _ uint32) uint32 { return uint32(uint64(a) * uint64(b) >> 32) }
	case isa.OpMulUint24:
		return func(a, b, _ uint32) uint32 { return (a & low24) * (b & low24) }
	case isa.OpMulAddUint24:
		return func(a, b, c uint32) uint32 { return (a&low24)*(b&low24) + c }
	}
	return nil
}

func bitOp(op isa.Op) scalarFunc {
	switch op {
	case isa.OpAshr:
		return func(a, b, _ uint32) uint32 { return uint32(int32(a) >> (b & 31)) }
	case isa.OpLshr:
		return func(a, b, _ uint32) uint32 { return a >> (b & 31) }
	case isa.OpLshl:
		return func(a, b, _ uint32) uint32 { return a << (b & 31) }
	case isa.OpAnd:
		return func(a, b, _ uint32) uint32 { return a & b }
	case isa.OpOr:
		return func(a, b, _ uint32) uint32 { return a | b }
	case isa.OpXor:
		return func(a, b, _ uint32) uint32 { return a ^ b }
	case isa.OpNot:
		return func(a, _, _ uint32) uint32 { return ^a }
	case isa.OpBfrev:
		return func(a, _, _ uint32) uint32 { return bits.Reverse32(a) }
	case isa.OpBcnt:
		return func(a, _, _ uint32) uint32 { return uint32(bits.OnesCount32(a)) }
	case isa.OpFfbhUint:
		return func(a, _, _ uint32) uint32 { return orNone(a, bits.LeadingZeros32(a)) }
	case isa.OpFfbhInt:
		return func(a, _, _ uint32) uint32 { a ^= uint32(int32(a) >> 31); return orNone(a, bits.LeadingZeros32(a)) }
	case isa.OpFfbl:
		return func(a, _, _ uint32) uint32 { return orNone(a, bits.TrailingZeros32(a)) }
	case isa.OpBfm:
		return func(a, b, _ uint32) uint32 { return (1<<(a&31) - 1) << (b & 31) }
	case isa.OpBfi:
		return func(a, b, c uint32) uint32 { return a&b | c&^a }
	case isa.OpBfeUint:
		return extract[uint32]
	case isa.OpBfeInt:
		return extract[int32]
	}
	return nil
}

// comparison returns the test that an op makes of its first operand.
func comparison(op isa.Op) func(a, b uint32) bool {
	switch op {
	case isa.OpSetE, isa.OpSetEDX10, isa.OpPredE, isa.OpKillE, isa.OpCndE:
		return func(a, b uint32) bool { return toFloat(a) == toFloat(b) }
	case isa.OpSetGT, isa.OpSetGTDX10, isa.OpPredGT, isa.OpKillGT, isa.OpCndGT:
		return func(a, b uint32) bool { return toFloat(a) > toFloat(b) }
	case isa.OpSetGE, isa.OpSetGEDX10, isa.OpPredGE, isa.OpKillGE, isa.OpCndGE:
		return func(a, b uint32) bool { return toFloat(a) >= toFloat(b) }
	case isa.OpSetNE, isa.OpSetNEDX10, isa.OpPredNE, isa.OpKillNE:
		return func(a, b uint32) bool { return toFloat(a) != toFloat(b) }
	case isa.OpSetEInt, isa.OpPredEInt, isa.OpKillEInt, isa.OpCndEInt:
		return func(a, b uint32) bool { return a == b }
	case isa.OpSetGTInt, isa.OpPredGTInt, isa.OpKillGTInt, isa.OpCndGTInt:
		return func(a, b uint32) bool { return int32(a) > int32(b) }
	case isa.OpSetGEInt, isa.OpPredGEInt, isa.OpKillGEInt, isa.OpCndGEInt:
		return func(a, b uint32) bool { return int32(a) >= int32(b) }
	case isa.OpSetNEInt, isa.OpPredNEInt, isa.OpKillNEInt:
		return func(a, b uint32) bool { return a != b }
	case isa.OpSetGTUint, isa.OpPredGTUint, isa.OpKillGTUint:
		return func(a, b uint32) bool { return a > b }
	case isa.OpSetGEUint, isa.OpPredGEUint, isa.OpKillGEUint:
		return func(a, b uint32) bool { return a >= b }
	}
	return nil
}

func comparingOp(op isa.Op) scalarFunc {
	switch holds := comparison(op); {
	case holds == nil:
		return nil
	case op.HasThreeOperands():
		return func(a, b, c uint32) uint32 { return c ^ (b^c)&truth(holds(a, 0)) }
	case op <= isa.OpSetNE:
		return func(a, b, _ uint32) uint32 { return floatOne & truth(holds(a, b)) }
	default:
		return func(a, b, _ uint32) uint32 { return truth(holds(a, b)) }
	}
}

// doubleOp returns the two words of a result. One of 32 bits is the low word.
func doubleOp(op isa.Op, x, y, z float64) uint64 {
	switch op {
	case isa.OpAdd64:
		x += y
	case isa.OpMul64:
		x *= y
	case isa.OpFma64:
		x = math.FMA(x, y, z)
	case isa.OpMin64:
		x = minimum(x, y)
	case isa.OpMax64:
		x = maximum(x, y)
	case isa.OpFract64:
		x -= math.Floor(x)
	case isa.OpFlt32To64:
		x = float64(toFloat(uint32(math.Float64bits(x) >> 32)))
	case isa.OpFlt64To32:
		return uint64(toBits(float32(x)))
	default:
		return uint64(truth([...]bool{x == y, x != y, x > y, x >= y}[op-isa.OpSetE64]))
	}
	return math.Float64bits(x)
}

// cube returns a direction's t and s on the face that it meets, twice its major component, and the face.
func cube(x, y, z float32) gpu.Vec4 {
	face, along := gpu.OntoCube([3]float32{x, y, z})
	return gpu.Floats([4]float32{along[1], along[0], 2 * [...]float32{x, y, z}[face/2], float32(face)})
}
