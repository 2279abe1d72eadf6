/*!
[config]
name: OpenCL C 2.0
clc_version_min: 20
global_size: 6 0 0
local_size: 6 0 0

[test]
kernel_name: anywhere
arg_in: 0 buffer int[6] 0 0 30 0 0 60
arg_out: 0 buffer int[6] 11 121 231 11 121 261

[test]
kernel_name: counted
arg_out: 0 buffer int[6] repeat 53

[test]
kernel_name: together
arg_out: 0 buffer int4[6] 15 0 4 1  15 0 4 1  15 1 4 1  15 2 4 1  15 3 4 1  15 4 4 1
!*/

void bump(int *p) { *p += 1; }

kernel void anywhere(global int *out) {
	local int shared[6];
	int i = get_global_id(0), own = 10;
	shared[i] = 20;
	int *p = i % 3 == 0 ? (int *)&own : i % 3 == 1 ? (int *)&shared[i] : (int *)&out[i];
	bump(p);
	out[i] = *p + (to_local(p) ? 100 : 0) + (to_global(p) ? 200 : 0);
}

global char unused = 1;
global int start[2] = {3, 44};
global atomic_int count;

kernel void counted(global int *out) {
	atomic_fetch_add(&count, 1);
	work_group_barrier(CLK_GLOBAL_MEM_FENCE);
	out[get_global_id(0)] = atomic_load(&count) + start[0] + start[1];
}

kernel void together(global int4 *out) {
	int i = get_local_id(0);
	out[i] = (int4)(work_group_reduce_add(i), max(work_group_scan_exclusive_max(i), 0), work_group_broadcast(i, 4), work_group_any(i == 5));
}
