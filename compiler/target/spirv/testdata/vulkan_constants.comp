#version 450
layout(local_size_x = 4, local_size_x_id = 0) in;
layout(constant_id = 1) const float gain = 0.5;
layout(constant_id = 2) const bool scaled = true;
layout(constant_id = 3) const int taps = 3;
layout(constant_id = 4) const int mode = 1;
const float twice = 2 * gain;
layout(binding = 0) buffer Samples { float weights[taps]; float samples[]; };

void main() {
    float sum = 0;
    for (int i = 0; i < taps; i++)
        sum += weights[i];
    switch (gl_WorkGroupID.x) { case mode: sum++; }
    if (scaled)
        sum *= twice;
    samples[gl_GlobalInvocationID.x] = sum + gl_WorkGroupSize.x;
}
