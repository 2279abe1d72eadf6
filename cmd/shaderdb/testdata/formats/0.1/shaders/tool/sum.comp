#version 430
layout(local_size_x = 8) in;
buffer Data { uint total; uint items[]; };
shared uint part;
void main() {
	part = 0u;
	barrier();
	atomicAdd(part, items[gl_GlobalInvocationID.x] * 3u + 1u);
	barrier();
	if (gl_LocalInvocationIndex == 0u)
		atomicAdd(total, part);
}
