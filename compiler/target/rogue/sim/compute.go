package sim

import (
	"cmp"
	"math"
	"math/bits"

	"github.com/shaderdb/shaderdb/compiler/internal/pick"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target/internal/simt"
	"github.com/shaderdb/shaderdb/compiler/target/rogue/isa"
)

func bitsOf(x float32) uint32  { return math.Float32bits(x) }
func floatOf(n uint32) float32 { return math.Float32frombits(n) }

func wide(n uint32) float64   { return float64(floatOf(ir.FlushDenormal(n))) }
func narrow(x float64) uint32 { return ir.FlushDenormal(bitsOf(float32(x))) }

// stepped returns the register that a repeat reaches.
func stepped(r isa.Reg, step int) isa.Reg {
	if r.Bank == isa.NoBank || r.IsConstant() {
		return r
	}
	return r.Plus(step)
}

// main executes one step of a main group. An unpack steps through the elements of its source, and a
// pack through those of its destination.
func (t *task) main(g *isa.Group, step int) {
	back := g.Ops[isa.PhaseBackEnd]
	if back.Code() >= isa.IterateFar {
		t.request(g, back)
		return
	}
	var sources [isa.NumPorts]*value
	for port, r := range &g.Src {
		if g.Ops[isa.Phase0].Code() != isa.Unpack {
			r = stepped(r, step)
		}
		if r.Bank != isa.NoBank || port == g.Muxes.Port() {
			sources[port] = t.read(r, port)
		}
	}
	feeds := [...]*value{&t.feeds[isa.FT0], &t.feeds[isa.FT1], &t.feeds[isa.FT2], sources[g.Muxes.Port()]}
	for phase, op := range g.Ops[:isa.PhasePack] {
		if feeds[phase].written = 0; op != 0 {
			t.arithmetic(op, sources[isa.S3*phase:], feeds[phase], &feeds[isa.FTE], step)
		}
	}
	dst := [...]isa.Reg{stepped(g.Dst[0], step), stepped(g.Dst[1], step)}
	if op := g.Ops[isa.PhasePack]; op != 0 {
		if op.Code() == isa.Pack {
			dst[0] = g.Dst[0]
		}
		t.pack(op, feeds[g.Muxes.Feed(3)], feeds[isa.FTE], dst[0], step)
	}
	var holds simt.Mask
	if op := g.Ops[isa.PhaseTest]; op != 0 {
		holds = t.test(op, feeds[g.Muxes.Feed(1)], feeds[g.Muxes.Feed(2)])
	}
	results := [...]*value{feeds[g.Muxes.Feed(4)], feeds[g.Muxes.Feed(5)]}
	if op := g.Ops[isa.PhaseMove]; op != 0 || dst[0].Bank != isa.NoBank && dst[1].Bank != isa.NoBank {
		if op.Code() == isa.MoveMasked {
			holds = t.present
		} else if op == 0 {
			holds = 0
		}
		results[0] = t.choose(&t.feeds[4], holds, feeds[op.Get(isa.Taken0)], results[0])
		results[1] = t.choose(&t.feeds[5], holds, feeds[op.Get(isa.Taken1)], results[1])
	}
	if back != 0 {
		results[0] = t.message(back, sources[:], results[0], step)
	}
	t.write(dst[0], results[0])
	t.write(dst[1], results[1])
}

func (t *task) choose(to *value, holds simt.Mask, yes, no *value) *value {
	to.lanes, to.written = no.lanes, yes.written&holds|no.written&^holds
	for i := range (holds & t.enabled).All() {
		to.lanes[i] = yes.lanes[i]
	}
	return to
}

// source returns one of an operation's sources, with its modifiers applied.
func (t *task) source(op isa.Op, sources []*value, i int) *value {
	from, mods := sources[i], op.Mods(i)
	if from == nil {
		t.Failf("a source has no port")
		return &t.modified[i]
	}
	if mods == 0 {
		return from
	}
	to, integer := &t.modified[i], op.Code() >= isa.Add64
	to.written = from.written
	for j, n := range from.lanes[:t.count] {
		if mods&isa.Floor != 0 {
			n = narrow(math.Floor(wide(n)))
		}
		negates := (mods&isa.Abs != 0 && n&simt.SignBit != 0) != (mods&isa.Neg != 0)
		if negates && integer {
			n = -n
		} else if negates {
			n ^= simt.SignBit
		}
		to.lanes[j] = n
	}
	return to
}

var functions = [...]func(float64) float64{
	isa.Rcp: func(x float64) float64 { return 1 / x }, isa.Rsq: func(x float64) float64 { return 1 / math.Sqrt(x) },
	isa.Log2: math.Log2, isa.Exp2: math.Exp2,
}

func (t *task) arithmetic(op isa.Op, sources []*value, result *value, fte **value, step int) {
	code := op.Code()
	if code == isa.Move {
		*result = *t.source(op, sources, 0)
		return
	}
	result.written = t.present
	x, to := t.need(t.source(op, sources, 0)), result.lanes[:t.count]
	switch code {
	case isa.FAdd, isa.FMul, isa.FMad:
		t.multiplyAdd(op, sources, x, to)
	case isa.Rcp, isa.Rsq, isa.Log2, isa.Exp2:
		for i := range t.enabled.All() {
			to[i] = narrow(functions[code](wide(x[i])))
		}
	case isa.Ddx, isa.Ddy, isa.DdxFine, isa.DdyFine:
		distance, kept := 1+int(code-isa.Ddx)&1, 3
		if code >= isa.DdxFine {
			kept = distance
		}
		for i := range to {
			to[i] = narrow(wide(x[i&^kept+distance]) - wide(x[i&^kept]))
		}
	case isa.Reduce, isa.Sinc:
		t.trigonometry(op, sources, x, to)
	case isa.Unpack:
		for i := range t.enabled.All() {
			to[i] = t.unpack(op, x[i], op.Get(isa.Element)+step)
		}
	default:
		t.integer(op, sources, x, to, fte)
	}
}

func (t *task) multiplyAdd(op isa.Op, sources []*value, x *lanes, to []uint32) {
	y, saturates := t.need(t.source(op, sources, 1)), op.Has(isa.Saturate)
	switch op.Code() {
	case isa.FAdd:
		for i := range to {
			to[i] = narrow(wide(x[i]) + wide(y[i]))
		}
	case isa.FMul:
		for i := range to {
			to[i] = narrow(wide(x[i]) * wide(y[i]))
		}
	default:
		z := t.need(t.source(op, sources, 2))
		for i := range to {
			to[i] = simt.FlushedMultiplyAdd(x[i], y[i], z[i])
		}
		saturates = op.Has(isa.SaturateMad)
	}
	for i := 0; saturates && i < len(to); i++ {
		to[i] = pick.Bit[uint32](floatOf(to[i]) > 0) * bitsOf(min(floatOf(to[i]), 1))
	}
}

// trigonometry models a reduction whose second part gives the angle with the same sine, in quarter turns
// from -1 to 1. What the first part hands to it is the hardware's secret.
func (t *task) trigonometry(op isa.Op, sources []*value, x *lanes, to []uint32) {
	const quarter = math.Pi / 2
	var small simt.Mask
	for i := range t.enabled.All() {
		switch angle, partial := wide(x[i]), x[i]^junk^uint32(op.Get(isa.Cosine)); {
		case op.Code() == isa.Sinc && math.Abs(angle) < 0.5:
			to[i], small = narrow(cmp.Or(math.Sin(quarter*angle), quarter)/cmp.Or(angle, 1)), small|1<<i
		case op.Code() == isa.Sinc:
			to[i] = narrow(math.Sin(quarter * angle))
		case !op.Has(isa.SecondPart):
			to[i] = partial
		case sources[isa.S3] == nil || sources[isa.S3].lanes[i] != partial:
			t.Failf("s3 is not the first part of this reduction")
		case op.Has(isa.Cosine):
			to[i] = narrow(math.Asin(math.Cos(angle)) / quarter)
		default:
			to[i] = narrow(math.Asin(math.Sin(angle)) / quarter)
		}
	}
	if op.Code() == isa.Sinc {
		t.setP0(small)
	}
}

func (t *task) integer(op isa.Op, sources []*value, x *lanes, to []uint32, fte **value) {
	y, z, high := t.need(t.source(op, sources, 1)), t.need(t.source(op, sources, 2)), &t.feeds[isa.FTE]
	extend := func(n uint32) uint64 {
		return uint64(n) | uint64(n>>31*pick.Bit[uint32](op.Has(isa.Signed)))*(math.MaxUint32<<32)
	}
	if op.Code() == isa.IMad64 {
		t.need(*fte)
	}
	for i := range to {
		sum := pick.Bit[uint64](op.Has(isa.CarryIn) && t.p0.Has(i))
		switch {
		case op.Code() != isa.Add64:
			sum += extend(x[i])*extend(y[i]) + uint64((*fte).lanes[i])<<32 + uint64(z[i])
		case op.Mods(0)&isa.Neg != 0: // which is of all 64 bits
			sum += extend(z[i]) - (uint64(y[i])<<32 | uint64(-x[i]))
		default:
			sum += extend(z[i]) + (uint64(y[i])<<32 | uint64(x[i]))
		}
		to[i], high.lanes[i] = uint32(sum), uint32(sum>>32)
	}
	if high.written = t.present; op.Code() != isa.IMad {
		*fte = high
	}
}

// orderings holds, for each comparison, a bit each for less, equal, greater and unordered.
var orderings = [16]uint8{
	isa.IsZero: 2, isa.IsPositive: 4, isa.IsNotNegative: 6, isa.Equal: 2, isa.Greater: 4, isa.GreaterEqual: 6, isa.NotEqual: 13, isa.Less: 1, isa.LessEqual: 3,
}

func (t *task) test(op isa.Op, first, second *value) (holds simt.Mask) {
	comparison, kind, x, y := op.Get(isa.Comparison), op.Get(isa.TestType), t.need(first), new(lanes)
	if comparison >= isa.Equal {
		y = t.need(second)
	}
	if orderings[comparison] == 0 || kind != isa.Floats && kind < isa.Unsigneds {
		t.Failf("the test is not modelled")
	}
	for i := range t.count {
		order := cmp.Compare(x[i], y[i])
		switch a, b := wide(x[i]), wide(y[i]); {
		case kind == isa.Signeds:
			order = cmp.Compare(int32(x[i]), int32(y[i]))
		case kind == isa.Floats && (math.IsNaN(a) || math.IsNaN(b)):
			order = 2
		case kind == isa.Floats:
			order = cmp.Compare(a, b)
		}
		holds |= simt.Mask(orderings[comparison]>>(order+1)&1) << i
	}
	if op.Has(isa.SetsP0) {
		t.setP0(holds)
	}
	return holds
}

func (t *task) bitwise(g *isa.Group) {
	var s [isa.S5]*lanes
	for port := range s {
		s[port] = t.need(t.read(g.Src[port], port))
	}
	first, logical, shift := g.Ops[isa.Phase0], g.Ops[isa.Phase1], g.Ops[isa.PhaseShift]
	results, how, kind := t.feeds[:2], logical.Get(isa.Logic), shift.Get(isa.ShiftKind)
	for i := range t.enabled.All() {
		width, place := (s[0][i]-1)&31+1, s[1][i]&31
		ft1, ft2, ft3 := firstPhase(first, width, s[1][i], s[2][i])
		if logical != 0 {
			x, y := ft2&(ft1|-pick.Bit[uint32](!logical.Has(isa.MaskFirst))), s[3][i]&^(ft1&-pick.Bit[uint32](logical.Has(isa.MaskOther)))
			ft1 = [4]uint32{x | y, x & y, x ^ y}[how&3] ^ -pick.Bit[uint32](how&isa.Inverted != 0)
		}
		switch count := s[4][i] & 31; {
		case shift == 0:
		case kind == isa.Left:
			ft1 <<= count
		case kind == isa.Right:
			ft1 >>= count
		case kind == isa.RightSigned:
			ft1 = uint32(int32(ft1) >> count)
		case kind == isa.RightFromMask:
			ft1 = uint32(ir.SignExtend(uint64(ft1), int(min(width+place, 32))) >> count)
		default:
			t.Failf("the shift is not modelled")
		}
		results[0].lanes[i], results[1].lanes[i] = ft1, ft3
	}
	for i := range results {
		results[i].written = t.present
		t.write(g.Dst[i], &results[i])
	}
}

func firstPhase(op isa.Op, width, s1, s2 uint32) (ft1, ft2, ft3 uint32) {
	mask := uint32(uint64(1)<<width-1) << (s1 & 31)
	switch op.Code() {
	case isa.Mask:
		return mask, s2, s2
	case isa.MaskShift:
		return mask, s2 << (s1 & 31), s2
	case isa.CountBits:
		return s1, s2, uint32(bits.OnesCount32(s2))
	case isa.FindTopBit:
		return s1, s2, uint32(bits.Len32(s2) - 1)
	case isa.Reverse:
		return s1, bits.Reverse32(s2), bits.Reverse32(s2)
	case isa.Interleave:
		for i := range 16 {
			ft2 |= s2>>i&1<<(2*i) | s1>>i&1<<(2*i+1)
		}
		return s1, ft2, ft2
	case isa.Immediate16, isa.Immediate32:
		return uint32(op.Get(isa.Bits)), s2, s2
	}
	return s1, s2, s2
}
