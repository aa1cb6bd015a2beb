/* A job that could have used a GPU, and did not ask for one. */
#include "diagnose/diagnosis.h"
#include "frameworks/list.h"

static bool applies(const struct evidence *evidence) {
    const struct survey *survey = evidence->survey;
    if (survey->job.cuda_error)
        return false;
    return survey->job.has_started_cuda ||
           (survey->driver.state == DRIVER_READY && survey->has_all_builds);
}

static const char *way_to_ask(const struct build *build) {
    const char *own = framework_advice(build ? build->module : NULL)->use_gpu;
    if (own)
        return tr(own);
    return tr("Look for the option or the branch that chooses the CPU, and check that the library "
              "which does the work is its GPU build.");
}

static void describe(const struct evidence *evidence, struct finding *finding) {
    const struct survey *survey = evidence->survey;
    const struct build *build = evidence->build;
    if (survey->driver.gpu[0])
        SAY(finding, tr("The driver starts, and offers %s as cuda:0."), survey->driver.gpu);
    if (build && build->cuda[0])
        SAY(finding, tr("%s is built for CUDA %s."), build_label(build).text, build->cuda);
    if (survey->job.has_started_cuda)
        SAY(finding, tr("The job started CUDA, but launched no kernel and copied nothing."));
    else if (build)
        SAY(finding, tr("The job never started CUDA."));
    else
        SAY(finding,
            tr("The job never started CUDA, and imported no framework that gpuwhy knows."));
    SET_FIX(finding, "%s",
            survey->job.has_failed ? tr("The job failed, perhaps before it came to the GPU. Fix "
                                        "its own error first, and record again.")
                                   : way_to_ask(build));
}

const struct diagnosis NEVER_ASKED = {
    .id = "never_asked",
    .scope = SCOPE_UNUSED,
    .detail = "never_asked",
    .headline = TR_LATER("One was available, and the job never asked it to do anything."),
    .applies = applies,
    .describe = describe,
};
