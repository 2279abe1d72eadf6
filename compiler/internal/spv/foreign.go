package spv

// A Foreign describes an instruction or a built-in that is carried from one module to another without being understood.
// Adding one takes a row here, and the name of its capability's extension.
type Foreign struct {
	Feature    string // by which hardware refuses it
	Capability Capability
	Literal    int // which operand after the result, from 1, is a literal; the others are ids
}

// Tensors names the feature of tensors and data graphs.
const Tensors = "tensors and data graphs"

// Foreign returns the description of an op, if it is a foreign one.
func (op Op) Foreign() (Foreign, bool) {
	switch op {
	case OpTypeTensorARM, OpTensorQuerySizeARM:
		return Foreign{Tensors, CapTensorsARM, 0}, true
	case OpTensorReadARM:
		return Foreign{Tensors, CapTensorsARM, 3}, true
	case OpTensorWriteARM:
		return Foreign{Tensors, CapTensorsARM, 4}, true
	case OpTypeGraphARM, OpGraphConstantARM:
		return Foreign{Tensors, CapGraphARM, 1}, true
	case OpGraphInputARM, OpGraphSetOutputARM:
		return Foreign{Tensors, CapGraphARM, 0}, true
	case OpReadClockKHR:
		return Foreign{"shader clocks", CapShaderClockKHR, 0}, true
	}
	return Foreign{}, false
}

// Barycentrics names the feature of a fragment's weights, and of inputs that it reads by vertex.
const Barycentrics = "fragment barycentrics"

// Foreign returns the description of a built-in, if it is one that the IR only carries.
func (b BuiltIn) Foreign() (Foreign, bool) {
	switch b {
	case BuiltInBaryCoordKHR, BuiltInBaryCoordNoPerspKHR:
		return Foreign{Feature: Barycentrics, Capability: CapFragmentBarycentricKHR}, true
	case BuiltInFragSizeEXT, BuiltInFragInvocationCountEXT:
		return Foreign{Feature: "fragment density maps", Capability: CapFragmentDensityEXT}, true
	case BuiltInShadingRateKHR, BuiltInPrimitiveShadingRateKHR:
		return Foreign{Feature: "shading rates of primitives", Capability: CapFragmentShadingRateKHR}, true
	case BuiltInFullyCoveredEXT:
		return Foreign{Feature: "inner coverage", Capability: CapFragmentFullyCoveredEXT}, true
	}
	return Foreign{}, false
}

// IsType reports whether an op declares a type.
func (op Op) IsType() bool {
	return op >= OpTypeVoid && op <= OpTypeForwardPointer ||
		op == OpTypeTensorARM || op == OpTypeGraphARM || op == OpTypeUntypedPointerKHR || op == OpTypeBufferEXT
}
