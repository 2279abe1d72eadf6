package vulkan

import (
	"regexp"
	"slices"
	"unsafe"

	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/corpus/foz"
)

// The structures of features that are asked for.
const (
	core = iota
	vulkan11
	vulkan12
	vulkan13
	explicitLayout
	atomicFloat
	atomicFloat2
	uniformControlFlow

	// Only for compiling an application's pipelines:

	executableProperties
	pipelineLibraries
	robustness2
	meshShaders
	descriptorBuffers
	maintenance5

	numFeatureSets
)

var featureSets = [numFeatureSets]struct {
	sType     uint32
	extension string
}{
	core:               {1000059000, ""},
	vulkan11:           {49, ""},
	vulkan12:           {51, ""},
	vulkan13:           {53, ""},
	explicitLayout:     {1000336000, "VK_KHR_workgroup_memory_explicit_layout"},
	atomicFloat:        {1000260000, "VK_EXT_shader_atomic_float"},
	atomicFloat2:       {1000273000, "VK_EXT_shader_atomic_float2"},
	uniformControlFlow: {1000323000, "VK_KHR_shader_subgroup_uniform_control_flow"},

	executableProperties: {1000269000, "VK_KHR_pipeline_executable_properties"},
	pipelineLibraries:    {1000320000, "VK_EXT_graphics_pipeline_library"},
	robustness2:          {1000286000, "VK_EXT_robustness2"},
	meshShaders:          {1000328000, "VK_EXT_mesh_shader"},
	descriptorBuffers:    {1000316002, "VK_EXT_descriptor_buffer"},
	maintenance5:         {1000470000, "VK_KHR_maintenance5"},
}

// optionalCapabilities lists the capabilities of compute shaders that Vulkan 1.3 leaves to the
// device, by their numbers in SPIR-V, with the place of the feature that allows each.
var optionalCapabilities = []struct {
	capability uint32
	feature    string
	set, index int
}{
	{9, "shaderFloat16", vulkan12, 7},
	{10, "shaderFloat64", core, 39},
	{11, "shaderInt64", core, 40},
	{12, "shaderBufferInt64Atomics", vulkan12, 5},
	{22, "shaderInt16", core, 41},
	{27, "shaderStorageImageMultisample", core, 30},
	{39, "shaderInt8", vulkan12, 8},
	{4428, "workgroupMemoryExplicitLayout", explicitLayout, 0},
	{4433, "storageBuffer16BitAccess", vulkan11, 0},
	{4434, "uniformAndStorageBuffer16BitAccess", vulkan11, 1},
	{4435, "storagePushConstant16", vulkan11, 2},
	{4441, "variablePointersStorageBuffer", vulkan11, 7},
	{4448, "storageBuffer8BitAccess", vulkan12, 2},
	{4449, "uniformAndStorageBuffer8BitAccess", vulkan12, 3},
	{4450, "storagePushConstant8", vulkan12, 4},
	{5283, "meshShader", meshShaders, 1},
	{5301, "descriptorIndexing", vulkan12, 9},
	{5302, "runtimeDescriptorArray", vulkan12, 29},
	{5612, "shaderBufferFloat32AtomicMinMax", atomicFloat2, 3},
	{6033, "shaderBufferFloat32AtomicAdd", atomicFloat, 1},
}

// features says what a device has.
type features struct {
	sets      [numFeatureSets]featureSet
	subgroups subgroupProperties
	floats    floatProperties
}

// queryFeatures fills in the features, and returns the extensions that they need. An application
// may have used any extension, and gets only the robustness that it asked for.
func (d *Device) queryFeatures(application *foz.Application) (extensions []*byte) {
	f := &d.features
	offered := list[extensionProperties](&d.scope, "vkEnumerateDeviceExtensionProperties", d.physical, 0)
	last := &featureSet{}
	for i, set := range featureSets {
		if i >= executableProperties && application == nil {
			break
		}
		if set.extension != "" {
			if !slices.ContainsFunc(offered, func(e extensionProperties) bool { return text(e.name[:]) == set.extension }) {
				continue
			}
			extensions = append(extensions, cString(set.extension))
		}
		f.sets[i].sType = set.sType
		last.next, last = &f.sets[i], &f.sets[i]
	}
	d.call("vkGetPhysicalDeviceFeatures2", d.physical, uintptr(unsafe.Pointer(&f.sets[core])))
	f.subgroups, f.floats = subgroupProperties{sType: typeSubgroupProperties, next: &f.floats}, floatProperties{sType: typeFloatProperties}
	d.properties(unsafe.Pointer(&f.subgroups))
	if application == nil {
		return extensions
	}
	f.sets[core].has[0] &= application.RobustBufferAccess
	f.sets[vulkan13].has[0] &= application.RobustImageAccess
	for i, asked := range []uint32{application.RobustBufferAccess2, application.RobustImageAccess2, application.NullDescriptor} {
		f.sets[robustness2].has[i] &= asked
	}
	// Extensions can change code merely by being on, so a lone module gets few.
	alone := *application == foz.Application{}
	if !alone {
		extensions = nil
	}
	for _, e := range offered {
		if name := text(e.name[:]); name == "VK_KHR_pipeline_library" || !alone && !unwanted.MatchString(name) {
			extensions = append(extensions, cString(name))
		}
	}
	return extensions
}

// unwanted matches the extensions that need a window system, or may not be enabled beside Vulkan 1.3.
var unwanted = regexp.MustCompile(`swapchain|present|display|hdr_metadata|AMD_negative_viewport_height|EXT_buffer_device_address`)

// admit returns a module as the device can take it, or an [*ir.UnsupportedError] if it asks for
// what the device lacks. Drivers do not check.
//
// Subgroup-uniform control flow is only a promise that the driver is asked to make. A device
// that does not know it is given the same code without the request.
func (f *features) admit(module []uint32) ([]uint32, error) {
	const headerWords, opExecutionMode, opCapability, uniformMode = 5, 16, 17, 4421
	admitted := slices.Clone(module[:min(headerWords, len(module))])
	for rest := module[len(admitted):]; len(rest) > 0; {
		in := rest[:min(max(int(rest[0]>>16), 1), len(rest))]
		rest = rest[len(in):]
		var missing string
		switch op := uint16(in[0]); {
		case op == opCapability && len(in) == 2:
			missing = f.missingFor(in[1])
		case op == opExecutionMode && len(in) == 4:
			missing = f.missingFloatControl(in[2], in[3])
		case op == opExecutionMode && len(in) == 3 && in[2] == uniformMode && f.sets[uniformControlFlow].has[0] == 0:
			continue
		}
		if missing != "" {
			return nil, &ir.UnsupportedError{Feature: "a Vulkan driver with " + missing}
		}
		admitted = append(admitted, in...)
	}
	return admitted, nil
}

func (f *features) missingFor(capability uint32) string {
	const firstSubgroupCapability, subgroupCapabilities = 61, 8
	if bit := capability - firstSubgroupCapability; bit < subgroupCapabilities && f.subgroups.operations>>bit&1 == 0 {
		return "more subgroup operations"
	}
	for _, c := range optionalCapabilities {
		if c.capability == capability && f.sets[c.set].has[c.index] == 0 {
			return c.feature
		}
	}
	return ""
}

func (f *features) missingFloatControl(mode, bits uint32) string {
	const firstFloatControl = 4459
	rows := [...]int{1, 2, 0, 3, 4} // Vulkan lists the controls in another order than SPIR-V
	if i := mode - firstFloatControl; i < count(rows[:]) && f.floats.modes[rows[i]][min(bits/32, 2)] == 0 {
		return "more float controls"
	}
	return ""
}
