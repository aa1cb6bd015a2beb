#include "page/job_page.h"

#include "describe/overview.h"
#include "page/page.h"

#define VIEWS_MAX 8U
/* In a larger job, where each may take a second reading of its host. */
#define LARGE_JOB_VIEWS_MAX 3U

static void add_view(view_list *views, struct job *job, const struct device_report *device) {
    VEC_EACH (view, views)
        if (view->device == device)
            return;
    VEC_PUSH(views, (struct view){device, job->analyses.items[device->input],
                                  &job->inputs.sources.items[device->input].header,
                                  job_kept_events(job, device->input)});
}

/* The device of the verdict, those of the first findings, and then any whose events were read. */
static view_list choose_views(struct job *job) {
    const struct report *report = &job->report;
    bool is_small = report->devices.count <= VIEWS_MAX;
    size_t most = job->analyses.count <= VIEWS_MAX ? VIEWS_MAX : LARGE_JOB_VIEWS_MAX;
    view_list views = {0};
    if (report->devices.count)
        add_view(&views, job, overview_device(report));
    VEC_EACH (finding, &report->bottlenecks)
        if (!is_small && views.count + 1 < most)
            add_view(&views, job, &report->devices.items[finding->device]);
    VEC_EACH (device, &report->devices)
        if (views.count < most && (is_small || job_has_events(job, device->input)))
            add_view(&views, job, device);
    return views;
}

char *page_of_job(struct job *job, size_t bytes_max) {
    AUTO_FREE view_list views = choose_views(job);
    return page_render(&job->report, &views, MIN(bytes_max, PAGE_BYTES_MAX));
}
