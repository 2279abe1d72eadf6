package stdlib

import (
	"github.com/shaderdb/shaderdb/compiler/internal/spv"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// GLSL and OpenCL state how accesses to memory are ordered in SPIR-V's terms. Every scope is taken for the widest.

// barrierFor returns the barrier that orders the memory that some semantics name.
func (b Builder) barrierFor(s spv.Semantics) ir.Barrier {
	barrier := ir.Barrier{Images: s&spv.SemanticsImageMemory != 0}
	if s&(spv.SemanticsUniformMemory|spv.SemanticsCrossWorkgroupMemory) != 0 {
		barrier.Modes |= ir.Modes(ir.Storage, ir.Global)
	}
	if s&spv.SemanticsWorkgroupMemory != 0 && b.Shader.Stage == ir.Compute {
		barrier.Modes |= ir.Modes(ir.Shared)
	}
	if s&spv.SemanticsOutputMemory != 0 && b.Shader.Stage == ir.TessControl {
		barrier.Modes |= ir.Modes(ir.Output)
	}
	return barrier
}

// Fence orders the memory that some semantics name.
func (b Builder) Fence(s spv.Semantics) {
	if barrier := b.barrierFor(s); barrier != (ir.Barrier{}) {
		b.Emit(ir.OpBarrier, ir.Void, ir.ImmOf(barrier))
	}
}

// ControlBarrier waits only for a workgroup or a patch: a subgroup runs in lockstep.
func (b Builder) ControlBarrier(scope spv.Scope, s spv.Semantics) {
	if stage := b.Shader.Stage; scope != spv.ScopeWorkgroup || stage != ir.Compute && stage != ir.TessControl {
		b.Fence(s)
		return
	}
	// Compilers from before the memory model left out what GLSL's barrier always orders.
	barrier := b.barrierFor(s | spv.SemanticsOutputMemory | spv.SemanticsWorkgroupMemory)
	barrier.Wait = true
	b.Emit(ir.OpBarrier, ir.Void, ir.ImmOf(barrier))
}

// Ordered builds an atomic between the fences that its semantics ask for.
func (b Builder) Ordered(s spv.Semantics, atomic func() ir.Value) ir.Value {
	const both = spv.SemanticsAcquireRelease | spv.SemanticsSequentiallyConsistent
	if s&(spv.SemanticsRelease|both) != 0 {
		b.Fence(s)
	}
	result := atomic()
	if s&(spv.SemanticsAcquire|both) != 0 {
		b.Fence(s)
	}
	return result
}

// MakeCoherent notes that other invocations may write what a pointer, or an address, leads to.
func (b Builder) MakeCoherent(pointer ir.Value) {
	if b.Type(pointer) == ir.I64 {
		b.Shader.VolatileAccess = true
	} else if root := b.Func.Inst(b.Func.Root(pointer)); root.Op == ir.OpVar && root.Type.Mode() == ir.Storage {
		b.Shader.Vars[root.Imm].Flags |= ir.Coherent
	}
}

// OncePerGroup has one invocation fill in shared memory, and the others wait for that.
func (b Builder) OncePerGroup(fill func()) {
	b.If(b.Binary(ir.OpIEq, b.SystemValue(ir.SysLocalIndex), b.Int(0)))
	fill()
	b.Else()
	b.EndIf()
	b.ControlBarrier(spv.ScopeWorkgroup, 0)
}

// maxRawBytes is the most that one access by an offset or an address moves.
const maxRawBytes = 16

// IsOneAccess reports whether a scalar or a vector lies in memory as it is.
func IsOneAccess(d *ir.DataType) bool {
	return !d.Value.IsBool() && int(d.Stride) == d.Value.Bytes() && d.Size <= maxRawBytes
}
