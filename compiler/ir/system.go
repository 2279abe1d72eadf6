package ir

// A SystemValue is something that the pipeline tells an invocation.
type SystemValue uint8

// The system values. Window coordinates start at the first row of the framebuffer, with
// pixel centres at halves; front ends apply other conventions themselves.
const (
	SysVertexID   SystemValue = iota // counts from SysFirstVertex
	SysInstanceID                    // counts from 0
	SysFirstVertex
	SysBaseVertex // 0 unless the draw is indexed
	SysBaseInstance
	SysDrawID
	SysViewIndex
	SysPrimitiveID // in the tessellation and geometry stages
	SysInvocationID
	SysPatchVertices
	SysTessCoord
	SysFragCoord
	SysFrontFacing
	SysSampleID
	SysSamplePosition
	SysSampleMaskIn
	SysFramebufferSize
	SysBlendEquation // the [BlendEquation] that the shader has to apply itself
	SysLocalID
	SysLocalIndex
	SysWorkgroupID
	SysNumWorkgroups
	SysWorkgroupSize // where it is not fixed by the shader
	SysSubgroupSize
	SysSubgroupInvocation
	SysSubgroupID
	SysNumSubgroups
	SysLastBallotWord // 0, 1 or 3: no later one can have a bit set. Lowering makes it a constant
	SysOutputVertex   // the one that an invocation of a replayed geometry shader keeps

	NumSystemValues
)

var systemValues = [NumSystemValues]struct {
	name    string
	t       Type
	uniform bool
	stages  StageSet // none, if only a back end makes it
}{
	SysVertexID:           {"vertex_id", I32, false, InVertex},
	SysOutputVertex:       {"output_vertex", I32, false, 0},
	SysInstanceID:         {"instance_id", I32, false, InVertex},
	SysFirstVertex:        {"first_vertex", I32, true, InVertex},
	SysBaseVertex:         {"base_vertex", I32, true, InVertex},
	SysBaseInstance:       {"base_instance", I32, true, InVertex},
	SysDrawID:             {"draw_id", I32, true, InVertex},
	SysViewIndex:          {"view_index", I32, true, Drawing},
	SysPrimitiveID:        {"primitive_id", I32, false, Assemblers},
	SysInvocationID:       {"invocation_id", I32, false, InTessControl | InGeometry},
	SysPatchVertices:      {"patch_vertices", I32, true, InTessControl | InTessEval},
	SysTessCoord:          {"tess_coord", F32.WithLanes(3), false, InTessEval},
	SysFragCoord:          {"frag_coord", F32.WithLanes(4), false, InFragment},
	SysFrontFacing:        {"front_facing", Bool, false, InFragment},
	SysSampleID:           {"sample_id", I32, false, InFragment},
	SysSamplePosition:     {"sample_position", F32.WithLanes(2), false, InFragment},
	SysSampleMaskIn:       {"sample_mask_in", I32, false, InFragment},
	SysBlendEquation:      {"blend_equation", I32, true, InFragment},
	SysFramebufferSize:    {"framebuffer_size", F32.WithLanes(2), true, InFragment},
	SysLocalID:            {"local_id", I32.WithLanes(3), false, InCompute},
	SysLocalIndex:         {"local_index", I32, false, InCompute},
	SysWorkgroupID:        {"workgroup_id", I32.WithLanes(3), true, InCompute},
	SysNumWorkgroups:      {"num_workgroups", I32.WithLanes(3), true, InCompute},
	SysWorkgroupSize:      {"workgroup_size", I32.WithLanes(3), true, InCompute},
	SysSubgroupSize:       {"subgroup_size", I32, true, AllStages},
	SysSubgroupInvocation: {"subgroup_invocation", I32, false, AllStages},
	SysSubgroupID:         {"subgroup_id", I32, true, InCompute},
	SysNumSubgroups:       {"num_subgroups", I32, true, InCompute},
	SysLastBallotWord:     {"last_ballot_word", I32, true, AllStages},
}

func (s SystemValue) String() string { return systemValues[s].name }

// Type returns the type of the value.
func (s SystemValue) Type() Type { return systemValues[s].t }

// IsUniform reports whether the value is the same across a subgroup.
func (s SystemValue) IsUniform() bool { return systemValues[s].uniform }

// Stages returns those that are told the value.
func (s SystemValue) Stages() StageSet { return systemValues[s].stages }
