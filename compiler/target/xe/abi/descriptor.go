package abi

import (
	"fmt"
	"slices"
	"strings"

	"github.com/shaderdb/shaderdb/compiler/internal/pick"
	"github.com/shaderdb/shaderdb/compiler/target/xe/isa"
)

// kinds gives the name and the shared function of each kind of message. For a data port, it also
// gives the type, which is bits 18:14 of the descriptor.
var kinds = [numKinds]struct {
	name string
	sfid isa.Func
	typ  uint64
}{
	Sample:         {"sample", isa.SFIDSampler, noType},
	URBRead:        {"urb_read", isa.SFIDURB, noType},
	URBWrite:       {"urb_write", isa.SFIDURB, noType},
	TargetWrite:    {"target_write", isa.SFIDRender, 12},
	DualWrite:      {"dual_write", isa.SFIDRender, 12},
	TargetRead:     {"target_read", isa.SFIDRender, 13},
	ConstantRead:   {"constant_read", isa.SFIDConstant, 1},
	BlockRead:      {"block_read", isa.SFIDData0, 1},
	AlignedRead:    {"aligned_read", isa.SFIDData0, 0},
	AlignedWrite:   {"aligned_write", isa.SFIDData0, 8},
	ScratchRead:    {"scratch_read", isa.SFIDData0, 20},
	ScratchWrite:   {"scratch_write", isa.SFIDData0, 28},
	UntypedRead:    {"untyped_read", isa.SFIDData1, 1},
	UntypedWrite:   {"untyped_write", isa.SFIDData1, 9},
	UntypedAtomic:  {"untyped_atomic", isa.SFIDData1, 2},
	FloatAtomic:    {"float_atomic", isa.SFIDData1, 27},
	ByteRead:       {"byte_read", isa.SFIDData0, 4},
	ByteWrite:      {"byte_write", isa.SFIDData0, 12},
	DwordRead:      {"dword_read", isa.SFIDData0, 3},
	DwordWrite:     {"dword_write", isa.SFIDData0, 11},
	TypedRead:      {"typed_read", isa.SFIDData1, 5},
	TypedWrite:     {"typed_write", isa.SFIDData1, 13},
	TypedAtomic:    {"typed_atomic", isa.SFIDData1, 6},
	A64Read:        {"a64_read", isa.SFIDData1, 17},
	A64Write:       {"a64_write", isa.SFIDData1, 25},
	A64Atomic:      {"a64_atomic", isa.SFIDData1, 18},
	A64FloatAtomic: {"a64_float_atomic", isa.SFIDData1, 29},
	A64ByteRead:    {"a64_byte_read", isa.SFIDData1, 16},
	A64ByteWrite:   {"a64_byte_write", isa.SFIDData1, 26},
	A64BlockRead:   {"a64_block_read", isa.SFIDData1, 20},
	Fence:          {"fence", isa.SFIDData0, 7},
	Barrier:        {"barrier", isa.SFIDGateway, noType},
	EndThread:      {"end_thread", isa.SFIDSpawner, noType},
	AtOffset:       {"at_offset", isa.SFIDInterpolator, noType},
	AtSample:       {"at_sample", isa.SFIDInterpolator, noType},
	AtCentroid:     {"at_centroid", isa.SFIDInterpolator, noType},
	AtOffsets:      {"at_offsets", isa.SFIDInterpolator, noType},
}

const (
	noType    = 32
	headerBit = 19
	ex        = 32 // added to a bit of the extended descriptor
)

func (k Kind) String() string { return kinds[k].name }

// transfer is the layout of every descriptor. It runs in either direction.
func (m *Message) transfer(t *transfer) {
	if typ := kinds[m.Kind].typ; typ != noType {
		t.fixed(18, 14, typ)
	}
	switch m.Kind {
	case Sample:
		number(t, "", 16, 12, &m.Function)
		choice(t, "simd", 18, 17, &m.SIMD, 0, 8, 16)
		m.surface(t)
		number(t, "sampler", 11, 8, &m.Sampler)
		t.flag("header", headerBit, &m.Header)
		t.require(m.Function.Params() != nil || m.Function == SampleInfo)
	case URBRead, URBWrite:
		t.fixed(3, 0, 7+pick.Bit[uint64](m.Kind == URBRead))
		t.fixed(headerBit, headerBit, 1)
		number(t, "offset", 14, 4, &m.Offset)
		t.flag("per_slot", 17, &m.PerSlot)
		t.flag("masked", 15, &m.Masked)
	case TargetWrite, DualWrite, TargetRead:
		m.renderTarget(t)
	case Fence:
		number(t, "surface", 7, 0, &m.Surface)
		t.fixed(13, 13, 1) // responds
		t.fixed(headerBit, headerBit, 1)
	case Barrier:
		t.fixed(2, 0, 4)
	case EndThread:
	case AtOffset, AtSample, AtCentroid, AtOffsets:
		m.interpolator(t)
	case ScratchRead, ScratchWrite:
		number(t, "offset", 11, 0, &m.Offset)
		choice(t, "bytes", 13, 12, &m.Bytes, 32, 64, 128, 256)
		t.fixed(headerBit, headerBit, 1)
	default:
		m.dataPort(t)
	}
}

func (m *Message) surface(t *transfer) {
	if number(t, "surface", 7, 0, &m.Surface); m.Surface == SurfaceBindless {
		number(t, "handle", ex+31, ex+HandleShift, &m.Handle)
	}
}

func (m *Message) renderTarget(t *transfer) {
	number(t, "surface", 7, 0, &m.Surface)
	switch m.Kind {
	case TargetRead:
		choice(t, "simd", 8, 8, &m.SIMD, 16, 8)
		t.flag("upper", 11, &m.Upper)
		t.flag("per_sample", 13, &m.PerSample)
		t.fixed(headerBit, headerBit, 1)
		return
	case DualWrite:
		t.fixed(10, 9, 1)
		number(t, "offset", 8, 8, &m.Offset)
	default:
		choice(t, "simd", 10, 10, &m.SIMD, 16, 8)
	}
	t.flag("upper", 11, &m.Upper)
	t.flag("last", 12, &m.Last)
	number(t, "target", ex+14, ex+12, &m.Target)
	t.flag("src0_alpha", ex+15, &m.Src0Alpha)
	t.flag("null", ex+20, &m.NullTarget)
}

func (m *Message) interpolator(t *transfer) {
	t.fixed(13, 12, uint64(m.Kind-AtOffset))
	choice(t, "simd", 16, 16, &m.SIMD, 8, 16)
	t.flag("upper", 11, &m.Upper)
	t.flag("linear", 14, &m.Linear)
	switch m.Kind {
	case AtOffset:
		number(t, "x", 3, 0, &m.X)
		number(t, "y", 7, 4, &m.Y)
	case AtSample:
		number(t, "sample", 7, 4, &m.SampleIndex)
	}
}

func (m *Message) dataPort(t *transfer) {
	if m.Kind >= A64Read {
		t.fixed(7, 0, SurfaceStateless)
	} else {
		m.surface(t)
	}
	switch m.Kind {
	case ConstantRead, BlockRead, AlignedRead, AlignedWrite, A64BlockRead:
		choice(t, "bytes", 10, 8, &m.Bytes, 16, 0, 32, 64, 128)
		t.fixed(12, 11, pick.Bit[uint64](m.Kind == A64BlockRead)) // aligned to only a dword
		t.fixed(headerBit, headerBit, 1)
	case UntypedRead, UntypedWrite, A64Read, A64Write:
		choice(t, "simd", 13, 12, &m.SIMD, 0, 16, 8)
		m.components(t)
	case TypedRead, TypedWrite:
		t.flag("upper", 13, &m.Upper)
		t.fixed(12, 12, pick.Bit[uint64](!m.Upper))
		m.components(t)
	case ByteRead, ByteWrite:
		choice(t, "simd", 8, 8, &m.SIMD, 8, 16)
		choice(t, "bytes", 11, 10, &m.Bytes, 1, 2, 4)
		t.flag("header", headerBit, &m.Header)
	case A64ByteRead, A64ByteWrite:
		choice(t, "simd", 12, 12, &m.SIMD, 8, 16)
		choice(t, "bytes", 11, 10, &m.Bytes, 1, 2, 4)
	case DwordRead, DwordWrite:
		choice(t, "simd", 9, 8, &m.SIMD, 0, 0, 8, 16)
		t.flag("header", headerBit, &m.Header)
	default:
		m.atomic(t)
	}
}

func (m *Message) atomic(t *transfer) {
	if m.Kind == FloatAtomic || m.Kind == A64FloatAtomic {
		choice(t, "", 9, 8, &m.Atomic, 0, AtomicFMax, AtomicFMin, AtomicFCompareSwap)
	} else {
		number(t, "", 11, 8, &m.Atomic)
	}
	t.require(m.Atomic != 0)
	switch m.Kind {
	case UntypedAtomic, FloatAtomic:
		choice(t, "simd", 12, 12, &m.SIMD, 16, 8)
	case TypedAtomic:
		t.flag("upper", 12, &m.Upper)
	case A64Atomic:
		t.flag("wide", 12, &m.Wide)
	}
	t.flag("returns", 13, &m.Returns)
}

// components moves the mask of components, which the hardware wants inverted.
func (m *Message) components(t *transfer) {
	choice(t, "components", 11, 8, &m.Components, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1)
}

// A transfer moves the fields of a message to its descriptors or back.
type transfer struct {
	bits     uint64 // the descriptor, and above it the extended one
	decoding bool
	invalid  bool
	text     *strings.Builder // if not nil, gets the fields' names and values
}

func (t *transfer) require(ok bool) { t.invalid = t.invalid || !ok }

// move writes v, or when decoding, takes the field out of the bits and returns it.
func (t *transfer) move(high, low uint, v uint64) uint64 {
	mask := uint64(2)<<high - 1<<low
	if t.decoding {
		v = t.bits & mask >> low
		t.bits &^= mask
	} else {
		t.bits |= v << low & mask
	}
	return v
}

func (t *transfer) fixed(high, low uint, v uint64) { t.require(t.move(high, low, v) == v) }

func (t *transfer) flag(name string, at uint, p *bool) {
	if *p = t.move(at, at, pick.Bit[uint64](*p)) != 0; *p && t.text != nil {
		t.text.WriteString(" " + name)
	}
}

func number[T ~uint8 | ~uint16 | ~uint32 | ~int8](t *transfer, name string, high, low uint, p *T) {
	v := t.move(high, low, uint64(*p))
	if *p = T(v); ^T(0) < 0 {
		*p = T(int64(v) << (63 - high + low) >> (63 - high + low))
	}
	describe(t, name, *p)
}

// choice moves a field whose code is the position of its value in a list. Zero values are gaps.
func choice[T comparable](t *transfer, name string, high, low uint, p *T, values ...T) {
	code := int(t.move(high, low, uint64(slices.Index(values, *p))))
	var zero T
	if code >= 0 && code < len(values) && values[code] != zero {
		*p = values[code]
	} else {
		t.invalid = true
	}
	describe(t, name, *p)
}

func describe[T comparable](t *transfer, name string, value T) {
	if t.text != nil {
		fmt.Fprint(t.text, " ", strings.TrimPrefix(name+"=", "="), fmt.Sprint(value))
	}
}

// Encode returns the shared function and the descriptors that send m with the given lengths. To
// choose a surface or a sampler at run time, leave it 0 here, and send a0.0 as the descriptor after
// "or a0.0, surface | sampler<<8, desc".
func (m *Message) Encode(n isa.Lengths) (sfid isa.Func, desc, exDesc uint32) {
	var t transfer
	message := *m
	if message.transfer(&t); t.invalid {
		panic("the hardware has no such message: " + m.String())
	}
	desc, exDesc = n.Bits()
	return kinds[m.Kind].sfid, desc | uint32(t.bits), exDesc | uint32(t.bits>>ex)
}

// Decode returns the message that a pair of descriptors sends to a shared function.
func Decode(sfid isa.Func, desc, exDesc uint32) (Message, error) {
	lengths, exLengths := isa.LengthsOf(desc, exDesc).Bits()
	for kind := Sample; kind < numKinds; kind++ {
		if kinds[kind].sfid != sfid {
			continue
		}
		m := Message{Kind: kind, SIMD: 8}
		t := transfer{bits: uint64(desc^lengths) | uint64(exDesc^exLengths)<<ex, decoding: true}
		if m.transfer(&t); !t.invalid && t.bits == 0 {
			return m, nil
		}
	}
	return Message{}, fmt.Errorf("shared function %d has no message %#x, %#x", sfid, desc, exDesc)
}

func (m *Message) String() string {
	t := transfer{text: new(strings.Builder)}
	message := *m
	message.transfer(&t)
	if m.Kind == Sample {
		return t.text.String()[1:]
	}
	return m.Kind.String() + t.text.String()
}

// Describe says what a send does, for [isa.Disassemble].
func Describe(send *isa.Inst) string {
	if send.DescInA0 || send.ExDescInA0 {
		return "descriptor in a0"
	}
	m, err := Decode(send.Func, send.Desc, send.ExDesc)
	if err != nil {
		return err.Error()
	}
	n := isa.LengthsOf(send.Desc, send.ExDesc)
	return fmt.Sprintf("%s, %d+%d -> %d regs", &m, n.Src0, n.Src1, n.Dst)
}

func (a Atomic) String() string {
	return [32]string{
		AtomicAnd: "and", AtomicOr: "or", AtomicXor: "xor", AtomicSwap: "swap", AtomicInc: "inc", AtomicDec: "dec",
		AtomicAdd: "add", AtomicSub: "sub", AtomicReverseSub: "reverse_sub", AtomicIMax: "imax", AtomicIMin: "imin",
		AtomicUMax: "umax", AtomicUMin: "umin", AtomicCompareSwap: "compare_swap", AtomicPreDec: "pre_dec",
		AtomicFMax: "fmax", AtomicFMin: "fmin", AtomicFCompareSwap: "fcompare_swap",
	}[a&31]
}
