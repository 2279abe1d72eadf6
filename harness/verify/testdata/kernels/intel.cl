/*!
[config]
name: Subgroups, and atomics on floats
clc_version_min: 20
require_device_extensions: cl_intel_subgroups cl_khr_subgroup_ballot cl_ext_float_atomics
global_size: 4 0 0
local_size: 4 0 0

[test]
kernel_name: subgroups
arg_in: 1 buffer uint[4] 5 6 7 8
arg_out: 0 buffer uint8[4] 10 0 4 6 2 5 1 3  10 1 4 6 2 6 0 3  10 3 4 6 2 7 3 3  10 6 4 6 2 8 2 3

[test]
kernel_name: narrow
arg_out: 0 buffer uint[1] 8

[test]
kernel_name: in_step
arg_out: 0 buffer int[4] 0 11 11 11

[test]
kernel_name: extremes
arg_in: 0 buffer float[2] 0.5 0.5
arg_out: 0 buffer float[2] -1.5 1.5
!*/

kernel void subgroups(global uint8 *out, global uint *in) {
	uint i = get_sub_group_local_id();
	out[i] = (uint8)(sub_group_ballot(i & 1).x, sub_group_scan_inclusive_add(i), get_sub_group_size(), sub_group_reduce_add(i),
		sub_group_broadcast(i, 2), intel_sub_group_block_read(in), intel_sub_group_shuffle_xor(i, 1), intel_sub_group_shuffle_down(i, i, 3 - i));
}

kernel __attribute__((intel_reqd_sub_group_size(8))) void narrow(global uint *out) { out[0] = get_max_sub_group_size(); }

// The work-items of a subgroup run in step, and volatile makes each see what its neighbour stores.
kernel void in_step(global int *out) {
	volatile local int sums[8];
	int i = get_local_id(0);
	sums[i] = 0;
	sums[i + 4] = 1;
	int before = sums[i + 3];
	sums[i + 4] = 10;
	out[i] = before + sums[i + 3];
}

kernel void extremes(global atomic_float *limits) {
	float x = get_global_id(0) - 1.5f;
	atomic_fetch_min(&limits[0], x);
	atomic_fetch_max(&limits[1], x);
}
