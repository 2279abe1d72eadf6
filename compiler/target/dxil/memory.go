package dxil

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/internal/pick"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target/dxil/container"
	"github.com/shaderdb/shaderdb/compiler/target/dxil/internal/llvm"
	"github.com/shaderdb/shaderdb/compiler/target/internal/recompiled"
)

// An array is all of a shader's private, shared or constant memory.
type array struct {
	element    llvm.Type // float if nothing else is moved, so that no access needs a cast
	length     uint32
	t, pointer llvm.Type
	base       llvm.Value
}

func (a *array) stride() uint32 { return 4 << pick.Bit[uint32](a.element == llvm.I64) }

// surveyMemory chooses the types of the arrays, and finds the resources that need a special view.
func (e *emitter) surveyMemory() {
	functions, n := e.s.functions()
	for _, f := range functions[:n] {
		if e.s.ScratchSize+e.s.SharedSize == 0 && len(e.s.ConstantData) == 0 && !e.s.Kernel && !f.HasAny(ir.Ops(ir.OpResourceAt, ir.OpImageAtomic)) {
			continue
		}
		for v := range f.End() {
			switch in := f.Inst(v); in.Op {
			case ir.OpResourceAt:
				e.arrayOf(f, v).indexed = true
			case ir.OpImageAtomic:
				e.arrayOf(f, f.Args(v)[0]).atomic = true
			case ir.OpLoadMem, ir.OpStoreMem, ir.OpAtomicMem:
				if mode := in.Imm.Access().Mode; mode == ir.Private || mode == ir.Shared || mode == ir.Constant {
					e.memory[mode].admit(recompiled.MovedType(f, in, f.Args(v)).Scalar())
				}
			}
		}
	}
}

func (a *array) admit(t ir.Type) {
	switch wide := t.Bits() == 64; {
	case a.element != llvm.Void && wide != (a.element == llvm.I64):
		lacks("64-bit atomics on shared memory that also holds smaller values")
	case wide:
		a.element = llvm.I64
	case t == ir.F32 && a.element != llvm.I32:
		a.element = llvm.Float
	default:
		a.element = llvm.I32
	}
}

func (e *emitter) shape(a *array, bytes uint32, space llvm.AddressSpace) {
	a.length = max((bytes+a.stride()-1)/a.stride(), 1)
	a.t, a.pointer = e.Array(a.element, a.length), e.Pointer(a.element, space)
}

func (e *emitter) allocateScratch() {
	if a := &e.memory[ir.Private]; a.element != llvm.Void && e.f.HasAny(memoryOps) {
		e.shape(a, e.s.ScratchSize, llvm.Private)
		a.base = e.Alloca(a.t)
	}
}

// MaxSharedBytes is all the shared memory that a workgroup can have. A kernel with a pointer to
// local memory among its arguments declares all of it, as it cannot know how much the dispatch adds.
const MaxSharedBytes = 32 << 10

// arrayIn returns the array for a mode, and declares it the first time.
func (e *emitter) arrayIn(mode ir.Mode) *array {
	a := &e.memory[mode]
	switch data, size := e.s.ConstantData, e.s.SharedSize; {
	case a.base != 0:
	case mode == ir.Constant:
		e.shape(a, uint32(len(data)), llvm.Private)
		a.base = e.Variable("constants", a.t, llvm.Private, e.Data(a.t, a.length, func(i uint32) uint32 {
			var word [4]byte
			copy(word[:], data[min(4*int(i), len(data)):])
			return binary.LittleEndian.Uint32(word[:])
		}))
	case size > MaxSharedBytes:
		lacks("more than 32 KiB of shared memory")
	default:
		if slices.ContainsFunc(e.program.Arguments, func(a ir.Argument) bool { return a.Kind == ir.LocalPointer }) {
			size = MaxSharedBytes
		}
		e.shape(a, size, llvm.GroupShared)
		a.base = e.Variable("shared", a.t, llvm.GroupShared, 0)
	}
	return a
}

// units returns how many of a unit the dynamic part of an address comes to, or 0 if it has none.
func (e *emitter) units(a address, unit uint32) llvm.Value {
	switch {
	case a.base == ir.None:
		return 0
	case a.scale == unit:
		return e.operand(a.base)
	}
	count := e.recall(memoKey{a: uint32(a.base), b: a.scale, c: unit})
	switch {
	case *count != 0:
	case a.scale == 1: // the constant part may make up for a negative one
		*count = e.words(llvm.AShr, e.operand(a.base), e.Int(uint32(bits.TrailingZeros32(unit))))
	default:
		*count = e.words(llvm.Mul, e.operand(a.base), e.Int(uint32(int32(a.scale)/int32(unit))))
	}
	return *count
}

// wholeUnits divides an offset, which may be negative, and rounds down.
func wholeUnits(offset, unit uint32) uint32 {
	return uint32(int32(offset) >> bits.TrailingZeros32(unit))
}

func (e *emitter) element(a *array, at address, lane int) llvm.Value {
	index := wholeUnits(at.constant, a.stride()) + uint32(lane)
	if at.base == ir.None {
		index = min(index, a.length-1) // the validator refuses what is known to be outside
	}
	return e.Element(a.pointer, a.t, a.base, e.plus(e.units(at, a.stride()), index))
}

var atomicOps = [...]struct {
	shared llvm.AtomicOp
	buffer uint32
}{
	ir.AtomicAdd: {llvm.AtomicAdd, 0}, ir.AtomicAnd: {llvm.AtomicAnd, 1}, ir.AtomicOr: {llvm.AtomicOr, 2}, ir.AtomicXor: {llvm.AtomicXor, 3},
	ir.AtomicIMin: {llvm.AtomicMin, 4}, ir.AtomicIMax: {llvm.AtomicMax, 5}, ir.AtomicUMin: {llvm.AtomicUMin, 6}, ir.AtomicUMax: {llvm.AtomicUMax, 7},
	ir.AtomicSwap: {llvm.AtomicSwap, 8},
}

func (e *emitter) accessMemory(v ir.Value, in *ir.Inst) {
	switch mode := in.Imm.Access().Mode; {
	case in.Op == ir.OpBufferSize:
		buffer := e.buffer(ir.Storage, in)
		e.views[buffer.view].Measured = true
		e.defineFields(v, llvm.I32, e.call(opGetDimensions, llvm.Void, e.handle(buffer), e.Undef(llvm.I32)))
	case mode == ir.Uniform:
		e.loadUniform(v, in)
	case mode == ir.Storage || mode == ir.Global:
		e.accessBuffer(v, in, e.buffer(mode, in))
	default:
		e.accessArray(v, in, e.arrayIn(mode))
	}
}

func (e *emitter) accessArray(v ir.Value, in *ir.Inst, a *array) {
	at, data := e.addressOf(in), in.Arg(recompiled.ArgData)
	switch op := in.Imm.Access().Atomic; {
	case in.Op == ir.OpLoadMem:
		e.defineLanes(v, func(i int) llvm.Value {
			return e.recast(e.Load(a.element, e.element(a, at, i)), a.element, e.typeOf(in.Type))
		})
	case in.Op == ir.OpStoreMem:
		for i := range e.f.Type(data).Lanes() {
			e.Store(a.element, e.element(a, at, i), e.laneAs(data, i, a.element))
		}
	case op == ir.AtomicCompareSwap:
		e.values[v].ref = e.CompareSwap(a.element, e.element(a, at, 0), e.operand(in.Arg(recompiled.ArgData+1)), e.operand(data))
	default:
		e.values[v].ref = e.Atomic(atomicOps[op].shared, a.element, e.element(a, at, 0), e.operand(data))
	}
	if in.Op == ir.OpAtomicMem && a.element == llvm.I64 {
		e.minor, e.flags = max(e.minor, 6), e.flags|container.SharedAtomics64
	}
}

// constantRow reads sixteen bytes of a constant buffer, unless the code before has.
func (e *emitter) constantRow(from choice, t llvm.Type, dynamic llvm.Value, row uint32) llvm.Value {
	handle := e.handle(from)
	if dynamic == 0 {
		row = min(row, e.views[from.view].size/rowBytes-1) // as for arrays
	}
	fields := e.recall(memoKey{op: opCBufferLoad, t: t, a: uint32(handle), b: uint32(dynamic), c: row})
	if *fields == 0 {
		*fields = e.call(opCBufferLoad, t, handle, e.plus(dynamic, row))
	}
	return *fields
}

// loadUniform picks words from rows, which are all that a constant buffer gives.
func (e *emitter) loadUniform(v ir.Value, in *ir.Inst) {
	from, t, at := e.buffer(ir.Uniform, in), e.typeOf(in.Type), e.addressOf(in)
	e.defineLanes(v, func(i int) llvm.Value {
		offset := at.constant + 4*uint32(i)
		if at.alignment >= rowBytes {
			return e.Extract(t, e.constantRow(from, t, e.units(at, rowBytes), wholeUnits(offset, rowBytes)), int(offset%rowBytes/4))
		}
		place := e.plus(e.operand(at.base), offset)
		row := e.constantRow(from, t, e.words(llvm.LShr, place, e.Int(4)), 0)
		either := func(bit uint32, low, high llvm.Value) llvm.Value {
			return e.Select(t, e.Compare(llvm.Eq, e.words(llvm.And, place, e.Int(bit)), e.Int(0)), low, high)
		}
		pair := func(first int) llvm.Value {
			if at.alignment >= 8 {
				return e.Extract(t, row, first+i%2)
			}
			return either(4, e.Extract(t, row, first), e.Extract(t, row, first+1))
		}
		return either(8, pair(0), pair(2))
	})
}

func (e *emitter) accessBuffer(v ir.Value, in *ir.Inst, buffer choice) {
	handle, offset, none := e.handle(buffer), e.operand(in.Arg(recompiled.ArgOffset)), e.Undef(llvm.I32)
	switch how, data := in.Imm.Access(), in.Arg(recompiled.ArgData); {
	case in.Op == ir.OpAtomicMem:
		e.values[v].ref = e.atomic(buffer, how.Atomic, [3]llvm.Value{offset, none, none}, data, in.Arg(recompiled.ArgData+1))
	case how.Bytes != 0 && in.Op == ir.OpLoadMem: // two, in a shader that has 16-bit types anyway
		fields := e.call(opRawBufferLoad, llvm.I16, handle, offset, none, e.byte(1), e.Int(2))
		e.values[v].ref = e.Cast(llvm.ZExt, llvm.I32, e.Extract(llvm.I16, fields, 0))
	case how.Bytes != 0:
		rest := e.Undef(llvm.I16)
		e.call(opRawBufferStore, llvm.I16, handle, offset, none, e.Cast(llvm.Trunc, llvm.I16, e.operand(data)), rest, rest, rest, e.byte(1), e.Int(2))
	case in.Op == ir.OpLoadMem:
		t := e.typeOf(in.Type)
		e.defineFields(v, t, e.call(opBufferLoad, t, handle, offset, none))
	default:
		t := e.typeOf(e.f.Type(data))
		x := e.spread(data, e.f.Type(data).Lanes(), t)
		e.call(opBufferStore, t, handle, offset, none, x[0], x[1], x[2], x[3], e.byte(1<<e.f.Type(data).Lanes()-1))
	}
}

// spread returns the first n lanes of a vector, with 0 for any that it lacks, and then undefs.
func (e *emitter) spread(v ir.Value, n int, t llvm.Type) (lanes [4]llvm.Value) {
	for i := range lanes {
		switch have := e.f.Type(v); {
		case i >= n:
			lanes[i] = e.Undef(t)
		case i >= have.Lanes():
			lanes[i] = e.Const(t, 0)
		case have.Scalar() == ir.F16:
			lanes[i] = e.resizeFloat(e.lane(v, i), ir.F16, ir.F32)
		default:
			lanes[i] = e.laneAs(v, i, t)
		}
	}
	return lanes
}

// atomic writes one on a buffer or an image.
func (e *emitter) atomic(on choice, op ir.AtomicOp, at [3]llvm.Value, data, comparand ir.Value) llvm.Value {
	t, handle := e.typeOf(e.f.Type(data)), e.handle(on)
	if t == llvm.I64 {
		e.minor, e.views[on.view].Atomics64 = max(e.minor, 6), true
	}
	if op == ir.AtomicCompareSwap {
		return e.call(opAtomicCompareExchange, t, handle, at[0], at[1], at[2], e.operand(comparand), e.operand(data))
	}
	return e.call(opAtomic, t, handle, e.Int(atomicOps[op].buffer), at[0], at[1], at[2], e.operand(data))
}
