#include "cli/study.h"

#include "render/text.h"
#include "util/log.h"

#include <errno.h>
#include <unistd.h>

struct analysis *study_analyse(struct source *source, const struct analysis_observer *observer,
                               struct ending *ending) {
    struct analysis *analysis = analysis_create(observer);
    *ending = source_read(source, &analysis->catalog, analysis_add, analysis);
    analysis_finish(analysis, ending->kind == ENDING_WHOLE);
    return analysis;
}

bool study_open(struct study *study, char *const *paths, size_t count, enum study_timing timing) {
    *study = (struct study){0};
    if (!inputs_discover(&study->inputs, paths, count))
        return false;
    struct report *report = &study->report;
    VEC_EACH (source, &study->inputs.sources) {
        if (timing == STUDY_CATCH_UP)
            source_catch_up(source);
        struct ending ending;
        struct analysis *analysis = study_analyse(source, NULL, &ending);
        VEC_PUSH(&study->analyses, analysis);
        if (ending.kind != ENDING_WHOLE) {
            report->incomplete = true;
            report_note(
                report,
                (struct note){.kind = NOTE_INPUT_ENDS, .text = source->path, .ending = ending});
        }
        analysis_report(analysis, ending.kind == ENDING_WHOLE, report);
    }
    if (study->inputs.some_unreadable) {
        report->incomplete = true;
        report_note(report, (struct note){.kind = NOTE_INPUT_MISSING});
    }
    report_conclude(report);
    return true;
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
    inputs_free(&study->inputs);
}
