#include "diagnose/setup/unused_words.h"

#include "diagnose/setup/blocker_words.h"
#include "frameworks/advice.h"
#include "text/language.h"

#define SAY(...) VEC_PUSH(&remark->evidence, format_text(__VA_ARGS__))

static const char *way_to_ask(const struct build *build) {
    const char *own = framework_advice(build ? build->module : NULL)->use_gpu;
    if (own)
        return tr(own);
    return tr("Look for the option or the branch that chooses the CPU, and check that the library "
              "which does the work is its GPU build.");
}

static void on_never_asked(struct remark *remark, const struct setup_check *check) {
    const struct survey *survey = &check->survey;
    const struct build *build = check->build;
    if (survey->driver.gpu[0])
        SAY(tr("The driver starts, and offers %s as cuda:0."), survey->driver.gpu);
    if (build && build->cuda[0])
        SAY(tr("%s is built for CUDA %s."), build_label(build).text, build->cuda);
    if (survey->job.has_started_cuda)
        SAY(tr("The job started CUDA, but launched no kernel and copied nothing."));
    else if (build)
        SAY(tr("The job never started CUDA."));
    else
        SAY(tr("The job never started CUDA, and imported no framework that gpuwhy knows."));
    remark->fix = format_text("%s", survey->job.has_failed
                                        ? tr("The job failed, perhaps before it came to the GPU. "
                                             "Fix its own error first, and record again.")
                                        : way_to_ask(build));
}

static void on_unknown(struct remark *remark, const struct survey *survey) {
    if (survey->driver.state == DRIVER_HUNG)
        SAY(tr("When it was checked afterwards, the driver did not answer in time."));
    else if (survey->driver.state == DRIVER_CRASHED)
        SAY(tr("When it was checked afterwards, %s crashed."), survey->driver.path);
    else if (survey->driver.state == DRIVER_READY)
        SAY(tr("When it was checked afterwards, the driver started and offered a GPU."));
    remark->fix = format_text(tr("Run nvidia-smi and 'gpuwhy doctor' where the job ran, to see "
                                 "whether the GPU is healthy and has room."));
}

static void say_what_job_met(struct remark *remark, const struct setup_check *check) {
    const struct job_survey *job = &check->survey.job;
    enum blocker_kind reason = check->blockers.items[0].kind;
    if (reason == BLOCKER_HIDDEN && check->visible_site.file) {
        remark->site = check->visible_site;
        SAY(tr("The job sets it itself, at %s."), site_label(remark->site).text);
        free(remark->fix);
        remark->fix =
            format_text(tr("Remove that setting, or make it a GPU that exists, such as 0."));
    }
    if (job->cuda_error && check->failed_site.file)
        SAY(tr("%s failed with error %d, at %s."), job->failed_call, job->cuda_error,
            site_label(check->failed_site).text);
    else if (job->cuda_error)
        SAY(tr("%s failed with error %d."), job->failed_call, job->cuda_error);
    if (reason == BLOCKER_UNKNOWN)
        remark->site = check->failed_site;
}

/* So that the user does not cure one blocker only to meet the next. */
static void say_what_else(struct remark *remark, const struct setup_check *check) {
    const struct survey *survey = &check->survey;
    for (size_t i = 1; i < check->blockers.count; i++) {
        struct blocker_words words = blocker_words(survey, &check->blockers.items[i]);
        SAY(tr("Also in the way: %s"), words.statement);
        blocker_words_free(&words);
    }
    for (const struct build *other = survey->builds; other < survey->builds + survey->build_count;
         other++)
        if (other != check->build)
            SAY(other->kind == BUILD_CPU ? tr("The job also imported %s, a CPU-only build.")
                                         : tr("The job also imported %s, a GPU build."),
                build_label(other).text);
    if (check->blockers.items[0].kind <= BLOCKER_LINKED_LIBRARY && survey->driver.gpu[0])
        SAY(tr("The driver works, supports CUDA up to %s, and offers %s."),
            cuda_label(survey->driver.cuda).text, survey->driver.gpu);
}

static struct remark explain(const struct setup_check *check) {
    const struct blocker *reason = check->blockers.items;
    struct blocker_words words = blocker_words(&check->survey, reason);
    struct remark remark = {.cause = "gpu_unused",
                            .detail = blocker_detail(reason->kind),
                            .rank = -1,
                            .headline =
                                format_text(tr("The GPU was never used. %s"), words.statement),
                            .evidence = words.evidence,
                            .fix = words.fix};
    free(words.statement);
    if (reason->kind == BLOCKER_NEVER_ASKED)
        on_never_asked(&remark, check);
    else if (reason->kind == BLOCKER_UNKNOWN)
        on_unknown(&remark, &check->survey);
    say_what_job_met(&remark, check);
    say_what_else(&remark, check);
    return remark;
}

void unused_remarks(const struct report *report, remark_list *remarks) {
    if (report->verdict == VERDICT_UNUSED && report->unused.check)
        VEC_PUSH(remarks, explain(report->unused.check));
}

char *unused_note_text(const struct note *note) {
    static const char *const DOUBTS[] = {
        [UNUSED_NOT_SEEN_TO_START] =
            TR_LATER("No recorded process was seen to start CUDA. If one should have, 'gpuwhy "
                     "doctor' looks for what is in its way."),
        [UNUSED_CALLS_FAILED] = TR_LATER("The job called CUDA, but CUDA never started; 'gpuwhy "
                                         "doctor' looks for what is in its way."),
        [UNUSED_INJECTION_LOST] =
            TR_LATER("CUDA_INJECTION64_PATH was unset or named another library, so CUDA may have "
                     "started without gpuwhy's knowing."),
        [UNUSED_INJECTION_IGNORED] = TR_LATER("This driver ignores CUDA_INJECTION64_PATH, so CUDA "
                                              "may have started without gpuwhy's knowing."),
        [UNUSED_GPU_OPEN] =
            TR_LATER("A process had a GPU open, though gpuwhy never saw it start CUDA."),
        [UNUSED_UNRECORDED_CHILD] =
            TR_LATER("The job started a process without gpuwhy in its LD_PRELOAD. That one loaded "
                     "the driver, and may have used the GPU."),
        [UNUSED_OTHER_GPU] = TR_LATER("The job's framework is built for another maker's "
                                      "accelerator, which gpuwhy cannot see."),
        [UNUSED_HANDED_ON] =
            TR_LATER("The job ran a command such as ssh, srun, sudo or docker, whose work is not "
                     "in this recording. Put gpuwhy on the command that they run."),
        [UNUSED_OWN_FILES] = TR_LATER("The job ran in a container or sandbox that the checks "
                                      "cannot see into. Start gpuwhy inside it."),
    };
    if (note->number < COUNT_OF(DOUBTS))
        return format_text("%s", tr(DOUBTS[note->number]));
    return format_text(
        tr("The job did not run to its end, but it is unlikely to have used the GPU. %s 'gpuwhy "
           "doctor', in the job's environment, gives the details and the fix."),
        blocker_in_brief(note->number - UNUSED_LIKELY_BLOCKER));
}
