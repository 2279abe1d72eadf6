// Package opencl builds the IR for what OpenCL C has and shading languages lack: its memory, its
// conversions, its work-item and work-group functions, printf, and the instructions of OpenCL.std.
// The SPIR-V front end reads a kernel's module, checks the operands, and calls on this package.
//
// Floats are exact unless the source allows otherwise, and each function is as accurate as the
// OpenCL C specification asks. The short and the common ones are built here. The others are calls to
// libclc, by their mangled names, which the compiler links once the kernel has been read.
package opencl

import (
	"github.com/shaderdb/shaderdb/compiler/front/internal/stdlib"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// A Builder adds OpenCL's functions to the shared library's.
type Builder struct {
	stdlib.Builder
	Program *ir.Program
}

// A Pointer is an address, with what is known of it.
type Pointer struct {
	Address ir.Value
	Mode    ir.Mode
	Align   uint32 // a power of two
}

// Plus returns the pointer some bytes on.
func (b Builder) Plus(p Pointer, bytes uint32) Pointer {
	if bytes != 0 {
		p.Address, p.Align = b.Binary(ir.OpIAdd, p.Address, b.Const(ir.I64, uint64(bytes))), min(p.Align, bytes&-bytes)
	}
	return p
}

// Element returns the pointer to an element of an array. The index is a signed integer of any size.
func (b Builder) Element(p Pointer, index ir.Value, stride uint32) Pointer {
	offset := b.Convert(ir.OpI2I, ir.I64, index)
	if stride != 1 {
		offset = b.Binary(ir.OpIMul, offset, b.Const(ir.I64, uint64(stride)))
	}
	if n, known := b.Func.Const(offset); stride == 0 || known && n == 0 {
		return p
	}
	p.Address, p.Align = b.Binary(ir.OpIAdd, p.Address, offset), min(p.Align, stride&-stride)
	return p
}

// maxAccessBytes is the most that one access moves.
const maxAccessBytes = 16

// run returns how many lanes of a type one access moves. Small lanes may straddle a word more than they fill.
func run(t ir.Type, align uint32) int {
	if align < 4 {
		return maxAccessBytes / 2 / t.Bytes()
	}
	return maxAccessBytes / t.Bytes()
}

// pieces returns the type in which a lane is moved, if it is not aligned as hardware needs.
func pieces(t ir.Type, align uint32) (ir.Type, bool) {
	return ir.I8.WithBits(8 * int(min(align, 4))).WithLanes(max(t.Bytes()/int(align), 1)), int(align) < min(t.Bytes(), 4)
}

// Read loads a scalar or a vector. A bool is a byte.
func (b Builder) Read(t ir.Type, p Pointer) ir.Value {
	if t.IsBool() {
		bytes := b.Read(ir.I8.WithLanes(t.Lanes()), p)
		return b.Binary(ir.OpINe, bytes, b.Like(bytes, 0))
	}
	if piece, needed := pieces(t, p.Align); needed {
		return b.Map(t.Lanes(), func(i int) ir.Value { return b.Reinterpret(b.Read(piece, b.Plus(p, uint32(i*t.Bytes()))), t.Scalar()) })
	}
	var loaded ir.Value
	n := run(t, p.Align)
	return b.Map(t.Lanes(), func(i int) ir.Value {
		if i%n == 0 {
			loaded = b.Access(ir.OpLoadMem, t.WithLanes(min(n, t.Lanes()-i)), b.Plus(p, uint32(i*t.Bytes())), ir.AtomicNone)
		}
		return b.Extract(loaded, i%n)
	})
}

// Write stores a scalar or a vector.
func (b Builder) Write(p Pointer, x ir.Value) {
	if b.Type(x).IsBool() {
		x = b.Convert(ir.OpB2I, ir.I8, x)
	}
	t := b.Type(x)
	piece, needed := pieces(t, p.Align)
	for i := 0; i < t.Lanes(); {
		at := b.Plus(p, uint32(i*t.Bytes()))
		if needed {
			b.Write(at, b.Reinterpret(b.Extract(x, i), piece))
			i++
			continue
		}
		n := min(run(t, p.Align), t.Lanes()-i)
		b.Access(ir.OpStoreMem, ir.Void, at, ir.AtomicNone, b.Slice(x, i, n))
		i += n
	}
}

// Access builds one load_mem, store_mem or atomic_mem.
func (b Builder) Access(op ir.Op, result ir.Type, p Pointer, atomic ir.AtomicOp, data ...ir.Value) ir.Value {
	access, args := ir.AlignedAccess(p.Mode, p.Align), [4]ir.Value{ir.None, p.Address}
	access.Atomic = atomic
	return b.Emit(op, result, ir.ImmOf(access), args[:2+copy(args[2:], data)]...)
}

// Copy copies a number of bytes, which is an integer of any size.
func (b Builder) Copy(to, from Pointer, bytes ir.Value) {
	access := ir.AlignedAccess(to.Mode, min(to.Align, from.Align))
	access.From = from.Mode
	b.Emit(ir.OpCopyMem, ir.Void, ir.ImmOf(access), to.Address, from.Address, b.Convert(ir.OpU2U, ir.I32, bytes))
}

// Allocate makes a variable in Private or Shared memory.
func (b Builder) Allocate(name string, mode ir.Mode, size, align uint32) Pointer {
	id := b.Shader.NewVar(ir.Variable{Name: name, Mode: mode, Type: ir.BytesOf(size, align)})
	return Pointer{Address: b.Address(id), Mode: mode, Align: align}
}

// IsIn reports whether a generic address is in Private, Shared or Global memory.
func (b Builder) IsIn(mode ir.Mode, address ir.Value) ir.Value {
	high := b.Convert(ir.OpHighHalf, ir.I32, address)
	if mode == ir.Global {
		return b.Binary(ir.OpUGe, b.Binary(ir.OpXor, high, b.Const(ir.I32, uint64(ir.Window(0)))), b.Int(int(ir.NumModes)))
	}
	return b.Binary(ir.OpIEq, high, b.Const(ir.I32, uint64(ir.Window(mode))))
}

// SizeOf returns the bytes that a scalar or a vector takes, which is also its alignment. Three lanes take the room of four.
func SizeOf(t ir.Type) uint32 {
	lanes := t.Lanes()
	if lanes == 3 {
		lanes = 4
	}
	return uint32(max(t.Bits()/8, 1) * lanes)
}

// when builds code that runs under a condition.
func (b Builder) when(cond ir.Value, then func()) {
	b.If(cond)
	then()
	b.Else()
	b.EndIf()
}
