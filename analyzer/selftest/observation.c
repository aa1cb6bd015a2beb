#include "selftest/observation.h"

struct tally_of_hooks {
    struct catalog catalog;
    struct observation *observation;
};

/* CUPTI reports launches too: with a correlation id, or through its callbacks with no name. */
static void count_hooked_call(void *context, const struct event *event) {
    struct tally_of_hooks *tally = context;
    const struct call *call = &event->call;
    if (event->type != EVENT_CALL || call->correlation)
        return;
    tally->observation->hooked_sleeps += call->kind == CALL_SLEEP;
    tally->observation->hooked_launches +=
        call->kind == CALL_LAUNCH && *catalog_text(&tally->catalog, call->name);
}

static void count_hooked_calls(struct observation *observation, struct source source) {
    struct tally_of_hooks tally = {.observation = observation};
    catalog_init(&tally.catalog);
    free(source_read(&source, &tally.catalog, count_hooked_call, &tally, NULL).problem);
    catalog_free(&tally.catalog);
}

struct observation observe(const struct job *job) {
    const struct report *report = &job->report;
    struct observation observation = {.is_complete = !report->incomplete,
                                      .events = report->events,
                                      .lost_events = report->lost_events};
    for (size_t i = 0; i < job->analyses.count; i++) {
        count_hooked_calls(&observation, job->inputs.sources.items[i]);
        VEC_EACH (process, &job->analyses.items[i]->catalog.processes) {
            if (process->tracing != TRACING_NOT_STARTED) {
                observation.tracing = process->tracing;
                observation.tracing_error = process->tracing_error;
            }
        }
    }
    if (was_measured(&observation) && report->devices.count)
        observation.device = report->devices.items[0].whole;
    /* The truth is of the recorded run. */
    observation.device.idle_ns += observation.device.own_ns;
    return observation;
}
