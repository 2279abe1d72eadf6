package sim

import (
	"math"

	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target/rogue/isa"
)

// packings holds the formats whose texels are one dword.
var packings = [32]gpu.Format{
	isa.U8888: gpu.RGBA8, isa.S8888: ir.FormatOf(4, 8, ir.EncodingSnorm),
	isa.U1616: ir.FormatOf(2, 16, ir.EncodingUnorm), isa.S1616: ir.FormatOf(2, 16, ir.EncodingSnorm),
	isa.U1010102: ir.FormatRGB10A2, isa.F111110: ir.FormatR11G11B10, isa.F16F16: ir.FormatOf(2, 16, ir.EncodingFloat), isa.F32: gpu.R32F,
}

func (t *task) packing(op isa.Op, code int) gpu.Format {
	f := packings[code%len(packings)]
	if f == 0 || f.Encoding() != ir.EncodingFloat && !op.Has(isa.Scaled) {
		t.Failf("the format is not modelled")
		return gpu.R32F
	}
	return f
}

func toWord(f gpu.Format, channels gpu.Vec4) uint32 {
	var word [4]byte
	gpu.Pack(f, word[:], channels)
	return uint32(gpu.Buffer(word[:]).Load(0, 4))
}

func fromWord(f gpu.Format, n uint32) gpu.Vec4 {
	var word [4]byte
	gpu.Buffer(word[:]).Store(0, 4, uint64(n))
	return gpu.Unpack(f, word[:])
}

func (t *task) unpack(op isa.Op, n uint32, element int) uint32 {
	switch code := op.Get(isa.Format); code {
	case isa.U32:
		return bitsOf(float32(n))
	case isa.S32:
		return bitsOf(float32(int32(n)))
	default:
		return fromWord(t.packing(op, code), n)[element%4]
	}
}

// pack converts a float into every element of ft2. A repeat keeps the elements that dst already has.
func (t *task) pack(op isa.Op, from, fte *value, dst isa.Reg, step int) {
	to, code := &t.feeds[isa.FT2], op.Get(isa.Format)
	if to.written = t.present; code >= isa.Zero {
		t.fill(to, bitsOf(float32(code-isa.Zero)))
		return
	}
	round := math.RoundToEven
	if op.Has(isa.TowardZero) {
		round = math.Trunc
	}
	x := t.need(from)
	for i := range t.enabled.All() {
		switch n := x[i]; {
		case op.Code() == isa.PackAs:
			to.lanes[i] = toWord(t.packing(op, int(fte.lanes[i])), gpu.Vec4{n, n, n, n})
		case code != isa.U32 && code != isa.S32:
			f, channels := t.packing(op, code), gpu.Vec4{n, n, n, n}
			if step > 0 {
				earlier := fromWord(f, t.read(dst, isa.S5).lanes[i])
				copy(channels[:step], earlier[:])
			}
			to.lanes[i] = toWord(f, channels)
		case math.IsNaN(wide(n)):
			to.lanes[i] = 0
		case code == isa.U32:
			to.lanes[i] = uint32(min(max(round(wide(n)), 0), math.MaxUint32))
		default:
			to.lanes[i] = uint32(int32(min(max(round(wide(n)), math.MinInt32), math.MaxInt32)))
		}
	}
}
