package spirv

import (
	"github.com/shaderdb/shaderdb/compiler/front/internal/stdlib"
	"github.com/shaderdb/shaderdb/compiler/internal/spv"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// A slotBuiltIn is a built-in that passes between stages like any other variable.
type slotBuiltIn struct {
	builtIn spv.BuiltIn
	slot    ir.Slot
}

var slotBuiltIns = [...]slotBuiltIn{
	{spv.BuiltInPosition, ir.SlotPosition},
	{spv.BuiltInPointSize, ir.SlotPointSize},
	{spv.BuiltInClipDistance, ir.SlotClipDistance},
	{spv.BuiltInCullDistance, ir.SlotCullDistance},
	{spv.BuiltInPrimitiveID, ir.SlotPrimitiveID},
	{spv.BuiltInLayer, ir.SlotLayer},
	{spv.BuiltInViewportIndex, ir.SlotViewport},
	{spv.BuiltInTessLevelOuter, ir.SlotTessOuter},
	{spv.BuiltInTessLevelInner, ir.SlotTessInner},
	{spv.BuiltInPointCoord, ir.SlotPointCoord},
	{spv.BuiltInFragDepth, ir.SlotDepth},
	{spv.BuiltInFragStencilRefEXT, ir.SlotStencil},
	{spv.BuiltInSampleMask, ir.SlotSampleMask},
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
	if _, foreign := spv.BuiltIn(builtIn).Foreign(); foreign {
		return spv.BuiltIn(builtIn) == spv.BuiltInShadingRateKHR && !t.open
	}
	b := findSlot(spv.BuiltIn(builtIn))
	return ok && variable.t.storage == spv.StorageInput && (b == nil || !b.slot.Info().Inputs.Has(t.Shader.Stage))
}

func (t *translator) placeBuiltIn(v *ir.Variable, p *port, builtIn spv.BuiltIn) {
	if shape, foreign := builtIn.Foreign(); foreign {
		t.handOn(shape.Feature)
		t.require(p.t.isNumeric(), "has the wrong type for its built-in")
		if v.Slot, v.BuiltIn = ir.SlotGeneric, uint32(builtIn); t.Shader.Stage == ir.Fragment {
			t.chooseInterpolation(v, p)
		}
		return
	}
	b := findSlot(builtIn)
	if b == nil {
		t.refuse("built-in", uint32(builtIn))
	}
	element, info := v.Type, b.slot.Info()
	t.require(info.Stages(v.Mode).Has(t.Shader.Stage), "is a built-in that this stage lacks")
	if info.Elements > 0 {
		t.require(v.Type.Kind == ir.Array && v.Type.Len > 0 && v.Type.Len <= info.Elements, "has the wrong length for its built-in")
		element, v.Flags = v.Type.Elem, ir.Compact
	}
	t.require(element.Value == info.Type, "has the wrong type for its built-in")
	v.Slot = b.slot
	inFragment := t.Shader.Stage == ir.Fragment
	if v.Mode == ir.Input && inFragment && info.Type.IsInt() {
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
}{
	{spv.BuiltInVertexIndex, ir.SysVertexID},
	{spv.BuiltInBaseVertex, ir.SysFirstVertex},
	{spv.BuiltInBaseInstance, ir.SysBaseInstance},
	{spv.BuiltInDrawIndex, ir.SysDrawID},
	{spv.BuiltInViewIndex, ir.SysViewIndex},
	{spv.BuiltInPrimitiveID, ir.SysPrimitiveID},
	{spv.BuiltInInvocationID, ir.SysInvocationID},
	{spv.BuiltInPatchVertices, ir.SysPatchVertices},
	{spv.BuiltInTessCoord, ir.SysTessCoord},
	{spv.BuiltInFragCoord, ir.SysFragCoord},
	{spv.BuiltInFrontFacing, ir.SysFrontFacing},
	{spv.BuiltInSampleID, ir.SysSampleID},
	{spv.BuiltInSamplePosition, ir.SysSamplePosition},
	{spv.BuiltInSampleMask, ir.SysSampleMaskIn},
	{spv.BuiltInLocalInvocationID, ir.SysLocalID},
	{spv.BuiltInLocalInvocationIndex, ir.SysLocalIndex},
	{spv.BuiltInWorkgroupID, ir.SysWorkgroupID},
	{spv.BuiltInNumWorkgroups, ir.SysNumWorkgroups},
	{spv.BuiltInSubgroupID, ir.SysSubgroupID},
	{spv.BuiltInNumSubgroups, ir.SysNumSubgroups},
	{spv.BuiltInSubgroupSize, ir.SysSubgroupSize},
	{spv.BuiltInSubgroupLocalInvocationID, ir.SysSubgroupInvocation},
}

func (t *translator) requireStage(stages ir.StageSet) {
	t.require(stages.Has(t.Shader.Stage), "needs another stage")
}

func (t *translator) systemValue(builtIn spv.BuiltIn) ir.Value {
	if t.Shader.Quads == ir.SquareQuads && !t.open {
		if id := t.idInSquares(builtIn); id != ir.None {
			return id
		}
	}
	switch builtIn {
	case spv.BuiltInShadingRateKHR:
		t.requireStage(ir.InFragment)
		t.Shader.ReadsShadingRate = true
		return t.Int(0)
	case spv.BuiltInInstanceIndex:
		t.requireStage(ir.SysInstanceID.Stages())
		return t.Binary(ir.OpIAdd, t.SystemValue(ir.SysInstanceID), t.SystemValue(ir.SysBaseInstance))
	case spv.BuiltInGlobalInvocationID:
		t.requireStage(ir.SysLocalID.Stages())
		return t.GlobalID()
	case spv.BuiltInWorkgroupSize:
		t.requireStage(ir.SysWorkgroupSize.Stages())
		return t.WorkgroupSize()
	case spv.BuiltInHelperInvocation:
		t.requireStage(ir.OpIsHelper.Stages())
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
			t.requireStage(s.value.Stages())
			return t.SystemValue(s.value)
		}
	}
	t.refuse("built-in", uint32(builtIn))
	return ir.None
}

// pointToSystemValue returns a pointer to a private copy of a system value. It is made afresh at
// each use, so that the value is not computed before it is needed.
func (t *translator) pointToSystemValue(decorations decorationList, y *typ) ir.Value {
	t.require(t.call != globalScope, "is outside any function")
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
