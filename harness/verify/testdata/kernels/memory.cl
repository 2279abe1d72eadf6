/*!
[config]
name: Layouts, casts, copies and pointers that are chosen as the kernel runs
global_size: 4 0 0
local_size: 4 0 0

[test]
kernel_name: packed
arg_in: 1 buffer uchar[28] 1 2 0 0 0 3 0  4 5 1 0 0 6 0  7 8 0 1 0 9 1  0 0 0 0 1 0 0
arg_out: 0 buffer int[4] 6 271 65816 16777216

[test]
kernel_name: by_value
arg_in: 1 int8 1 2 3 4 5 6 7 8
arg_out: 0 buffer int[4] 12 23 34 45

[test]
kernel_name: punned
arg_out: 0 buffer uint[4] 0x3f800000 0x3f800100 0x3f800200 0x3f800300

[test]
kernel_name: swapped
arg_in: 0 buffer int[4] 1 2 3 4
arg_in: 1 buffer int[4] 0 0 0 0
arg_in: 2 int 3
arg_out: 0 buffer int[4] 4 8 12 16
arg_out: 1 buffer int[4] 8 16 24 32

[test]
kernel_name: either
arg_in: 0 buffer int[4] 0 0 0 0
arg_in: 1 buffer int[4] 0 0 0 0
arg_out: 0 buffer int[4] 0 5 0 5
arg_out: 1 buffer int[4] 5 0 5 0
arg_out: 2 buffer int[4] 0 1 2 3

[test]
kernel_name: tables
arg_in: 1 buffer int[2] 50 60
arg_out: 0 buffer int[4] 112 172 99 168

[test]
kernel_name: large
arg_in: 1 int 299
arg_out: 0 buffer int[4] 299 299 299 7

[test]
kernel_name: partly_constant
arg_out: 0 buffer int[4] 4 6 6 10

[test]
kernel_name: walked
arg_in: 1 buffer int[1] NULL
arg_out: 0 buffer float3[4] 1 2 3  3 4 5  6 7 8  10 11 12
!*/

typedef struct __attribute__((packed)) { char a; int b; short c; } Packed;

kernel void packed(global int *out, global Packed *in) {
	Packed p = in[get_global_id(0)];
	out[get_global_id(0)] = p.a + p.b + p.c;
}

typedef struct { int first[4]; int4 rest; } Value;

int spoil(Value v, int i) { return v.first[i] *= 10; }

kernel void by_value(global int *out, Value v) {
	int i = get_global_id(0), scaled = spoil(v, i);
	out[i] = scaled + (i < 3 ? v.first[i + 1] : v.rest.x);
}

kernel void punned(global uint *out) {
	union { float f; uchar bytes[4]; uint bits; } u;
	u.f = 1;
	u.bytes[1] = get_global_id(0);
	out[get_global_id(0)] = u.bits;
}

kernel void swapped(global int *from, global int *to, int rounds) {
	for (int i = get_global_id(0); rounds--;) {
		to[i] = 2 * from[i];
		global int *was = from;
		from = to;
		to = was;
	}
}

kernel void either(global int *odd, global int *even, global int *out) {
	int i = get_global_id(0);
	(i & 1 ? odd : even)[i] = 5;
	out[i] = i;
}

constant int own[] = {10, 20};
constant char first[] = "fc", second[] = "pY";
constant char *constant words[] = {first, second};

kernel void tables(global int *out, constant int *given) {
	int i = get_global_id(0);
	constant int *table = i & 1 ? given : own;
	out[i] = words[i & 1][i >> 1] + (i == 2 ? 0 : table[i & 1]) + (i == 3 ? 19 : 0);
}

typedef struct { int at[300]; } Large;

kernel void large(global int *out, int last) {
	Large a = {0}, b;
	a.at[last] = last;
	b = a;
	b.at[last - 3 + get_global_id(0)] = 7;
	out[get_global_id(0)] = b.at[last];
}

kernel void partly_constant(global int *out) {
	int i = get_global_id(0);
	struct { int first; long rest[3]; } mixed = {i, {4, 5, 7}};
	out[i] = mixed.first + mixed.rest[i == 3 ? 2 : i & 1];
}

kernel void walked(global float3 *out, global int *absent) {
	float3 steps[4] = {(float3)(1, 2, 3), 2, 3, 4}, sum = 0;
	for (float3 *p = steps + get_global_id(0); p >= steps; p--)
		sum += *p;
	out[get_global_id(0)] = absent ? 0 : sum;
}
