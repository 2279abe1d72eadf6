/*!
[config]
name: Conversions, and what OpenCL asks of division, fma and libclc
global_size: 4 0 0

[test]
kernel_name: to_integers
arg_in: 1 buffer float[4] 2.5 -2.5 1e30 nan
arg_out: 0 buffer int4[4] 2 3 2 2  -2 -2 -3 0  2147483647 2147483647 127 255  0 0 0 0

[test]
kernel_name: to_floats
arg_in: 1 buffer long[4] 16777217 -16777217 0x7fffffffffffffff 3
arg_out: 0 buffer float3[4] 16777216 16777218 16777216  -16777216 -16777216 -16777218  0x1.fffffep62 0x1p63 0x1.fffffep62  3 3 3

[test]
kernel_name: to_halves
arg_in: 1 buffer float[4] 1.0001 -1.0001 1e6 1e-9
arg_out: 0 buffer ushort[8] 0x3c01 0x3c00  0xbc00 0xbc00  0x7c00 0x7bff  1 0

[test]
kernel_name: divided
arg_in: 1 buffer float2[4] 0x1p127 0x1.8p127  1e38 -3e38  1 3  1e-30 1e-35
arg_out: 0 buffer float[4] 0.66666667 -0.33333333 0.33333333 100000 tolerance 2 ulp

[test]
kernel_name: fused
arg_in: 1 buffer float3[4] 0x1.000002p0 0x1.000002p0 -0x1.000004p0  0x1.001p0 0x1.001p0 0x1p-80  3e38 2 -3e38  inf 0 1
arg_out: 0 buffer float[4] 0x1p-46 0x1.002002p0 3e38 nan

[test]
kernel_name: extremes
arg_in: 1 buffer float2[4] nan 1  -2 nan  3 4  nan nan
arg_out: 0 buffer float2[4] 1 1  -2 -2  3 4  nan nan

[test]
kernel_name: reversed
arg_out: 0 buffer uint[4] 0x00030201 0x01030201 0x02030201 0x03030201

[test]
kernel_name: doubles
arg_in: 1 buffer double[4] 0.5 2 10 1e10
arg_out: 0 buffer double2[4] 0.479425538604203 -0.6931471805599453  0.9092974268256817 0.6931471805599453 \
                             -0.5440211108893698 2.302585092994046  -0.4875060250875107 23.025850929940457 tolerance 4 ulp

[test]
kernel_name: geometry
arg_in: 1 buffer float4[4] 3 4 0 0  3e30 0 4e30 0  0 3e-30 0 4e-30  1 1 1 1
arg_out: 0 buffer float3[4] 5 0.6 1  5e30 0.6 1  5e-30 0 0  2 0.5 1 tolerance 4 ulp
!*/

#define EACH(name, Out, In) kernel void name(global Out *out, global In *in)
#define X in[get_global_id(0)]
#define Y out[get_global_id(0)]

EACH(to_integers, int4, float) { Y = (int4)(convert_int_sat_rte(X), convert_int_sat_rtp(X), convert_char_sat_rtn(X), convert_uchar_sat(X)); }

EACH(to_floats, float3, long) { Y = (float3)(convert_float_rtz(X), convert_float_rtp(X), convert_float_rtn(X)); }

EACH(to_halves, half, float) {
	vstore_half_rtp(X, 2 * get_global_id(0), out);
	vstore_half_rtz(X, 2 * get_global_id(0) + 1, out);
}

EACH(divided, float, float2) { Y = X.x / X.y; }

EACH(fused, float, float3) { Y = fma(X.x, X.y, X.z); }

EACH(extremes, float2, float2) { Y = (float2)(fmin(X.x, X.y), fmax(X.x, X.y)); }

kernel void reversed(global uint *out) { Y = as_uint(as_uchar4(0x01020300 + (uint)get_global_id(0)).wzyx); }

EACH(doubles, double2, double) { Y = (double2)(sin(X), log(X)); }

EACH(geometry, float3, float4) { Y = (float3)(length(X), normalize(X).x, clamp(X, 0.0f, 1.0f).x); }
