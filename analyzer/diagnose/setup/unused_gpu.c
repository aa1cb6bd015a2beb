#include "diagnose/setup/unused_gpu.h"

#include "diagnose/list.h"
#include "diagnose/setup/blockers.h"
#include "util/text.h"

static const char *find_survey(const struct catalog *catalog) {
    for (size_t i = catalog->facts.count; i-- > 1;) {
        const char *lines = catalog_text(catalog, catalog->facts.items[i].lines);
        if (starts_with(lines, "survey="))
            return lines;
    }
    return NULL;
}

static struct site site_of(const struct analysis *analysis, long long stack) {
    if (stack <= 0 || (size_t)stack >= analysis->roles.stacks.count)
        return (struct site){0};
    return site_of_frame(&analysis->catalog,
                         stack_roles_of(&analysis->roles, (uint32_t)stack)->site);
}

/* How many distinct stacks end in a framework, other than in importing something. */
static size_t activity_of(const struct analysis *analysis, const struct build *build) {
    const struct catalog *catalog = &analysis->catalog;
    size_t count = 0;
    for (uint32_t id = 1; id < analysis->roles.stacks.count; id++) {
        const struct frame *frame = &catalog->frames.items[catalog->stacks.items[id].frame];
        count += !stack_roles_of(&analysis->roles, id)->importing &&
                 is_within(catalog_text(catalog, frame->file), build->folder);
    }
    return count;
}

/* Libraries import frameworks that they never use. With nothing else to go by, it is the first. */
static const struct build *choose_build(const struct analysis *analysis,
                                        const struct survey *survey) {
    const struct build *chosen = survey->build_count ? survey->builds : NULL;
    size_t most = 0;
    for (size_t i = 0; survey->build_count > 1 && i < survey->build_count; i++) {
        size_t activity = activity_of(analysis, &survey->builds[i]);
        chosen = activity > most ? &survey->builds[i] : chosen;
        most = MAX(most, activity);
    }
    return chosen;
}

static struct setup_check *examine(const struct analysis *analysis, const char *facts) {
    struct setup_check *check = allocate(sizeof *check);
    struct survey *survey = &check->survey;
    survey_read(survey, facts);
    check->build = choose_build(analysis, survey);
    blockers_find(check);
    check->visible_site = site_of(analysis, survey->job.visible_stack);
    check->failed_site = site_of(analysis, survey->job.failed_stack);
    return check;
}

static const struct diagnosis *reason_of(const struct setup_check *check) {
    return check->blockers.items[0].diagnosis;
}

/* Whether the process that was examined could not have reached a GPU, whatever it called. */
static bool is_shut_out(const struct setup_check *check) {
    return blockers_have(&check->blockers, BLOCKS_DRIVER) ||
           blockers_have(&check->blockers, BLOCKS_DEVICES);
}

/* Whether CUDA started in a process whose work would not all be on record. */
static bool may_lack_records(const struct report *report, const struct analysis *analysis,
                             const struct setup_check *check) {
    const struct catalog *catalog = &analysis->catalog;
    bool is_flawed = report->incomplete || analysis->launches || analysis->lost_events ||
                     analysis_has_gaps(analysis);
    for (size_t id = 1; id < catalog->processes.count; id++) {
        const struct process *process = &catalog->processes.items[id];
        if (process->tracing == TRACING_NOT_STARTED ||
            (process->pid == check->survey.job.pid && is_shut_out(check)))
            continue;
        if (is_flawed || process->lost_events || process->tracing > TRACING_FINISHED)
            return true;
    }
    return false;
}

static void note(struct report *report, unsigned number, const char *text) {
    report_note(report, (struct note){.kind = NOTE_NO_CUDA, .number = number, .text = text});
}

/* Whether CUDA may have started without gpuwhy's knowing; if so, it says why. */
static bool may_have_started_unseen(struct report *report, const struct setup_check *check) {
    const struct survey *survey = &check->survey;
    const struct job_survey *job = &survey->job;
    enum driver_state state = survey->driver.state;
    bool may_have_gpus =
        state == DRIVER_UNCHECKED || state >= DRIVER_HUNG || survey->driver.unhidden_gpus > 0;
    bool is_plain = !survey->build_count && !job->has_asked && !job->has_own_files;
    size_t notes = 0;
    const bool reasons[] = {
        /* A shell or a launcher, whose real job ran somewhere else. */
        [UNUSED_NOT_SEEN_TO_START] = is_plain && !job->is_python && !job->has_remote_launcher,
        [UNUSED_HANDED_ON] = is_plain && job->has_remote_launcher,
        [UNUSED_OWN_FILES] = job->has_own_files,
        [UNUSED_INJECTION_LOST] = may_have_gpus && job->has_lost_injection,
        [UNUSED_INJECTION_IGNORED] = survey->driver.ignores_injection && job->has_untraced,
        [UNUSED_GPU_OPEN] = job->has_gpu_open && !job->has_started_cuda,
        [UNUSED_UNRECORDED_CHILD] = may_have_gpus && job->has_unrecorded_child,
        [UNUSED_OTHER_GPU] = check->build && check->build->kind == BUILD_OTHER_GPU,
    };
    for (unsigned reason = 0; reason < COUNT_OF(reasons); reason++) {
        if (reasons[reason])
            note(report, reason, NULL);
        notes += reasons[reason];
    }
    return notes > 0;
}

/* Whether the reason holds however long the job had run. A library may seem to be at fault merely
 * because the import that would have found it was cut short. */
static bool is_lasting(const struct setup_check *check) {
    return reason_of(check)->blocks && !reason_of(check)->needs_whole_run;
}

static bool has_survivor(const struct catalog *catalog) {
    for (size_t id = 1; id < catalog->processes.count; id++)
        if (catalog->processes.items[id].ending == PROCESS_RUNNING)
            return true;
    return false;
}

/* Whether the job might yet have come to the GPU. Those who wait on a CPU often press Ctrl-C. */
static bool is_cut_short(struct report *report, const struct catalog *catalog,
                         const struct setup_check *check) {
    if (is_lasting(check))
        return report->ended.how == END_RUNNING;
    if (has_survivor(catalog))
        report_note(report, (struct note){.kind = NOTE_LEFT_RUNNING});
    return report->incomplete || has_survivor(catalog);
}

/* The recording is cut or growing, or older than the checks. */
static const char *stand_in_for_survey(struct report *report, const struct catalog *catalog) {
    bool has_called = false;
    for (size_t id = 1; id < catalog->processes.count; id++) {
        if (catalog->processes.items[id].tracing != TRACING_NOT_STARTED)
            return "job.has_started_cuda=1\njob.has_asked=1\n";
        has_called |= catalog->processes.items[id].used_cuda != 0;
    }
    note(report, has_called ? UNUSED_CALLS_FAILED : UNUSED_NOT_SEEN_TO_START, NULL);
    return NULL;
}

void unused_assess(struct report *report, const struct analysis *analysis, bool input_is_whole) {
    struct unused *unused = &report->unused;
    const struct catalog *catalog = &analysis->catalog;
    const char *facts = NULL;
    if (!catalog_is_imported(catalog) && !analysis_has_work(analysis) && !analysis->since)
        facts = find_survey(catalog) ? find_survey(catalog) : stand_in_for_survey(report, catalog);
    if (!facts) {
        unused->is_in_doubt = true;
        return;
    }
    struct setup_check *check = examine(analysis, facts);
    bool is_in_doubt = may_have_started_unseen(report, check);
    bool is_unfinished = !input_is_whole || is_cut_short(report, catalog, check);
    if (!is_in_doubt && is_unfinished && reason_of(check)->blocks) {
        struct finding likely = blocker_finding(&check->survey, check->blockers.items);
        note(report, UNUSED_LIKELY_BLOCKER, likely.brief);
        finding_free(&likely);
    }
    unused->is_in_doubt |=
        is_in_doubt || is_unfinished || may_lack_records(report, analysis, check);
    if (unused->check && !diagnosis_is_before(reason_of(check), reason_of(unused->check))) {
        setup_check_free(check);
        return;
    }
    setup_check_free(unused->check);
    unused->check = check;
}
