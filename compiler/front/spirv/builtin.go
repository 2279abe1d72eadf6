package spirv

import (
	"github.com/shaderdb/shaderdb/compiler/front/internal/stdlib"
	"github.com/shaderdb/shaderdb/compiler/internal/spv"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

type stageSet uint8

const (
	vs stageSet = 1 << iota
	tcs
	tes
	gs
	fs
	cs

	shapers  = vs | tcs | tes | gs
	anyStage = shapers | fs | cs
)

func (t *translator) isIn(stages stageSet) bool { return stages>>t.Shader.Stage&1 != 0 }

// A slotBuiltIn is a built-in that passes between stages like any other variable.
type slotBuiltIn struct {
	builtIn         spv.BuiltIn
	slot            ir.Slot
	class           ir.Class
	lanes           int
	elements        uint32 // the most that its array has, or 0 if it is none
	inputs, outputs stageSet
}

var slotBuiltIns = [...]slotBuiltIn{
	{spv.BuiltInPosition, ir.SlotPosition, ir.ClassFloat, 4, 0, tcs | tes | gs, shapers},
	{spv.BuiltInPointSize, ir.SlotPointSize, ir.ClassFloat, 1, 0, tcs | tes | gs, shapers},
	{spv.BuiltInClipDistance, ir.SlotClipDistance, ir.ClassFloat, 1, 8, tcs | tes | gs | fs, shapers},
	{spv.BuiltInCullDistance, ir.SlotCullDistance, ir.ClassFloat, 1, 8, tcs | tes | gs | fs, shapers},
	{spv.BuiltInPrimitiveID, ir.SlotPrimitiveID, ir.ClassInt, 1, 0, fs, gs},
	{spv.BuiltInLayer, ir.SlotLayer, ir.ClassInt, 1, 0, fs, vs | tes | gs},
	{spv.BuiltInViewportIndex, ir.SlotViewport, ir.ClassInt, 1, 0, fs, vs | tes | gs},
	{spv.BuiltInTessLevelOuter, ir.SlotTessOuter, ir.ClassFloat, 1, 4, tes, tcs},
	{spv.BuiltInTessLevelInner, ir.SlotTessInner, ir.ClassFloat, 1, 2, tes, tcs},
	{spv.BuiltInPointCoord, ir.SlotPointCoord, ir.ClassFloat, 2, 0, fs, 0},
	{spv.BuiltInFragDepth, ir.SlotDepth, ir.ClassFloat, 1, 0, 0, fs},
	{spv.BuiltInFragStencilRefEXT, ir.SlotStencil, ir.ClassInt, 1, 0, 0, fs},
	{spv.BuiltInSampleMask, ir.SlotSampleMask, ir.ClassInt, 1, 1, 0, fs},
}

func findSlot(builtIn spv.BuiltIn) *slotBuiltIn {
	for i := range slotBuiltIns {
		if slotBuiltIns[i].builtIn == builtIn {
			return &slotBuiltIns[i]
		}
	}
	return nil
}

// isSystemValue reports whether a variable, or a member of it, is a built-in input that no stage before gives.
func (t *translator) isSystemValue(variable *def, own decorationList) bool {
	builtIn, ok := t.find(spv.DecorationBuiltIn, own)
	b := findSlot(spv.BuiltIn(builtIn))
	return ok && variable.t.storage == spv.StorageInput && (b == nil || !t.isIn(b.inputs))
}

func (t *translator) placeBuiltIn(v *ir.Variable, builtIn spv.BuiltIn) {
	b := findSlot(builtIn)
	if b == nil {
		t.refuse("built-in", uint32(builtIn))
	}
	element, stages := v.Type, b.outputs
	if v.Mode == ir.Input {
		stages = b.inputs
	}
	t.require(t.isIn(stages), "is a built-in that this stage lacks")
	if b.elements > 0 {
		t.require(v.Type.Kind == ir.Array && v.Type.Len > 0 && v.Type.Len <= b.elements, "has the wrong length for its built-in")
		element, v.Flags = v.Type.Elem, ir.Compact
	}
	t.require(element.Value == ir.ScalarType(b.class, 32).WithLanes(b.lanes), "has the wrong type for its built-in")
	v.Slot = b.slot
	inFragment := t.Shader.Stage == ir.Fragment
	if v.Mode == ir.Input && inFragment && b.class == ir.ClassInt {
		v.Interp = ir.Flat
	}
	switch counts := v.Mode == ir.Output || inFragment; {
	case counts && b.slot == ir.SlotClipDistance:
		t.Shader.ClipDistances = uint8(v.Type.Len)
	case counts && b.slot == ir.SlotCullDistance:
		t.Shader.CullDistances = uint8(v.Type.Len)
	}
}

var plainSystemValues = [...]struct {
	builtIn spv.BuiltIn
	value   ir.SystemValue
	stages  stageSet
}{
	{spv.BuiltInVertexIndex, ir.SysVertexID, vs},
	{spv.BuiltInBaseVertex, ir.SysFirstVertex, vs},
	{spv.BuiltInBaseInstance, ir.SysBaseInstance, vs},
	{spv.BuiltInDrawIndex, ir.SysDrawID, vs},
	{spv.BuiltInViewIndex, ir.SysViewIndex, shapers | fs},
	{spv.BuiltInPrimitiveID, ir.SysPrimitiveID, tcs | tes | gs},
	{spv.BuiltInInvocationID, ir.SysInvocationID, tcs | gs},
	{spv.BuiltInPatchVertices, ir.SysPatchVertices, tcs | tes},
	{spv.BuiltInTessCoord, ir.SysTessCoord, tes},
	{spv.BuiltInFragCoord, ir.SysFragCoord, fs},
	{spv.BuiltInFrontFacing, ir.SysFrontFacing, fs},
	{spv.BuiltInSampleID, ir.SysSampleID, fs},
	{spv.BuiltInSamplePosition, ir.SysSamplePosition, fs},
	{spv.BuiltInSampleMask, ir.SysSampleMaskIn, fs},
	{spv.BuiltInLocalInvocationID, ir.SysLocalID, cs},
	{spv.BuiltInLocalInvocationIndex, ir.SysLocalIndex, cs},
	{spv.BuiltInWorkgroupID, ir.SysWorkgroupID, cs},
	{spv.BuiltInNumWorkgroups, ir.SysNumWorkgroups, cs},
	{spv.BuiltInSubgroupID, ir.SysSubgroupID, cs},
	{spv.BuiltInNumSubgroups, ir.SysNumSubgroups, cs},
	{spv.BuiltInSubgroupSize, ir.SysSubgroupSize, anyStage},
	{spv.BuiltInSubgroupLocalInvocationID, ir.SysSubgroupInvocation, anyStage},
}

func (t *translator) requireStage(stages stageSet) { t.require(t.isIn(stages), "needs another stage") }

func (t *translator) systemValue(builtIn spv.BuiltIn) ir.Value {
	switch builtIn {
	case spv.BuiltInInstanceIndex:
		t.requireStage(vs)
		return t.Binary(ir.OpIAdd, t.SystemValue(ir.SysInstanceID), t.SystemValue(ir.SysBaseInstance))
	case spv.BuiltInGlobalInvocationID:
		t.requireStage(cs)
		return t.GlobalID()
	case spv.BuiltInWorkgroupSize:
		t.requireStage(cs)
		return t.WorkgroupSize()
	case spv.BuiltInHelperInvocation:
		t.requireStage(fs)
		return t.Emit(ir.OpIsHelper, ir.Bool, 0)
	case spv.BuiltInDeviceIndex:
		return t.Int(0) // code is compiled for one device
	case spv.BuiltInSubgroupEqMask, spv.BuiltInSubgroupGeMask, spv.BuiltInSubgroupGtMask, spv.BuiltInSubgroupLeMask, spv.BuiltInSubgroupLtMask:
		return t.SubgroupMask(stdlib.Eq + stdlib.Relation(builtIn-spv.BuiltInSubgroupEqMask))
	case spv.BuiltInSampleID, spv.BuiltInSamplePosition:
		t.Shader.PerSample = true
	}
	for _, s := range plainSystemValues {
		if s.builtIn == builtIn {
			t.requireStage(s.stages)
			return t.SystemValue(s.value)
		}
	}
	v := t.portableValue(builtIn)
	if v == ir.None {
		t.refuse("built-in", uint32(builtIn))
	}
	return v
}

// pointToSystemValue returns a pointer to a private copy of a system value. It is made afresh at
// each use, so that the value is not computed before it is needed.
func (t *translator) pointToSystemValue(decorations decorationList, y *typ) ir.Value {
	t.require(t.call != globalScope, "is outside any function")
	if t.has(spv.DecorationCentroid, decorations) || t.has(spv.DecorationSample, decorations) {
		if b := spv.BuiltIn(t.number(spv.DecorationBuiltIn, decorations)); b == spv.BuiltInBaryCoordKHR || b == spv.BuiltInBaryCoordNoPerspKHR {
			unsupported("barycentrics away from the pixel's centre")
		}
	}
	flags := t.Flags
	t.Flags = 0
	v := t.systemValue(spv.BuiltIn(t.number(spv.DecorationBuiltIn, decorations)))
	t.require(y.leaves == 1 && y.cells <= 2 && t.typesOfLeaves(y)[0] == t.Type(v), "uses a built-in that has the wrong type")
	data := t.layOut(y, packed, 0)
	p := pointer{target: target{form: typedPointer, data: data}, t: y, at: t.Var(t.Shader.NewVar(ir.Variable{Type: data}))}
	t.store(p, []ir.Value{v})
	t.Flags = flags
	return p.at
}
