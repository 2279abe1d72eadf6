#version 450
#extension GL_EXT_buffer_reference2 : require
#extension GL_EXT_buffer_reference_uvec2 : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 1) in;

struct Pair { bool on; vec2 place; };

layout(buffer_reference) buffer Node;
layout(buffer_reference, std430) buffer Node {
	Node next;
	int value;
	uint8_t small[4];
	ivec4 lanes;
	layout(row_major) mat2x3 m;
	Pair pairs[2];
};
layout(buffer_reference, buffer_reference_align = 4) buffer Words { uint at[]; };
layout(buffer_reference, buffer_reference_align = 8) buffer Cell { int x; };

layout(binding = 0) buffer Data { Node first; int results[8]; vec4 floats; };

int valueOf(const Node n) { return n.value; }
void twice(inout int x) { x *= 2; }

void main() {
	if (gl_GlobalInvocationID != uvec3(0)) return;
	Node n = first;
	results[0] = valueOf(n) + n.small[3] + n.lanes[n.value & 3];
	Pair p = n.pairs[n.value & 1];
	floats = vec4(n.m[1], p.on ? p.place.y : 2.0);
	n.pairs[0] = Pair(!p.on, p.place.yx);
	n.m[0] = vec3(1, 2, 3);
	n.lanes.wx = ivec2(5, 6);
	n.lanes.zy[n.value & 1]++;
	twice(n.value);
	results[1] = atomicAdd(n.lanes.y, 3);
	n.next = n;
	Words words = Words(uint64_t(n.next.next) + 8);
	for (int i = 0; i < 24; i++) results[2] = 31 * results[2] + int(words.at[i]);
	Cell cells = Cell(uvec2(n)), later = cells + 3;
	later -= 1;
	results[3] = int(later - cells) + cells[1].x + later.x;
}
