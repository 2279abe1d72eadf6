/*!
[config]
name: Local memory of the kernel's own, and from its arguments
global_size: 4 0 0
local_size: 4 0 0

[test]
kernel_name: staged
arg_in: 1 buffer int[8] 1 0 2 0 3 0 4 0
arg_in: 2 buffer int[4] NULL
arg_out: 0 buffer int[4] 44 33 22 11
!*/

kernel void staged(global int *out, global int *in, local int *passed) {
	local int fixed[4];
	int i = get_local_id(0);
	event_t copied = async_work_group_strided_copy(passed, in, 4, 2, 0);
	wait_group_events(1, &copied);
	fixed[i] = 10 * passed[i];
	barrier(CLK_LOCAL_MEM_FENCE);
	out[i] = fixed[3 - i] + passed[3 - i];
}
