#include "page/job_page.h"

#include "page/page.h"
#include "describe/overview.h"
#include "util/log.h"
#include "util/text.h"

#include <errno.h>

#define VIEWS_MAX 8U
/* In a larger job, where each may take a second reading of its host. */
#define LARGE_JOB_VIEWS_MAX 3U

static void add_view(view_list *views, struct study *study, const struct device_report *device) {
    VEC_EACH (view, views)
        if (view->device == device)
            return;
    VEC_PUSH(views, (struct view){device, study->analyses.items[device->input],
                                  &study->inputs.sources.items[device->input].header,
                                  study_reel(study, device->input)});
}

/* The device of the verdict, those of the first findings, and then any whose events were read. */
static view_list choose_views(struct study *study) {
    const struct report *report = &study->report;
    bool is_small = report->devices.count <= VIEWS_MAX;
    size_t most = study->analyses.count <= VIEWS_MAX ? VIEWS_MAX : LARGE_JOB_VIEWS_MAX;
    view_list views = {0};
    if (report->devices.count)
        add_view(&views, study, overview_device(report));
    VEC_EACH (finding, &report->findings)
        if (!is_small && views.count + 1 < most)
            add_view(&views, study, &report->devices.items[finding->device]);
    VEC_EACH (device, &report->devices)
        if (views.count < most && (is_small || study_has_events(study, device->input)))
            add_view(&views, study, device);
    return views;
}

char *page_of_study(struct study *study, size_t bytes_max) {
    view_list views = choose_views(study);
    char *page = page_render(&study->report, &views, MIN(bytes_max, PAGE_BYTES_MAX));
    VEC_FREE(&views);
    return page;
}

bool page_save(struct study *study, const char *path) {
    char *page = page_of_study(study, PAGE_BYTES_MAX);
    if (!page) {
        log_message("cannot write %s: this report does not fit in a page of 5 MB", path);
        return false;
    }
    FILE *file = strcmp(path, "-") == 0 ? stdout : fopen(path, "we");
    bool is_saved = file && fputs(page, file) != EOF;
    if (file)
        is_saved &= (file == stdout ? fflush(file) : fclose(file)) == 0;
    if (!is_saved)
        log_message("cannot write %s: %s", path, strerror(errno));
    free(page);
    return is_saved;
}
