package opencl

import (
	"github.com/shaderdb/shaderdb/compiler/internal/pick"
	"github.com/shaderdb/shaderdb/compiler/internal/spv"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// WorkItem returns a built-in that describes the dispatch, in i32s, or None if it is no such one.
// Groups all have one size, and global IDs fit 32 bits.
func (b Builder) WorkItem(builtIn spv.BuiltIn) ir.Value {
	switch builtIn {
	case spv.BuiltInWorkDim:
		return b.LoadArgument(ir.I32, ir.WorkDimAt)
	case spv.BuiltInGlobalOffset:
		return b.Map(3, func(i int) ir.Value { return b.LoadArgument(ir.I32, ir.GlobalOffsetAt+4*uint32(i)) })
	case spv.BuiltInGlobalInvocationID:
		start := b.Binary(ir.OpIMul, b.SystemValue(ir.SysWorkgroupID), b.WorkgroupSize())
		return b.Binary(ir.OpIAdd, b.Binary(ir.OpIAdd, start, b.WorkItem(spv.BuiltInGlobalOffset)), b.SystemValue(ir.SysLocalID))
	case spv.BuiltInGlobalSize:
		return b.Binary(ir.OpIMul, b.SystemValue(ir.SysNumWorkgroups), b.WorkgroupSize())
	case spv.BuiltInEnqueuedWorkgroupSize:
		return b.WorkgroupSize()
	case spv.BuiltInGlobalLinearID:
		return b.linear(b.Convert(ir.OpU2U, ir.I64, b.GlobalID()), b.Convert(ir.OpU2U, ir.I64, b.WorkItem(spv.BuiltInGlobalSize)))
	case spv.BuiltInSubgroupMaxSize:
		return b.SystemValue(ir.SysSubgroupSize)
	case spv.BuiltInNumEnqueuedSubgroups:
		return b.SystemValue(ir.SysNumSubgroups)
	case spv.BuiltInSubgroupSize:
		// The last subgroup may be short.
		width := b.SystemValue(ir.SysSubgroupSize)
		return b.Binary(ir.OpUMin, width, b.ISub(b.groupItems(), b.Binary(ir.OpIMul, b.SystemValue(ir.SysSubgroupID), width)))
	}
	return ir.None
}

// PastAxes returns what a built-in has in the dimensions after the third: 1 for a size, and 0 for a place.
func PastAxes(builtIn spv.BuiltIn) uint64 {
	switch builtIn {
	case spv.BuiltInNumWorkgroups, spv.BuiltInWorkgroupSize, spv.BuiltInGlobalSize, spv.BuiltInEnqueuedWorkgroupSize:
		return 1
	}
	return 0
}

// linear numbers a place in a box, with x running fastest.
func (b Builder) linear(id, size ir.Value) ir.Value {
	last := b.Type(id).Lanes() - 1
	index := b.Extract(id, last)
	for axis := last - 1; axis >= 0; axis-- {
		index = b.Binary(ir.OpIAdd, b.Binary(ir.OpIMul, index, b.Extract(size, axis)), b.Extract(id, axis))
	}
	return index
}

func (b Builder) groupItems() ir.Value { return b.Combine(ir.OpIMul, b.WorkgroupSize()) }

// Wait makes the work-items of a group wait for one another, and orders their accesses to some memory.
func (b Builder) Wait(modes ...ir.Mode) {
	b.Emit(ir.OpBarrier, ir.Void, ir.ImmOf(ir.Barrier{Wait: true, Modes: ir.Modes(modes...)}))
}

// sweep builds a loop over the i32s from first up to end, which carries one value if it is given one.
func (b Builder) sweep(first, end, step ir.Value, body func(i ir.Value, carried []ir.Value), carried ...ir.Value) []ir.Value {
	var types []ir.Type
	for _, v := range carried {
		types = append(types, b.Type(v))
	}
	params := append([]ir.Value(nil), b.Loop(append(carried, first)...)...)
	i, carried := params[len(carried)], params[:len(carried)]
	b.BreakIf(b.Binary(ir.OpUGe, i, end), carried...)
	body(i, carried)
	b.Continue(append(carried, b.Binary(ir.OpIAdd, i, step))...)
	return b.EndLoop(types...)
}

// CopyTogether has the work-items of a group share out a copy of elements of some size. Those in
// global memory are a stride apart. It is done when they have all waited.
func (b Builder) CopyTogether(to, from Pointer, size uint32, count, stride ir.Value) {
	b.sweep(b.SystemValue(ir.SysLocalIndex), b.Convert(ir.OpU2U, ir.I32, count), b.groupItems(), func(i ir.Value, _ []ir.Value) {
		at := func(p Pointer) Pointer {
			index := b.Convert(ir.OpU2U, ir.I64, i)
			if p.Mode != ir.Shared {
				index = b.Binary(ir.OpIMul, index, b.Convert(ir.OpU2U, ir.I64, stride))
			}
			return b.Element(p, index, size)
		}
		b.Copy(at(to), at(from), b.Int(int(size)))
	})
}

// groupScratch returns the local memory through which the work-group functions exchange a scalar for each work-item.
func (b Builder) groupScratch() Pointer {
	const name, widest = "work_group.scratch", 8
	for id := range b.Shader.Vars {
		if b.Shader.Vars[id].Name == name {
			return Pointer{Address: b.Address(ir.VarID(id)), Mode: ir.Shared, Align: widest}
		}
	}
	items := uint32(2 * ir.MaxKernelGroup) // a variant may fix a larger size
	if size := b.Shader.WorkgroupSize; size[0] != 0 {
		items = uint32(size[0]) * uint32(size[1]) * uint32(size[2])
	}
	return b.Allocate(name, ir.Shared, items*widest, widest)
}

// exchange shows each work-item's scalar to the group, while read runs.
func (b Builder) exchange(x ir.Value, read func(of func(item ir.Value) ir.Value) ir.Value) ir.Value {
	scratch, t := b.groupScratch(), b.Type(x)
	b.Write(b.Element(scratch, b.SystemValue(ir.SysLocalIndex), SizeOf(t)), x)
	b.Wait(ir.Shared)
	result := read(func(item ir.Value) ir.Value { return b.Read(t, b.Element(scratch, item, SizeOf(t))) })
	b.Wait(ir.Shared)
	return result
}

// BroadcastInGroup returns the value in the work-item that has a local ID of one to three integers.
func (b Builder) BroadcastInGroup(x, id ir.Value) ir.Value {
	item := b.linear(b.Convert(ir.OpU2U, ir.I32, id), b.WorkgroupSize())
	return b.Map(b.Type(x).Lanes(), func(lane int) ir.Value {
		return b.exchange(b.Extract(x, lane), func(of func(ir.Value) ir.Value) ir.Value { return of(item) })
	})
}

// ReduceInGroup combines the values of a work-group. Each work-item goes through those that it needs.
func (b Builder) ReduceInGroup(how ir.Reduction, x ir.Value) ir.Value {
	end := b.groupItems()
	if how.Scan != ir.ScanAll {
		end = b.Binary(ir.OpIAdd, b.SystemValue(ir.SysLocalIndex), b.Int(pick.If(how.Scan == ir.ScanInclusive, 1, 0)))
	}
	t := b.Type(x).Scalar()
	return b.Map(b.Type(x).Lanes(), func(lane int) ir.Value {
		return b.exchange(b.Extract(x, lane), func(of func(ir.Value) ir.Value) ir.Value {
			add := func(item ir.Value, total []ir.Value) { total[0] = b.Binary(how.Op, total[0], of(item)) }
			return b.sweep(b.Int(0), end, b.Int(1), add, b.Const(t, ir.Identity(how.Op, t)))[0]
		})
	})
}

// ShuffleAcross is Intel's shuffle over two values a work-item, which lie one subgroup after the other.
func (b Builder) ShuffleAcross(first, second, index ir.Value) ir.Value {
	width := b.SystemValue(ir.SysSubgroupSize)
	item := b.Binary(ir.OpAnd, index, b.Binary(ir.OpIAdd, width, b.Int(-1)))
	return b.Select(b.Binary(ir.OpULt, index, width), b.Binary(ir.OpShuffle, first, item), b.Binary(ir.OpShuffle, second, item))
}

// InBlock returns where a lane of a work-item's part of Intel's block read or write lies.
func (b Builder) InBlock(p Pointer, t ir.Type, lane int) Pointer {
	row := b.Binary(ir.OpIMul, b.SystemValue(ir.SysSubgroupSize), b.Int(lane))
	return b.Element(p, b.Binary(ir.OpIAdd, row, b.Invocation()), uint32(t.Bytes()))
}
