#version 450
#extension GL_EXT_nonuniform_qualifier : require
#extension GL_EXT_samplerless_texture_functions : require
#extension GL_EXT_demote_to_helper_invocation : require
layout(set = 1, binding = 0) uniform texture2D pictures[];
layout(set = 1, binding = 1) uniform samplerShadow comparing;
layout(set = 1, binding = 2) uniform sampler smoothly;
layout(input_attachment_index = 1, binding = 0) uniform subpassInput below;
layout(push_constant) uniform Push { layout(row_major) mat2x3 skew; bool masked; };
layout(location = 0) in Corner { vec2 place; flat int which; } corner;
layout(location = 5) in vec4 ignored;
layout(location = 0) out vec4 color;
layout(location = 0, index = 1) out vec4 weight;

void main() {
    vec3 at = skew * corner.place;
    color = texture(sampler2D(pictures[nonuniformEXT(corner.which & 3)], smoothly), at.xy) + subpassLoad(below);
    if (masked && color.a < 0.25)
        demote;
    weight = texelFetch(pictures[0], ivec2(1), 0) * texture(sampler2DShadow(pictures[1], comparing), at);
}
