#include "diagnose/idle/host_time_words.h"

#include "diagnose/idle/removals.h"

/* Writes that take less of the time say nothing about it. */
#define SLIVER_SHARE 0.01

void describe_io(const struct evidence *evidence, struct finding *finding) {
    enum cause cause = evidence->cause;
    const struct cause_evidence *idle = evidence->idle;
    if (!idle->io.count || (cause == CAUSE_LOGGING && (double)(idle->io.ns + idle->fsync_ns) <
                                                          SLIVER_SHARE * (double)idle->ns))
        return;
    struct label time = per_step(evidence, idle->io.ns);
    struct label calls = quantity_label((double)idle->io.count / evidence->steps,
                                        cause == CAUSE_DATA_LOADING ? NOUN_READ
                                        : cause == CAUSE_HOST_WAIT  ? NOUN_CALL
                                                                    : NOUN_WRITE);
    if (idle->has_unnamed_files)
        SAY(finding, tr("%s spends %s on %s; the trace does not name the files."),
            evidence->period_first, time.text, calls.text);
    if (idle->has_unnamed_files || !idle->place)
        return;
    struct label place = file_label(idle->place, idle->filesystem);
    AUTO_FREE char *places =
        format_text(idle->has_other_places ? tr("%s and others") : "%s", place.text);
    SAY(finding,
        cause == CAUSE_DATA_LOADING ? tr("%s spends %s on %s (%s) from %s.")
        : cause == CAUSE_LOGGING    ? tr("%s spends %s on %s (%s) to %s.")
        : cause == CAUSE_CHECKPOINT ? tr("%s spends %s on %s (%s) in %s.")
                                    : tr("%s spends %s on %s (%s) on %s."),
        evidence->period_first, time.text, calls.text,
        bytes_label((double)idle->io.bytes / evidence->steps).text, places);
}

void describe_host_time(const struct evidence *evidence, struct finding *finding) {
    const struct cause_evidence *idle = evidence->idle;
    const struct {
        int64_t ns;
        const char *format;
    } parts[] = {{idle->cpu_ns, tr("%s of the time is CPU work.")},
                 {idle->fsync_ns, tr("%s of the time is fsync.")},
                 {idle->sleeping_ns, tr("%s of the time is sleeping.")},
                 {idle->socket_ns, tr("%s of the time is spent waiting on a socket.")},
                 {idle->waiting_ns - idle->socket_ns,
                  tr("%s of the time is spent blocked on another thread, process or host.")}};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (matters(evidence, parts[i].ns))
            SAY(finding, parts[i].format,
                percent_label((double)parts[i].ns, (double)idle->ns).text);
}

void describe_bound(const struct evidence *evidence, struct finding *finding) {
    double step = evidence->idle->removal.step_ns;
    if (step > 0)
        SAY(finding, tr("If it took no time at all, the loop would be %s as fast."),
            factor_label(report_run_speedup(evidence->device,
                                            MAX(report_step_ns(evidence->device) / step, 1)))
                .text);
}

bool waits_on_network(const struct cause_evidence *idle) {
    int64_t local = time_under(&idle->stacks, SIGNS({"multiprocessing/", NULL}));
    int64_t in_clients =
        time_under(&idle->stacks, SIGNS({"/http/client.py", NULL}, {"/ssl.py", NULL},
                                        {"httpcore/", NULL}, {"grpc/_channel.py", NULL}));
    return MAX(idle->socket_ns - local, in_clients) * 2 > idle->ns;
}

bool output_is_blocked(const struct cause_evidence *idle) {
    return idle->place && idle->stalled_ns * 2 > idle->ns &&
           (idle->place[0] != '/' || starts_with(idle->place, "/dev/"));
}

void describe_output(const struct evidence *evidence, struct finding *finding) {
    const struct cause_evidence *idle = evidence->idle;
    describe_io(evidence, finding);
    describe_host_time(evidence, finding);
    if (matters(evidence, idle->library_ns))
        SAY(finding, tr("%s of the time is inside %s."),
            percent_label((double)idle->library_ns, (double)idle->ns).text,
            library_label(idle->library));
    if (output_is_blocked(idle))
        SAY(finding, tr("Writes block for %s of %s: %s is read more slowly than it is written."),
            per_step(evidence, idle->stalled_ns).text, evidence->period,
            file_label(idle->place, NULL).text);
}

/* A line that mostly logs also reads its values back, and waits for the logger's thread. */
static bool comes_with_logging(const struct evidence *evidence, const struct share *share) {
    const struct site_time *line = evidence->idle->sites;
    if (evidence->cause != CAUSE_LOGGING || !share->site || share->site != line->frame ||
        (share->cause != CAUSE_SYNC && share->cause != CAUSE_HOST_WAIT))
        return false;
    const struct site_time *others = evidence->device->evidence[share->cause].sites;
    for (size_t i = 0; i < TOP_SITES; i++)
        if (others[i].frame == line->frame)
            return others[i].ns < line->ns;
    return false;
}

void remove_output(const struct evidence *evidence, struct scenario *scenario) {
    VEC_EACH (share, &scenario->host_time->shares)
        if (share->cause == evidence->cause || share->purpose == evidence->cause)
            remove_with_work(scenario, share);
        else if (comes_with_logging(evidence, share))
            scenario_remove_share(scenario, share, 1, DROP_UNLESS_NEEDED);
}
