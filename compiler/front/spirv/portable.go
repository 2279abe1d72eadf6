package spirv

import (
	"github.com/shaderdb/shaderdb/compiler/internal/spv"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// The features that no hardware target has, and that a portable one hands on.
const (
	sparseResidency = "sparse residency"
	barycentrics    = "fragment barycentrics"
	densityMaps     = "fragment density maps"
)

// handOn gives up on a feature, unless the program is read for a portable target.
func (t *translator) handOn(feature string) {
	if t.out.PortableOnly = true; !t.open {
		unsupported(feature)
	}
}

// portableValue returns a built-in of one of those features, or None.
func (t *translator) portableValue(builtIn spv.BuiltIn) ir.Value {
	feature, value := barycentrics, ir.SysBarycentric
	switch builtIn {
	case spv.BuiltInBaryCoordKHR:
	case spv.BuiltInBaryCoordNoPerspKHR:
		value = ir.SysLinearBarycentric
	case spv.BuiltInFragSizeEXT:
		feature, value = densityMaps, ir.SysFragmentSize
	case spv.BuiltInFragInvocationCountEXT:
		feature, value = densityMaps, ir.SysFragmentInvocations
	default:
		return ir.None
	}
	t.handOn(feature)
	t.requireStage(value.Stages())
	return t.SystemValue(value)
}

// sparse reads a lookup that also says whether its texels are resident. The code for that is 1 or 0.
func (t *translator) sparse() value {
	t.handOn(sparseResidency)
	if t.op == spv.OpImageSparseTexelsResident {
		return t.give(t.Binary(ir.OpINe, t.argAs(0, ir.I32), t.Int(0)))
	}
	pair := t.result
	t.require(pair.op == spv.OpTypeStruct && pair.length == 2, "has the wrong result type")
	t.result = pair.members[1].t
	var texel ir.Value
	switch t.op = t.op.Dense(); t.op {
	case spv.OpImageFetch:
		texel = t.fetch()
	case spv.OpImageGather, spv.OpImageDrefGather:
		texel = t.gather()
	case spv.OpImageRead:
		texel = t.imageRead()
	default:
		texel = t.sample()
	}
	if t.Func.Op(texel) == ir.OpVec {
		unsupported("sparse gathers with four offsets")
	}
	code, data := t.Convert(ir.OpB2I, ir.I32, t.Emit(ir.OpIsResident, ir.Bool, 0, texel)), t.leavesOf(t.texel(texel))[0]
	t.result = pair
	return t.give(code, data)
}
