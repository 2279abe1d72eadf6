#version 450
#extension GL_KHR_memory_scope_semantics : require
#pragma use_vulkan_memory_model
layout(local_size_x = 4) in;
layout(binding = 0) devicecoherent buffer Data { uint flag, seen, sum; int least; };
layout(binding = 1, r32ui) uniform coherent uimage2D picture;
shared uint count;

void main() {
	if (gl_LocalInvocationIndex == 0) atomicStore(count, 0u, gl_ScopeWorkgroup, gl_StorageSemanticsShared, gl_SemanticsRelease);
	controlBarrier(gl_ScopeWorkgroup, gl_ScopeWorkgroup, gl_StorageSemanticsShared, gl_SemanticsAcquireRelease);
	atomicAdd(count, gl_LocalInvocationIndex, gl_ScopeWorkgroup, 0, 0);
	controlBarrier(gl_ScopeWorkgroup, gl_ScopeWorkgroup, gl_StorageSemanticsShared, gl_SemanticsAcquireRelease);
	if (gl_GlobalInvocationID.x != 0) return;
	seen = atomicLoad(count, gl_ScopeWorkgroup, gl_StorageSemanticsShared, gl_SemanticsAcquire);
	memoryBarrier(gl_ScopeDevice, gl_StorageSemanticsBuffer, gl_SemanticsRelease);
	sum = atomicCompSwap(flag, flag, 7u, gl_ScopeDevice, gl_StorageSemanticsBuffer, gl_SemanticsAcquireRelease, 0, 0);
	atomicMin(least, -2, gl_ScopeDevice, 0, 0);
	imageAtomicStore(picture, ivec2(0), 5u, gl_ScopeDevice, gl_StorageSemanticsImage, gl_SemanticsRelease);
	imageAtomicAdd(picture, ivec2(0), 3u, gl_ScopeDevice, 0, 0);
	sum += imageAtomicLoad(picture, ivec2(0), gl_ScopeDevice, gl_StorageSemanticsImage, gl_SemanticsAcquire);
}
