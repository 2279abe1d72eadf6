#version 450
#extension GL_EXT_null_initializer : require
// Every constant here can stay open.
layout(local_size_x_id = 0, local_size_x = 4) in;
layout(constant_id = 1) const int count = 3;
layout(constant_id = 2) const uint pick = 0;
layout(constant_id = 3) const bool padded = true;
layout(constant_id = 4) const int gain = 5;

const int cells = padded ? 2 * count + 1 : 2 * count;
const ivec3 steps = ivec3(count, gain, 7);
int total = gain * count;

struct Row { int items[count]; int tag; };

layout(binding = 0) buffer Data { int sizes[8]; int data[]; };
shared int tile[gl_WorkGroupSize.x][cells];
shared int cleared[count] = {};

int sum(int items[count]) {
	int all = 0;
	for (int i = 0; i < items.length(); i++) all += items[i];
	return all;
}

void main() {
	const int weights[3] = {gain, count + 1, 9};
	uint me = gl_LocalInvocationIndex;
	for (int i = 0; i < cells; i++) tile[me][i] = data[i] + int(me);
	barrier();
	Row row, other;
	for (int i = 0; i < count; i++) row.items[i] = tile[(me + 1) % gl_WorkGroupSize.x][2 * i] + cleared[i];
	row.tag = steps[pick];
	other.tag = row.tag;
	for (int i = 0; i < count; i++) other.items[i] = row.items[i];
	int last = other.items[count - 1];
	if (gl_GlobalInvocationID.x == 0) {
		sizes = int[](int(tile.length()), tile[0].length(), sum(other.items), other.tag, last, weights[pick], weights[data[0] & 1], total);
	}
}
