/* A variable that keeps JAX off the GPU. */
#include "diagnose/diagnosis.h"

static bool applies(const struct evidence *evidence) {
    const struct build *build = evidence->build;
    const char *platforms = evidence->survey->jax_platforms;
    return build && build->kind == BUILD_CUDA && strcmp(build->module, "jax") == 0 &&
           platforms[0] && !contains(platforms, "cuda") && !contains(platforms, "gpu");
}

static void describe(const struct evidence *evidence, struct finding *finding) {
    SET_HEADLINE(finding,
                 tr("JAX_PLATFORMS or JAX_PLATFORM_NAME is '%.100s', which keeps JAX off the GPU."),
                 evidence->survey->jax_platforms);
}

const struct diagnosis JAX_PLATFORMS = {
    .id = "jax_platforms",
    .scope = SCOPE_BUILD,
    .brief = TR_LATER("JAX_PLATFORMS keeps JAX off the GPU."),
    .detail = "hidden_by_env",
    .blocks = BLOCKS_FRAMEWORK,
    .fix = TR_LATER("Unset it, or set it to cuda."),
    .applies = applies,
    .describe = describe,
};
