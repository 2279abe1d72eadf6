#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_shader_16bit_storage : require
#extension GL_EXT_shader_8bit_storage : require
layout(local_size_x = 1) in;
layout(constant_id = 0) const int16_t bias = -3s;

struct Quantized { float16_t scale; uint8_t levels[6]; i8vec2 ends; };
struct Byte { int8_t value; };

layout(binding = 0) readonly buffer In { Quantized blocks[4]; Byte bytes[5]; u16vec3 shorts; f16mat2x3 m; f16vec4 h; uint word; uint64_t wide; };
layout(binding = 1) writeonly buffer Out { int ints[12]; float32_t floats[4]; f16vec4 halves[2]; u8vec4 octets; int16_t narrow[2]; };
layout(push_constant) uniform Push { uint8_t which; };

const uint8_t table[4] = {uint8_t(200), uint8_t(3), uint8_t(255), uint8_t(0)};

int which_one(int x) { return 1; }
int which_one(float x) { return 2; }
int which_one(double x) { return 3; }

void main() {
	Quantized q = blocks[which & uint8_t(3)];
	ints[0] = q.levels[5] + q.ends.y;
	ints[1] = (q.levels[0] >> 4) * bytes[4].value;
	ints[2] = int(q.levels[1] - q.levels[2]);
	ints[3] = shorts.z / (shorts.x | 1us) + bias;
	ints[4] = which_one(q.ends.x) + 10 * which_one(q.scale);
	ints[5] = table[shorts.y & 3us] + max(q.ends.x, q.ends.y) + abs(int16_t(q.ends.x));
	ints[6] = int(pack32(shorts.xy)) ^ pack32(i8vec4(q.ends, bytes[1].value, bytes[3].value));
	ints[7] = int(unpack32(wide).y) + int(bitCount(wide));
	ints[8] = int(q.ends.x < q.ends.y) + 2 * int(q.levels[0] < q.levels[1]);
	ints[9] = int(uint16_t(q.ends.x)) + int(int16_t(q.levels[3]));
	ints[10] = int(packFloat2x16(f16vec2(1.5hf, -0.1hf))) + float16BitsToUint16(2.0hf);
	switch (int(which)) { case 1: ints[11] = 4; break; default: ints[11] = -bytes[2].value; }
	floats[0] = q.scale * float(q.levels[4]);
	floats[1] = float16_t(q.levels[2]) * 0.5hf;
	floats[2] = m[1].z;
	floats[3] = unpackFloat2x16(word & 0x3fff3fffu).y;
	halves[0] = clamp(h, -1.0hf, 1.0hf);
	halves[1] = f16vec4(floor(h.xy), transpose(m)[2]);
	octets = unpack8(word).wzyx + uint8_t(100);
	narrow[1] = int16_t(word) >> 3;
	narrow[0] = ~int16_t(shorts.x);
}
