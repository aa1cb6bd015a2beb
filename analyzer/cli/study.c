#include "cli/study.h"

#include "read/recording.h"
#include "render/text.h"
#include "util/log.h"
#include "util/text.h"

#include <errno.h>
#include <unistd.h>

static struct analysis *analyse(struct source *source, const struct analysis_observer *observer,
                                struct progress *progress, struct outcome *outcome) {
    struct analysis *analysis = analysis_create(observer);
    *outcome = source_read(source, &analysis->catalog, analysis_add, analysis, progress);
    analysis_finish(analysis, outcome->ending.kind == ENDING_WHOLE);
    return analysis;
}

/* Keeps the sources that can be used. Fails if none can, or if one that was named cannot. */
static bool analyse_all(struct study *study, enum study_timing timing) {
    struct inputs *inputs = &study->inputs;
    struct progress progress = progress_start(timing == STUDY_CATCH_UP ? stderr : NULL);
    bool failed = false;
    for (size_t i = 0; i < inputs->sources.count && !failed; i++) {
        struct source *source = &inputs->sources.items[i];
        if (timing == STUDY_CATCH_UP && source->format == FORMAT_RECORDING)
            recording_catch_up(source);
        source->is_read_twice = true;
        progress_set_part(&progress, i, inputs->sources.count);
        struct outcome outcome;
        struct analysis *analysis = analyse(source, NULL, &progress, &outcome);
        if (!outcome.problem) {
            VEC_PUSH(&study->analyses, analysis);
            VEC_PUSH(&study->endings, outcome.ending);
            continue;
        }
        analysis_free(analysis);
        progress_wipe(&progress);
        failed = !source->was_found;
        bool is_last_hope = !study->analyses.count && i + 1 == inputs->sources.count;
        outcome.is_foreign &= !failed;
        inputs_leave_out(inputs, source->path, outcome);
        if (is_last_hope && !failed)
            log_message("%.*s: no recording or readable trace in this folder",
                        (int)MAX(base_name(source->path) - source->path - 1, 1),
                        strchr(source->path, '/') ? source->path : ".");
        free(source->path);
        source->path = NULL;
    }
    progress_wipe(&progress);
    VEC_KEEP_IF(source, &inputs->sources, source->path);
    return !failed && study->analyses.count;
}

static void report_source(struct study *study, size_t index) {
    const struct source *source = &study->inputs.sources.items[index];
    struct analysis *analysis = study->analyses.items[index];
    struct ending ending = study->endings.items[index];
    struct report *report = &study->report;
    if (ending.kind != ENDING_WHOLE) {
        report->incomplete = true;
        report_note(report,
                    (struct note){.kind = NOTE_INPUT_ENDS, .text = source->path, .ending = ending});
    }
    if (ending.kind == ENDING_GROWING && report->ended.how < END_RUNNING)
        report->ended = (struct job_ending){END_RUNNING, -1};
    bool is_trace = source->format != FORMAT_RECORDING;
    VEC_EACH (device, &analysis->catalog.devices)
        device->rank = is_trace ? source->rank : device->rank;
    if (is_trace && !analysis_has_work(analysis) && study->analyses.count > 1)
        report_note(report, (struct note){.kind = NOTE_RANK_WITHOUT_WORK, .text = source->path});
    size_t first = report->devices.count;
    analysis_report(analysis, ending.kind == ENDING_WHOLE, report);
    for (size_t i = first; is_trace && i < report->devices.count; i++)
        report->devices.items[i].trace = source->path;
    report->imported = is_trace && (!index || report->imported);
    if (is_trace && !report->title)
        report->title = base_name(source->path);
}

bool study_open(struct study *study, char *const *paths, size_t count, enum study_timing timing) {
    *study = (struct study){0};
    if (!inputs_discover(&study->inputs, paths, count))
        return false;
    if (!analyse_all(study, timing)) {
        study_free(study);
        return false;
    }
    struct report *report = &study->report;

    enum rank_source ranks = inputs_settle_ranks(&study->inputs);
    if (ranks >= RANKS_FROM_ORDER)
        report_note(report, (struct note){.kind = ranks == RANKS_REPEATED ? NOTE_RANKS_REPEATED
                                                                          : NOTE_RANKS_FROM_ORDER});
    for (size_t i = 0; i < study->analyses.count; i++)
        report_source(study, i);
    if (study->inputs.some_unreadable) {
        report->incomplete = true;
        report_note(report, (struct note){.kind = NOTE_INPUT_MISSING});
    }
    report_conclude(report);
    return true;
}

bool study_replay(struct study *study, size_t index, const struct analysis_observer *observer,
                  struct progress *progress) {
    struct source source = study->inputs.sources.items[index];
    struct outcome outcome;
    analysis_free(analyse(&source, observer, progress, &outcome));
    if (!outcome.problem)
        return true;
    progress_wipe(progress);
    log_message("%s: %s", source.path, outcome.problem);
    free(outcome.problem);
    return false;
}

static bool is_users_file(const char *path) {
    FILE *file = fopen(path, "re");
    if (!file)
        return errno != ENOENT;
    char start[sizeof TEXT_REPORT_START] = "";
    bool ours = fgets(start, sizeof start, file) && strcmp(start, TEXT_REPORT_START) == 0;
    fclose(file);
    return !ours;
}

void study_save_report(const struct study *study, const char *folder, const char *own_folder) {
    char *path = format_text("%s/%s", folder, REPORT_FILE);
    char *draft = format_text("%s/%s", own_folder, REPORT_FILE ".XXXXXX");
    if (is_users_file(path)) {
        free(path);
        path = format_text("%s/%s", own_folder, REPORT_FILE);
    }
    int fd = mkstemp(draft);
    FILE *file = fd < 0 ? NULL : fdopen(fd, "w");
    if (file)
        render_text(&study->report, file);
    if (!file || fclose(file) != 0 || rename(draft, path) != 0) {
        log_message("cannot write %s: %s", path, strerror(errno));
        unlink(draft);
    }
    free(path);
    free(draft);
}

void study_free(struct study *study) {
    report_free(&study->report);
    VEC_EACH (analysis, &study->analyses)
        analysis_free(*analysis);
    VEC_FREE(&study->analyses);
    VEC_FREE(&study->endings);
    inputs_free(&study->inputs);
}
