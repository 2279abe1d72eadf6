// Package abi is what a kernel for Intel Xe-LP agrees on with the rest of the GPU: the messages
// that it sends to shared functions, the state that a driver programs for it, and the registers
// that a thread starts with. The compiler and the simulator both take these from here.
//
// A kernel meets the modes that Mesa's iris driver uses on Tiger Lake. gN.k is dword k of register N.
package abi

import (
	"github.com/shaderdb/shaderdb/compiler/internal/pick"
	"github.com/shaderdb/shaderdb/compiler/target/xe/isa"
)

// A Message is a request to a shared function. Its Kind says which other fields it uses.
//
// A payload is a header, if any, and then vectors. A vector has a dword for each channel, so it
// takes SIMD/8 registers. The payload may be split between the two sources of the send at any
// register. A message acts only for the channels that the send enables, and writes only theirs.
type Message struct {
	Kind    Kind
	SIMD    uint8  // 8 or 16, which is the execution size of the send
	Surface uint8  // an index into the binding table, or one of the special surfaces
	Handle  uint32 // of SurfaceBindless: the place of the surface's state in the heap; see BindlessHandle
	Header  bool   // where it is optional

	Function Function // of Sample
	Sampler  uint8    // of Sample: the index modulo 16

	Components uint8  // the vectors that are read or written: bit 0 for x up to bit 3 for w
	Bytes      uint16 // of a block, or of each channel's value
	Offset     uint16
	Atomic     Atomic
	Returns    bool // an atomic responds with the old value
	Wide       bool // of A64Atomic: its operands and its response have 64 bits, and are laid out like its addresses

	// Upper is set when the send's channels are the second half of a larger group: for typed
	// messages 8 to 15 or 24 to 31, and for render targets and the interpolator 16 to 31.
	Upper bool

	PerSlot, Masked bool // of the URB

	Target      uint8 // of a render-target write: the number of the target, for its blend state
	Last        bool  // the last write for these channels
	Src0Alpha   bool
	NullTarget  bool // no target is bound, and Surface is a null surface
	PerSample   bool // of a render-target read
	Linear      bool // of the interpolator: without perspective
	SampleIndex uint8
	X, Y        int8 // an offset from the pixel's centre, in sixteenths, from -8 to 7
}

// The special surfaces.
const (
	// MaxSurfaces is the greatest size of a binding table.
	MaxSurfaces = 240

	// SurfaceBindless stands for the surface that the extended descriptor names by its handle.
	SurfaceBindless = 252

	// SurfaceStateless reaches scratch, with a header, and all memory for the A64 messages. That
	// header is zero but for dword 3, which is g0.3 & 15, and dword 5, which is g0.5 &^ 1023.
	// All of a thread's channels share its scratch, so their addresses must be interleaved.
	SurfaceStateless = 253

	// SurfaceShared is the workgroup's shared memory.
	SurfaceShared = 254
)

// HandleShift is where the extended descriptor has a bindless surface's handle.
const HandleShift = 12

// BindlessHandle returns the handle of a resource. For a kernel whose state has Bindless, the driver
// fills the heap with two surface states for each resource: its own, and that of it as a RawImage.
func BindlessHandle(resource int, kind SurfaceKind) int {
	return 2*resource + pick.Bit[int](kind == RawImage)
}

// A Kind is a kind of message. Outside a buffer or an image, reads give zero and writes are dropped.
type Kind uint8

// The kinds of message.
const (
	// Sample uses SIMD, Surface, Sampler, Header and Function. Its payload is an optional header
	// (see SamplerHeader) and a vector for each parameter of the function; those left off the end
	// are 0. It has at most MaxSamplerPayload registers, so SIMD16 has at most five parameters.
	// The response is the vectors r, g, b and a, less those that the header omits, and may be cut short.
	// If the header asks for Residency, one register follows, which starts with a bit for each channel whose texels are all in memory.
	Sample Kind = iota + 1

	// URBRead and URBWrite reach an entry of the URB, which passes data between the stages before
	// the rasterizer. They are SIMD8, and use Offset (in slots of 16 bytes, below 2048) and PerSlot.
	// The payload is a vector of handles, then if PerSlot a vector of further offsets in slots.
	// The response to a read is up to 8 vectors: consecutive dwords from that slot.
	URBRead
	// URBWrite goes on with, if Masked, a vector whose bits 23:16 say which of the data to write,
	// and then up to 8 vectors of data. Without a mask, the rest of its last slot is undefined.
	URBWrite

	// TargetWrite, sent by sendc, uses SIMD, Surface, Upper, Target, Last, Src0Alpha and NullTarget.
	// It writes the pixels that the send enables: a kernel discards by predicating it. Its payload is:
	//   - if Src0Alpha, the vector of alpha for target 0, for alpha tests on a later target;
	//   - if the state has WritesSampleMask, one register of :uw masks, channel c at word c%16;
	//   - the vectors r, g, b and a, which may be left unwritten where the shader gives no value;
	//   - if the state has WritesDepth, a vector of depths;
	//   - if the state has WritesStencil, one register that starts with a byte a channel. SIMD8 only.
	// A thread's final write has Last and ends it. In SIMD32, each half has a Last write.
	TargetWrite
	// DualWrite is TargetWrite with a second r, g, b and a after the first. It is SIMD8, and is
	// sent for each eight channels; Offset is 1 for the second eight of a half.
	DualWrite
	// TargetRead, sent by sendc, uses SIMD, Surface, Upper and PerSample. Its payload is copies of g0 and g1,
	// or for the upper half of g0 and of g2 with g1's dword 1, less the TargetPresenceBits. It returns r, g, b and a.
	TargetRead

	// ConstantRead reads a block of 16, 32, 64 or 128 Bytes of Surface through the constant cache, as
	// consecutive dwords. Send it with NoMask. Its payload is a header whose dword 2 is the offset
	// in bytes, a multiple of 4. The rest of that header is ignored.
	ConstantRead
	// BlockRead is ConstantRead through the data cache, which sees the kernel's own writes.
	BlockRead
	// AlignedRead is BlockRead with the offset in units of 16 bytes.
	AlignedRead
	// AlignedWrite takes that header and then the block. Dword i is written if channel i%SIMD is enabled.
	AlignedWrite

	// ScratchRead and ScratchWrite move 32, 64, 128 or 256 Bytes of whole registers at Offset (in
	// registers, below 4096) in the thread's scratch. Their header is g0 itself, and a write's data follows it.
	// Dword i moves if channel i%ExecSize is enabled.
	ScratchRead
	ScratchWrite

	// UntypedRead uses SIMD, Surface and Components. Its payload is a vector of byte offsets, which
	// are multiples of 4. It responds with a vector for each component, the dword at offset + 4*component.
	UntypedRead
	// UntypedWrite takes those vectors after the offsets. Components must be x, xy, xyz or xyzw.
	UntypedWrite
	// UntypedAtomic uses SIMD, Surface, Atomic and Returns. Its operands follow the offsets.
	UntypedAtomic
	// FloatAtomic is UntypedAtomic for AtomicFMax, AtomicFMin and AtomicFCompareSwap.
	FloatAtomic

	// ByteRead uses SIMD, Surface, Header and Bytes (1, 2 or 4). It takes a vector of byte offsets
	// of any alignment, and responds with a vector whose low bytes are the values.
	ByteRead
	// ByteWrite takes that vector after the offsets.
	ByteWrite
	// DwordRead and DwordWrite are like those, with offsets in dwords and no Bytes. They suit scratch.
	DwordRead
	DwordWrite

	// TypedRead reads an image and converts its format. It is SIMD8, and uses Surface, Upper and
	// Components. Its payload is one to three vectors of integer coordinates, the layer last: a cube
	// is an array of faces. It responds with a vector for each component.
	TypedRead
	// TypedWrite takes those vectors after the coordinates.
	TypedWrite
	// TypedAtomic uses Surface, Upper, Atomic and Returns, and takes its operands after the coordinates.
	TypedAtomic

	// The A64 messages are their namesakes with no surface, and with a 64-bit address for each channel
	// (the low dword, then the high) in place of the offsets. Their atomics are SIMD8. The header of
	// a block has its address in dwords 0 and 1.
	A64Read
	A64Write
	A64Atomic
	A64FloatAtomic
	A64ByteRead
	A64ByteWrite
	A64BlockRead

	// Fence responds, with one register of no meaning, once the thread's earlier writes can be seen by
	// others: those to shared memory if Surface is SurfaceShared, and to buffers and images if it is 0.
	// Send g0 with NoMask in one channel, and wait for the token. Sent by sendc, it enters a fragment's critical section.
	Fence

	// Barrier reports that the thread has arrived; sync.bar then waits for the rest of its group. Send it
	// with NoMask. Its one register is zero but for dword 2, which is g0.2 & BarrierIDMask, and in
	// a tessellation control shader also has BarrierCount(threads).
	Barrier

	// EndThread, with EOT and NoMask, ends a compute thread. Its payload is a copy of g0.
	EndThread

	// The interpolator's messages use SIMD, Upper and Linear, and respond with barycentrics laid out as in
	// the thread's payload. AtOffset uses X and Y, and AtSample uses SampleIndex. With AtCentroid,
	// they take one register of no meaning. AtOffsets takes a vector of X and one of Y, as :d.
	AtOffset
	AtSample
	AtCentroid
	AtOffsets

	numKinds
)

// HasAddresses reports whether a message of the kind has a 64-bit address for each channel.
func (k Kind) HasAddresses() bool { return k >= A64Read && k <= A64ByteWrite }

// BarrierIDMask is the part of g0.2 that names the thread's barrier.
const BarrierIDMask = 0x7f000000

// BarrierCount returns the bits of a barrier message that say how many threads take part.
func BarrierCount(threads int) uint32 { return 1<<15 | uint32(threads)<<8 }

// An Atomic is an atomic operation on a dword.
type Atomic uint8

// The atomic operations. A compare-and-swap takes the value to compare and then the new one.
const (
	AtomicAnd Atomic = iota + 1
	AtomicOr
	AtomicXor
	AtomicSwap
	AtomicInc
	AtomicDec
	AtomicAdd
	AtomicSub
	AtomicReverseSub
	AtomicIMax
	AtomicIMin
	AtomicUMax
	AtomicUMin
	AtomicCompareSwap
	AtomicPreDec // responds with the new value
	_
	AtomicFMax
	AtomicFMin
	AtomicFCompareSwap
)

// Operands returns how many vectors of data the operation takes.
func (a Atomic) Operands() int {
	switch a {
	case AtomicInc, AtomicDec, AtomicPreDec:
		return 0
	case AtomicCompareSwap, AtomicFCompareSwap:
		return 2
	}
	return 1
}

// Send returns the instruction that sends m for its SIMD channels, or for 8 if it has no SIMD.
// An operand whose length is 0 is ignored.
func (m *Message) Send(dst, src0, src1 isa.Operand, n isa.Lengths) isa.Inst {
	in := isa.Inst{Op: isa.OpSend, ExecSize: max(m.SIMD, 8), Dst: dst, Src: [3]isa.Operand{src0, src1}}
	in.Func, in.Desc, in.ExDesc = m.Encode(n)
	if in.Func == isa.SFIDRender {
		in.Op = isa.OpSendc
	}
	if n.Dst == 0 {
		in.Dst = isa.Null(isa.UD)
	}
	if n.Src1 == 0 {
		in.Src[1] = isa.Null(isa.UD)
	}
	return in
}

// TargetPresenceBits announce a write's optional parts, in dword 0 of a render-target message's header.
const TargetPresenceBits = 0xf << 11
