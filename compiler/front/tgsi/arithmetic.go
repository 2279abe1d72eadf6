package tgsi

import (
	"math/bits"
	"sync"

	"github.com/shaderdb/shaderdb/compiler/front/internal/stdlib"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// An opcode computes from its sources alone. Its signature has a letter for its result, then one
// for each source: f, i, d and l are a lane of 32-bit floats and integers, and a pair of lanes of
// 64-bit ones; x is the first lane, as a float; 2, 3 and 4 are vectors of floats. A comparison's
// result is b, for all ones, or s, for 1.0. The result v is a vector, or a scalar for all lanes.
type opcode struct {
	signature string
	op        ir.Op
	build     func(b stdlib.Builder, x []ir.Value) ir.Value // where no op does it
}

var letterTypes = map[byte]ir.Type{'f': ir.F32, 'i': ir.I32, 'd': ir.F64, 'l': ir.I64}

func plain(signature string, op ir.Op) opcode { return opcode{signature: signature, op: op} }

func unary(signature string, f func(stdlib.Builder, ir.Value) ir.Value) opcode {
	return opcode{signature: signature, build: func(b stdlib.Builder, x []ir.Value) ir.Value { return f(b, x[0]) }}
}

func built(signature string, f func(b stdlib.Builder, x []ir.Value) ir.Value) opcode {
	return opcode{signature: signature, build: f}
}

func swapped(signature string, op ir.Op) opcode {
	return built(signature, func(b stdlib.Builder, x []ir.Value) ir.Value { return b.Binary(op, x[1], x[0]) })
}

func multiplyAdd(signature string, multiply, add ir.Op) opcode {
	return built(signature, func(b stdlib.Builder, x []ir.Value) ir.Value {
		return b.Binary(add, b.Binary(multiply, x[0], x[1]), x[2])
	})
}

func packNorm(signature string, signed bool) opcode {
	return unary(signature, func(b stdlib.Builder, x ir.Value) ir.Value { return b.PackNorm(x, signed) })
}

func unpackNorm(n int, signed bool) opcode {
	return unary("vi", func(b stdlib.Builder, x ir.Value) ir.Value { return repeated(b, b.UnpackNorm(x, n, signed)) })
}

func repeated(b stdlib.Builder, v ir.Value) ir.Value {
	return b.Map(4, func(i int) ir.Value { return b.Extract(v, i%b.Type(v).Lanes()) })
}

func toAddress(round ir.Op) opcode {
	return unary("if", func(b stdlib.Builder, x ir.Value) ir.Value { return b.Convert(ir.OpF2I, ir.I32, b.Unary(round, x)) })
}

var opcodes = sync.OnceValue(func() map[string]opcode {
	same := func(_ stdlib.Builder, x ir.Value) ir.Value { return x }
	return map[string]opcode{
		"MOV": unary("ff", same), "UARL": unary("ii", same), "ARL": toAddress(ir.OpFFloor), "ARR": toAddress(ir.OpFRoundEven),

		"ADD": plain("fff", ir.OpFAdd), "MUL": plain("fff", ir.OpFMul), "DIV": plain("fff", ir.OpFDiv),
		"MIN": plain("fff", ir.OpFMin), "MAX": plain("fff", ir.OpFMax), "LDEXP": plain("ffi", ir.OpFLdexp),
		"MAD": multiplyAdd("ffff", ir.OpFMul, ir.OpFAdd), "FMA": plain("ffff", ir.OpFFma), "SSG": plain("ff", ir.OpFSign),
		"FRC": plain("ff", ir.OpFFract), "FLR": plain("ff", ir.OpFFloor), "CEIL": plain("ff", ir.OpFCeil),
		"ROUND": plain("ff", ir.OpFRoundEven), "TRUNC": plain("ff", ir.OpFTrunc),
		"RCP": plain("fx", ir.OpFRcp), "RSQ": plain("fx", ir.OpFRsq), "SQRT": plain("fx", ir.OpFSqrt), "POW": plain("fxx", ir.OpFPow),
		"EX2": plain("fx", ir.OpFExp2), "LG2": plain("fx", ir.OpFLog2), "SIN": plain("fx", ir.OpFSin), "COS": plain("fx", ir.OpFCos),
		"DP2": plain("f22", ir.OpFDot), "DP3": plain("f33", ir.OpFDot), "DP4": plain("f44", ir.OpFDot),
		"LRP": built("ffff", func(b stdlib.Builder, x []ir.Value) ir.Value { return b.Mix(x[2], x[1], x[0]) }),
		"CMP": built("ffff", func(b stdlib.Builder, x []ir.Value) ir.Value {
			return b.Select(b.Less(x[0], b.Like(x[0], 0)), x[1], x[2])
		}),
		"UCMP": built("fiff", func(b stdlib.Builder, x []ir.Value) ir.Value {
			return b.Select(b.Binary(ir.OpINe, x[0], b.Int(0)), x[1], x[2])
		}),
		"DST": built("v44", distance), "LIT": unary("v4", lighting), "EXP": unary("vx", exponential), "LOG": unary("vx", logarithm),

		"SEQ": plain("sff", ir.OpFEq), "SNE": plain("sff", ir.OpFNe), "SLT": plain("sff", ir.OpFLt), "SGE": plain("sff", ir.OpFGe),
		"SGT": swapped("sff", ir.OpFLt), "SLE": swapped("sff", ir.OpFGe),
		"FSEQ": plain("bff", ir.OpFEq), "FSNE": plain("bff", ir.OpFNe), "FSLT": plain("bff", ir.OpFLt), "FSGE": plain("bff", ir.OpFGe),
		"USEQ": plain("bii", ir.OpIEq), "USNE": plain("bii", ir.OpINe), "USLT": plain("bii", ir.OpULt), "USGE": plain("bii", ir.OpUGe),
		"ISLT": plain("bii", ir.OpILt), "ISGE": plain("bii", ir.OpIGe),

		"UADD": plain("iii", ir.OpIAdd), "UMUL": plain("iii", ir.OpIMul), "UMAD": multiplyAdd("iiii", ir.OpIMul, ir.OpIAdd),
		"IMUL_HI": plain("iii", ir.OpIMulHigh), "UMUL_HI": plain("iii", ir.OpUMulHigh),
		"IDIV": plain("iii", ir.OpIDiv), "UDIV": plain("iii", ir.OpUDiv), "MOD": plain("iii", ir.OpIRem), "UMOD": plain("iii", ir.OpURem),
		"IMIN": plain("iii", ir.OpIMin), "IMAX": plain("iii", ir.OpIMax), "UMIN": plain("iii", ir.OpUMin), "UMAX": plain("iii", ir.OpUMax),
		"INEG": plain("ii", ir.OpINeg), "IABS": plain("ii", ir.OpIAbs), "ISSG": unary("ii", stdlib.Builder.ISign),
		"NOT": plain("ii", ir.OpNot), "AND": plain("iii", ir.OpAnd), "OR": plain("iii", ir.OpOr), "XOR": plain("iii", ir.OpXor),
		"SHL": plain("iii", ir.OpShl), "ISHR": plain("iii", ir.OpIShr), "USHR": plain("iii", ir.OpUShr),
		"IBFE": plain("iiii", ir.OpIBitExtract), "UBFE": plain("iiii", ir.OpUBitExtract), "BFI": plain("iiiii", ir.OpBitInsert),
		"BREV": plain("ii", ir.OpBitReverse), "POPC": plain("ii", ir.OpBitCount), "LSB": plain("ii", ir.OpFindLSB),
		"IMSB": plain("ii", ir.OpIFindMSB), "UMSB": plain("ii", ir.OpUFindMSB),

		"F2I": plain("if", ir.OpF2I), "F2U": plain("if", ir.OpF2U), "I2F": plain("fi", ir.OpI2F), "U2F": plain("fi", ir.OpU2F),
		"F2D": plain("df", ir.OpF2F), "D2F": plain("fd", ir.OpF2F), "D2I": plain("id", ir.OpF2I), "D2U": plain("id", ir.OpF2U),
		"I2D": plain("di", ir.OpI2F), "U2D": plain("di", ir.OpU2F), "I2I64": plain("li", ir.OpI2I), "U2I64": plain("li", ir.OpU2U),
		"F2I64": plain("lf", ir.OpF2I), "F2U64": plain("lf", ir.OpF2U), "D2I64": plain("ld", ir.OpF2I), "D2U64": plain("ld", ir.OpF2U),
		"I642F": plain("fl", ir.OpI2F), "U642F": plain("fl", ir.OpU2F), "I642D": plain("dl", ir.OpI2F), "U642D": plain("dl", ir.OpU2F),
		"PK2H": unary("i2", stdlib.Builder.PackHalves), "PK2US": packNorm("i2", false), "PK4B": packNorm("i4", true), "PK4UB": packNorm("i4", false),
		"UP2H":  unary("vi", func(b stdlib.Builder, x ir.Value) ir.Value { return repeated(b, b.UnpackHalves(x)) }),
		"UP2US": unpackNorm(2, false), "UP4B": unpackNorm(4, true), "UP4UB": unpackNorm(4, false),

		"DADD": plain("ddd", ir.OpFAdd), "DMUL": plain("ddd", ir.OpFMul), "DDIV": plain("ddd", ir.OpFDiv),
		"DMIN": plain("ddd", ir.OpFMin), "DMAX": plain("ddd", ir.OpFMax), "DLDEXP": plain("ddi", ir.OpFLdexp),
		"DMAD": multiplyAdd("dddd", ir.OpFMul, ir.OpFAdd), "DFMA": plain("dddd", ir.OpFFma),
		"DABS": plain("dd", ir.OpFAbs), "DNEG": plain("dd", ir.OpFNeg), "DSSG": plain("dd", ir.OpFSign),
		"DRCP": plain("dd", ir.OpFRcp), "DRSQ": plain("dd", ir.OpFRsq), "DSQRT": plain("dd", ir.OpFSqrt),
		"DFRAC": plain("dd", ir.OpFFract), "DFLR": plain("dd", ir.OpFFloor), "DCEIL": plain("dd", ir.OpFCeil),
		"DROUND": plain("dd", ir.OpFRoundEven), "DTRUNC": plain("dd", ir.OpFTrunc),
		"DSEQ": plain("bdd", ir.OpFEq), "DSNE": plain("bdd", ir.OpFNe), "DSLT": plain("bdd", ir.OpFLt), "DSGE": plain("bdd", ir.OpFGe),

		"U64ADD": plain("lll", ir.OpIAdd), "U64MUL": plain("lll", ir.OpIMul),
		"I64DIV": plain("lll", ir.OpIDiv), "U64DIV": plain("lll", ir.OpUDiv), "I64MOD": plain("lll", ir.OpIRem), "U64MOD": plain("lll", ir.OpURem),
		"I64MIN": plain("lll", ir.OpIMin), "I64MAX": plain("lll", ir.OpIMax), "U64MIN": plain("lll", ir.OpUMin), "U64MAX": plain("lll", ir.OpUMax),
		"I64NEG": plain("ll", ir.OpINeg), "I64ABS": plain("ll", ir.OpIAbs), "I64SSG": unary("ll", stdlib.Builder.ISign),
		"U64SHL": plain("lli", ir.OpShl), "I64SHR": plain("lli", ir.OpIShr), "U64SHR": plain("lli", ir.OpUShr),
		"U64SEQ": plain("bll", ir.OpIEq), "U64SNE": plain("bll", ir.OpINe), "U64SLT": plain("bll", ir.OpULt), "U64SGE": plain("bll", ir.OpUGe),
		"I64SLT": plain("bll", ir.OpILt), "I64SGE": plain("bll", ir.OpIGe),
	}
})

func distance(b stdlib.Builder, x []ir.Value) ir.Value {
	return b.Vec(b.Float(ir.F32, 1), b.Mul(b.Extract(x[0], 1), b.Extract(x[1], 1)), b.Extract(x[0], 2), b.Extract(x[1], 3))
}

func lighting(b stdlib.Builder, v ir.Value) ir.Value {
	zero, one, diffuse := b.Float(ir.F32, 0), b.Float(ir.F32, 1), b.Extract(v, 0)
	exponent := b.Binary(ir.OpFMin, b.Binary(ir.OpFMax, b.Extract(v, 3), b.Float(ir.F32, -128)), b.Float(ir.F32, 128))
	specular := b.Binary(ir.OpFPow, b.Binary(ir.OpFMax, b.Extract(v, 1), zero), exponent)
	return b.Vec(one, b.Binary(ir.OpFMax, diffuse, zero), b.Select(b.Less(zero, diffuse), specular, zero), one)
}

func exponential(b stdlib.Builder, x ir.Value) ir.Value {
	return b.Vec(b.Unary(ir.OpFExp2, b.Unary(ir.OpFFloor, x)), b.Unary(ir.OpFFract, x), b.Unary(ir.OpFExp2, x), b.Float(ir.F32, 1))
}

func logarithm(b stdlib.Builder, x ir.Value) ir.Value {
	log := b.Unary(ir.OpFLog2, b.Abs(x))
	whole := b.Unary(ir.OpFFloor, log)
	return b.Vec(whole, b.Div(b.Abs(x), b.Unary(ir.OpFExp2, whole)), log, b.Float(ir.F32, 1))
}

func isWide(letter byte) bool { return letter == 'd' || letter == 'l' }

func (t *translator) arithmetic(in *instruction) bool {
	code, ok := opcodes()[in.name]
	if !ok {
		return false
	}
	b, dst := t.b, &t.takes(in, len(code.signature))[0]
	switch result, first := code.signature[0], code.signature[1]; {
	case result == 'v':
		t.writeVector(in, t.compute(in, code, 0))
	case isWide(result):
		t.write(in, func(i int) ir.Value {
			lane := i / 2
			if isWide(first) {
				lane *= 2
			}
			pair := b.UnpackPair(b.Bitcast(ir.ClassInt, t.saturated(in, t.compute(in, code, lane))))
			return b.Extract(pair, i%2)
		})
	case isWide(first): // the two results go to the first two lanes that are written
		t.write(in, func(i int) ir.Value { return t.compute(in, code, 2*min(bits.OnesCount8(dst.mask&(1<<i-1)), 1)) })
	default:
		t.write(in, func(i int) ir.Value { return t.compute(in, code, i) })
	}
	return true
}

// compute builds an opcode on one lane of its sources.
func (t *translator) compute(in *instruction, code opcode, lane int) ir.Value {
	b := t.b
	var store [4]ir.Value
	args := store[:len(in.operands)-1]
	for i := range args {
		switch o, letter := &in.operands[1+i], code.signature[1+i]; {
		case letter == 'x':
			args[i] = t.source(o, 0, ir.F32)
		case isDigit(letter):
			args[i] = t.vector(o, 0, int(letter-'0'), ir.F32)
		default:
			args[i] = t.source(o, lane, letterTypes[letter])
		}
	}
	var v ir.Value
	if resultType, ok := letterTypes[code.signature[0]]; code.build != nil {
		v = code.build(b, args)
	} else if ok {
		v = b.Emit(code.op, resultType, 0, args...)
	} else {
		v = b.Binary(code.op, args[0], args[1])
	}
	switch code.signature[0] {
	case 'b':
		return t.mask(v)
	case 's':
		return b.Convert(ir.OpB2F, ir.F32, v)
	}
	return v
}
