#version 450
// Each shape of region, integers of both signs, a table and an array that stays in memory.
layout(local_size_x = 2) in;
layout(std430, binding = 0) readonly buffer In { ivec4 seeds[2]; };
layout(std430, binding = 1) buffer Out { uvec4 results[2]; bvec2 flags[2]; };
const int primes[5] = int[](2, 3, 5, 7, -11);

int search(int start) {
    for (int i = 0; i < 4; i++)
        for (int j = 0; j < 5; j++) {
            if (j == i) continue;
            if ((start + i) % 8 == primes[j]) return i * j;
            if (j > (start & 7)) break;
        }
    return -1;
}

void main() {
    uint me = gl_LocalInvocationIndex;
    ivec4 seed = seeds[me] & 63;
    int history[6] = int[](0, 1, 2, 3, 4, 5), n = 0;
    do {
        switch (seed.x++ & 3) {
        case 0: history[n] = seed.y;
        case 1: if (seed.z > 20) break; history[5 - n]++; break;
        default: n += 1;
        }
    } while (++n < 5);
    uint high, low;
    umulExtended(uint(seed.w) << 26, 1000u, high, low);
    results[me].xz = uvec2(search(seed.y), history[seed.w % 6] / 3);
    results[me].yw = bitfieldExtract(uvec2(high, low), seed.z & 7, 9);
    flags[me] = greaterThan(seed.xy, seed.zw);
}
