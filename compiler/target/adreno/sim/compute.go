package sim

import (
	"math"
	"math/bits"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target/adreno/abi"
	"github.com/shaderdb/shaderdb/compiler/target/adreno/isa"
	"github.com/shaderdb/shaderdb/compiler/target/internal/simt"
)

func floatOf(x uint32) float32 { return math.Float32frombits(x) }
func bitsOf(x float32) uint32  { return math.Float32bits(x) }

// load puts the bits of a source in values, and returns the fibers in which it is unwritten.
// Float says how to read a half constant.
func (w *wave) load(o isa.Operand, values *lanes, float bool) (unwritten mask) {
	half := o.Has(isa.Half)
	narrowed := func(x uint32) uint32 {
		switch {
		case half && float:
			return narrow(floatOf(x))
		case half:
			return x & 0xffff
		}
		return x
	}
	switch o.Kind {
	case isa.Reg:
		from, unwritten := w.read(o.Value, half, values)
		copy(values[:w.count], from[:w.count])
		return unwritten
	case isa.Imm:
		fill(values[:w.count], uint32(o.Value))
	case isa.Table:
		fill(values[:w.count], narrowed(bitsOf(isa.FloatTable[o.Value])))
	case isa.Const:
		if int(o.Value) >= len(w.consts) {
			w.Failf("%v is beyond the shader's constants", o)
			break
		}
		fill(values[:w.count], narrowed(w.consts[o.Value]))
	default:
		indices := w.need(isa.A0, false)
		for fiber := range w.enabled.All() {
			at := o.Value + int32(int16(indices[fiber]))
			if values[fiber] = junk; o.Kind == isa.RelReg {
				values[fiber], _ = w.peek(at, half, fiber)
			} else if uint32(at) < uint32(len(w.consts)) {
				values[fiber] = narrowed(w.consts[at])
			}
			w.strayed = w.strayed || o.Kind == isa.RelConst && !w.inOneUpload(int(o.Value), int(at))
		}
	}
	return unwritten
}

// inOneUpload reports whether two constants come from the same range of a buffer.
func (s *shader) inOneUpload(x, y int) bool {
	return slices.ContainsFunc(s.Uploads, func(u abi.Upload) bool { return u.Const <= min(x, y) && max(x, y) < u.Const+u.Bytes/4 })
}

// compute executes one issue of an instruction of categories 1 to 4.
func (w *wave) compute(in *isa.Inst) {
	var unwritten mask
	switch {
	case in.Op == isa.OpSwz:
		first, second := w.load(in.Src[0], &w.result, false), w.load(in.Src[1], &w.sources[0], false)
		w.write(in.Src[2].Value, in.Dst.Has(isa.Half), &w.sources[0], w.enabled, second)
		unwritten = first
	case in.Op == isa.OpMov:
		if unwritten = w.load(in.Src[0], &w.result, in.SrcType.IsFloat()); in.Type != in.SrcType {
			w.require(unwritten, in.Src[0])
			for i, x := range w.result[:w.count] {
				w.result[i] = convert(x, in)
			}
		}
	case in.Op == isa.OpSelB32 || in.Op == isa.OpSelB16:
		unwritten = w.choose(in)
	case in.Op.Is(isa.Varying):
		w.interpolate(in)
	case in.Op.Is(isa.Float):
		w.computeFloats(in)
	default:
		w.computeIntegers(in)
	}
	if in.Dst.IsShared() {
		value := w.result[w.enabled.First()]
		for fiber := range w.enabled.All() {
			if w.result[fiber] != value {
				w.Failf("fibers write different values to a shared register")
			}
		}
		w.share(in.Dst.Value, value)
		return
	}
	if in.Dst.Kind == isa.Reg {
		w.write(in.Dst.Value, in.Dst.Has(isa.Half), &w.result, w.enabled, unwritten)
		return
	}
	indices := w.need(isa.A0, false)
	for fiber := range w.enabled.All() {
		w.write(in.Dst.Value+int32(int16(indices[fiber])), in.Dst.Has(isa.Half), &w.result, 1<<fiber, unwritten)
	}
}

func (w *wave) choose(in *isa.Inst) (unwritten mask) {
	yes, no := w.load(in.Src[0], &w.result, false), w.load(in.Src[2], &w.sources[2], false)
	w.require(w.load(in.Src[1], &w.sources[1], false), in.Src[1])
	var otherwise mask
	for i, cond := range w.sources[1][:w.count] {
		if cond == 0 {
			w.result[i], otherwise = w.sources[2][i], otherwise|1<<i
		}
	}
	return yes&^otherwise | no&otherwise
}

func convert(x uint32, in *isa.Inst) uint32 {
	var value float64
	switch in.SrcType {
	case isa.F16:
		value = float64(widen(x))
	case isa.F32:
		value = float64(floatOf(ir.FlushDenormal(x)))
	case isa.S16:
		value = float64(int16(x))
	case isa.S32:
		value = float64(int32(x))
	default:
		value = float64(x)
	}
	switch {
	case in.Type == isa.F32:
		return bitsOf(float32(value))
	case in.Type == isa.F16:
		half := uint32(ir.EncodeFloat(value, 16))
		if in.Round == isa.ToZero && in.SrcType == isa.F32 && math.Abs(float64(widen(half))) > math.Abs(value) {
			half--
		}
		return half
	case math.IsNaN(value):
		return 0
	case in.SrcType.IsFloat():
		least, most := 0.0, float64(math.MaxUint32)
		if in.Type.IsHalf() {
			most = math.MaxUint16
		}
		if in.Type.IsSigned() {
			least, most = -(most+1)/2, (most-1)/2
		}
		value = min(max(value, least), most)
	}
	return uint32(int64(value))
}

func holds[T float32 | int32 | uint32](cond isa.Cond, x, y T) uint32 {
	if [...]bool{isa.LT: x < y, isa.LE: x <= y, isa.GT: x > y, isa.GE: x >= y, isa.EQ: x == y, isa.NE: x != y}[cond] {
		return 1
	}
	return 0
}

// meanings names the ops of the IR that the rarer float instructions do.
var meanings = map[isa.Opcode]ir.Op{
	isa.OpMinF: ir.OpFMin, isa.OpMaxF: ir.OpFMax, isa.OpSignF: ir.OpFSign, isa.OpFloorF: ir.OpFFloor, isa.OpCeilF: ir.OpFCeil,
	isa.OpRndneF: ir.OpFRoundEven, isa.OpTruncF: ir.OpFTrunc, isa.OpRcp: ir.OpFRcp, isa.OpRsq: ir.OpFRsq, isa.OpHrsq: ir.OpFRsq,
	isa.OpLog2: ir.OpFLog2, isa.OpHlog2: ir.OpFLog2, isa.OpExp2: ir.OpFExp2, isa.OpHexp2: ir.OpFExp2, isa.OpSin: ir.OpFSin,
	isa.OpCos: ir.OpFCos, isa.OpSqrt: ir.OpFSqrt,
}

func (w *wave) loadFloats(src isa.Operand, to *lanes) {
	w.require(w.load(src, to, true), src)
	keep, flip := ^uint32(0), uint32(0)
	if src.Has(isa.Abs) {
		keep = ^uint32(simt.SignBit)
	}
	if src.Has(isa.Neg) {
		flip = simt.SignBit
	}
	values := to[:w.count]
	for i := 0; src.Has(isa.Half) && i < len(values); i++ {
		values[i] = bitsOf(widen(values[i]))
	}
	for i, x := range values {
		values[i] = ir.FlushDenormal(x)&keep ^ flip
	}
}

func (w *wave) computeFloats(in *isa.Inst) {
	for i, src := range in.Src {
		if src.Kind != isa.None {
			w.loadFloats(src, &w.sources[i])
		}
	}
	x, y, z, result := &w.sources[0], &w.sources[1], &w.sources[2], w.result[:w.count]
	switch in.Op {
	case isa.OpCmpsF:
		for i := range result {
			result[i] = holds(in.Cond, floatOf(x[i]), floatOf(y[i]))
		}
		return
	case isa.OpAddF:
		for i := range result {
			result[i] = bitsOf(floatOf(x[i]) + floatOf(y[i]))
		}
	case isa.OpMulF:
		for i := range result {
			result[i] = bitsOf(floatOf(x[i]) * floatOf(y[i]))
		}
	case isa.OpMadF32, isa.OpMadF16:
		for i := range result {
			result[i] = bitsOf(floatOf(ir.FlushDenormal(bitsOf(floatOf(x[i])*floatOf(y[i])))) + floatOf(z[i]))
		}
	case isa.OpAbsnegF:
		copy(result, x[:])
	default:
		evaluate := meanings[in.Op].Info().Eval
		for i := range w.enabled.All() {
			result[i] = uint32(evaluate(ir.Sizes{In: 32, Out: 32}, uint64(x[i]), uint64(y[i]), 0, 0))
		}
	}
	w.roundResults(in)
}

func (w *wave) roundResults(in *isa.Inst) {
	result := w.result[:w.count]
	for i, x := range result {
		result[i] = ir.FlushDenormal(x)
	}
	for i := 0; in.Has(isa.Sat) && i < len(result); i++ {
		if x := floatOf(result[i]); x > 0 {
			result[i] = bitsOf(min(x, 1))
		} else {
			result[i] = 0
		}
	}
	for i := 0; (in.Dst.Has(isa.Half) || in.Src[0].Has(isa.Half)) && i < len(result); i++ {
		if result[i] = narrow(floatOf(result[i])); !in.Dst.Has(isa.Half) {
			result[i] = bitsOf(widen(result[i]))
		}
	}
}

func (w *wave) computeIntegers(in *isa.Inst) {
	half := in.Src[0].Has(isa.Half)
	for i, src := range in.Src {
		if src.Kind == isa.None {
			continue
		}
		w.require(w.load(src, &w.sources[i], false), src)
		for j := 0; src.Has(isa.Half|isa.Abs|isa.Neg) && j < w.count; j++ {
			x := int32(w.sources[i][j])
			if half && in.Op.Is(isa.Signed) {
				x = int32(int16(x))
			} else if half {
				x &= 0xffff
			}
			if src.Has(isa.Abs) {
				x = max(x, -x)
			}
			if src.Has(isa.Neg) {
				x = -x
			}
			w.sources[i][j] = uint32(x)
		}
	}
	for i := range w.enabled.All() {
		w.result[i] = integerResult(in, w.sources[0][i], w.sources[1][i], w.sources[2][i])
	}
	if in.Has(isa.Sat) && in.Op != isa.OpSubU || in.Has(isa.EI) || in.Op == isa.OpCbitsB && !half {
		w.Failf("is not simulated")
	}
}

func integerResult(in *isa.Inst, x, y, z uint32) uint32 {
	signed24 := func(x uint32) uint32 { return uint32(int32(x) << 8 >> 8) }
	switch in.Op {
	case isa.OpAddU, isa.OpAddS:
		return x + y
	case isa.OpSubU, isa.OpSubS:
		if in.Has(isa.Sat) {
			return x - min(x, y)
		}
		return x - y
	case isa.OpCmpsU:
		return holds(in.Cond, x, y)
	case isa.OpCmpsS:
		return holds(in.Cond, int32(x), int32(y))
	case isa.OpMinU:
		return min(x, y)
	case isa.OpMaxU:
		return max(x, y)
	case isa.OpMinS:
		return uint32(min(int32(x), int32(y)))
	case isa.OpMaxS:
		return uint32(max(int32(x), int32(y)))
	case isa.OpMulU24:
		return (x & 0xffffff) * (y & 0xffffff)
	case isa.OpMadU24:
		return (x&0xffffff)*(y&0xffffff) + z
	case isa.OpMulS24:
		return signed24(x) * signed24(y)
	case isa.OpMadS24:
		return signed24(x)*signed24(y) + z
	case isa.OpMullU:
		return (x & 0xffff) * (y & 0xffff)
	case isa.OpMadshM16:
		return x*(y&0xffff0000) + z
	}
	return bitwiseResult(in.Op, x, y, z)
}

func bitwiseResult(op isa.Opcode, x, y, z uint32) uint32 {
	switch op {
	case isa.OpAndB:
		return x & y
	case isa.OpOrB:
		return x | y
	case isa.OpXorB:
		return x ^ y
	case isa.OpNotB:
		return ^x
	case isa.OpShlB:
		return x << (y & 31)
	case isa.OpShrB:
		return x >> (y & 31)
	case isa.OpAshrB:
		return uint32(int32(x) >> (y & 31))
	case isa.OpShrm:
		return y >> (x & 31) & z
	case isa.OpShlm:
		return y << (x & 31) & z
	case isa.OpShrg:
		return y>>(x&31) | z
	case isa.OpShlg:
		return y<<(x&31) | z
	case isa.OpAndg:
		return y&x | z
	case isa.OpBfrevB:
		return bits.Reverse32(x)
	case isa.OpCbitsB:
		return uint32(bits.OnesCount32(x))
	case isa.OpClzS, isa.OpClzB:
		if op == isa.OpClzS {
			x ^= uint32(int32(x) >> 31)
		}
		if x == 0 {
			return math.MaxUint32
		}
		return uint32(bits.LeadingZeros32(x))
	}
	return x // absneg.s
}
