/* A framework that is built without CUDA. */
#include "diagnose/diagnosis.h"
#include "frameworks/list.h"

static bool applies(const struct evidence *evidence) {
    return evidence->build && evidence->build->kind == BUILD_CPU;
}

static void describe(const struct evidence *evidence, struct finding *finding) {
    const struct build *build = evidence->build;
    const struct framework_advice *own = framework_advice(build->module);
    const char *fix =
        build->in_conda && own->install_in_conda ? own->install_in_conda : own->install;
    SAY(finding, tr("It is imported from %s."), build->folder);
    if (own->cpu_sign)
        SAY(finding, "%s", tr(own->cpu_sign));
    if (build->is_mixed) {
        SET_HEADLINE(finding, tr("%s is a CPU-only build, installed over another build of it."),
                     build_label(build).text);
        if (strchr(build->packages, ','))
            SAY(finding,
                tr("These packages share that folder, and the last one installed wins: %s."),
                build->packages);
        else
            SAY(finding, tr("A CUDA build's package or files are still there, but are not the ones "
                            "in use."));
        fix = own->reinstall;
        finding->brief = TR_LATER("Its framework is a CPU-only build, installed over another.");
    } else {
        SET_HEADLINE(finding, tr("%s is a CPU-only build."), build_label(build).text);
    }
    if (!build->is_mixed && build->cuda_copy[0]) {
        finding->brief = TR_LATER("Python finds a CPU-only build of its framework first.");
        SAY(finding, tr("There is a CUDA build in %s, but Python finds the other first."),
            build->cuda_copy);
        fix = TR_LATER("Uninstall the CPU build, or take its folder out of PYTHONPATH. If it is "
                       "under ~/.local, PYTHONNOUSERSITE=1 hides it.");
    }
    SET_FIX(finding, "%s", fix ? tr(fix) : tr("Install its CUDA build."));
}

const struct diagnosis CPU_BUILD = {
    .id = "cpu_build",
    .scope = SCOPE_BUILD,
    .brief = TR_LATER("Its framework is a CPU-only build."),
    .detail = "cpu_build",
    .blocks = BLOCKS_IMPORT,
    .applies = applies,
    .describe = describe,
};
