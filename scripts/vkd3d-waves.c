// Stands in for vkd3d-compiler, as `shaderdb verify -t dxil` calls it, with what that program has no
// options for: wave operations, and loads from images of any format.
//
//   cc scripts/vkd3d-waves.c $(pkg-config --cflags --libs libvkd3d-shader) -o FOLDER/vkd3d-compiler
#include <stdio.h>
#include <string.h>
#include <vkd3d_shader.h>

#define COUNT(array) (sizeof array / sizeof *array)

int main(int argc, char **argv) {
    static char input[64 << 20];
    const struct vkd3d_shader_compile_option options[] = {
        {VKD3D_SHADER_COMPILE_OPTION_API_VERSION, VKD3D_SHADER_API_VERSION_1_12},
        {VKD3D_SHADER_COMPILE_OPTION_BUFFER_UAV, strstr(argv[argc - 1], "storage-buffer") != NULL},
        {VKD3D_SHADER_COMPILE_OPTION_TYPED_UAV, VKD3D_SHADER_COMPILE_OPTION_TYPED_UAV_READ_FORMAT_UNKNOWN},
        {VKD3D_SHADER_COMPILE_OPTION_FEATURE, VKD3D_SHADER_COMPILE_OPTION_FEATURE_INT64 |
            VKD3D_SHADER_COMPILE_OPTION_FEATURE_FLOAT64 | VKD3D_SHADER_COMPILE_OPTION_FEATURE_WAVE_OPS},
    };
    const enum vkd3d_shader_spirv_extension extensions[] = {
        VKD3D_SHADER_SPIRV_EXTENSION_EXT_DEMOTE_TO_HELPER_INVOCATION,
        VKD3D_SHADER_SPIRV_EXTENSION_EXT_STENCIL_EXPORT,
        VKD3D_SHADER_SPIRV_EXTENSION_EXT_VIEWPORT_INDEX_LAYER,
    };
    const struct vkd3d_shader_spirv_target_info target = {
        .type = VKD3D_SHADER_STRUCTURE_TYPE_SPIRV_TARGET_INFO,
        .environment = VKD3D_SHADER_SPIRV_ENVIRONMENT_VULKAN_1_1,
        .extensions = extensions,
        .extension_count = COUNT(extensions),
    };
    const struct vkd3d_shader_compile_info info = {
        .type = VKD3D_SHADER_STRUCTURE_TYPE_COMPILE_INFO,
        .next = &target,
        .source = {input, fread(input, 1, sizeof input, stdin)},
        .source_type = VKD3D_SHADER_SOURCE_DXBC_DXIL,
        .target_type = VKD3D_SHADER_TARGET_SPIRV_BINARY,
        .options = options,
        .option_count = COUNT(options),
        .log_level = VKD3D_SHADER_LOG_ERROR,
    };
    struct vkd3d_shader_code module;
    char *messages = NULL;
    int status = vkd3d_shader_compile(&info, &module, &messages);
    if (messages) fputs(messages, stderr);
    return status < 0 || fwrite(module.code, 1, module.size, stdout) != module.size;
}
