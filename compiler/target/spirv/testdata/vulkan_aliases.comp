#version 450
// Two views of one buffer.
layout(local_size_x = 1) in;
layout(binding = 0) buffer Words { uint words[8]; };
layout(binding = 0) buffer Pairs { uvec2 pairs[4]; };

void main() {
	words[3] = words[0] + 1u;
	pairs[2] = pairs[1].yx;
}
