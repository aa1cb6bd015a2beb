/* The measured facts behind a finding, as sentences. */
#include "render/advice.h"

#include "render/units.h"

/* A part of a cause smaller than this is not worth a sentence. */
#define MENTION_SHARE 0.05

struct writing {
    sentences list;
    const struct device_report *device;
    const struct evidence *evidence;
    double steps;
    const char *period; /* what the figures are per, within a sentence and at its start */
    const char *period_first;
};

#define SAY(writing, ...) VEC_PUSH(&(writing)->list, format_text(__VA_ARGS__))

static struct label per_step(const struct writing *writing, int64_t ns) {
    return duration_label((double)ns / writing->steps);
}

static bool matters(const struct writing *writing, int64_t ns) {
    return ns > 0 && (double)ns >= MENTION_SHARE * (double)writing->evidence->ns;
}

static void describe_places(struct writing *writing, const struct site_time *places) {
    for (size_t i = 0; i < TOP_SITES && places[i].site.function; i++) {
        const struct site *site = &places[i].site;
        if (i == 0 || matters(writing, places[i].ns))
            SAY(writing, "%s of %s is %s%s%s.", per_step(writing, places[i].ns).text,
                writing->period, place_label(*site).text, site_has_exact_line(*site) ? ", in " : "",
                site_has_exact_line(*site) ? site->function : "");
    }
}

static void describe_inference(struct writing *writing, enum cause cause) {
    const struct evidence *evidence = writing->evidence;
    struct label time = per_step(writing, evidence->inferred_ns);
    struct label from = site_label(evidence->inferred_from);
    struct label to = site_label(evidence->inferred_to);
    bool is_bounded = from.text[0] && to.text[0];
    if (!matters(writing, evidence->inferred_ns))
        return;
    if (!writing->device->trace) {
        if (is_bounded)
            SAY(writing,
                "%s of each step is unsampled CPU time, most of it after the call at %s and before "
                "the one at %s.",
                time.text, from.text, to.text);
    } else if (cause == CAUSE_LAUNCH) {
        SAY(writing,
            "%s of %s lies outside any operator or call, in gaps under 1 ms, and is inferred to be "
            "dispatch.",
            time.text, writing->period);
    } else if (cause == CAUSE_HOST_COMPUTE) {
        SAY(writing,
            "%s of %s lies outside any operator or call, in gaps of 1 ms or more. It is inferred "
            "to be CPU work, but could be I/O or a wait.",
            time.text, writing->period);
        if (is_bounded)
            SAY(writing, "%s of that comes after %s and before %s.",
                percent_label((double)evidence->inferred_between_ns, (double)evidence->inferred_ns)
                    .text,
                from.text, to.text);
    }
}

static void describe_sites(struct writing *writing, enum cause cause) {
    const struct evidence *evidence = writing->evidence;
    describe_places(writing, evidence->sites);
    if (evidence->entry.file)
        SAY(writing, "The loop gets there from %s.", subject_label(evidence->entry).text);
    if (evidence->sites[0].site.kind != FRAME_IS_TRACED_LINE || !evidence->sites[0].site.file)
        describe_places(writing, evidence->labels);
    describe_inference(writing, cause);
}

static void describe_host_time(struct writing *writing, const char *operation,
                               const char *preposition) {
    const struct evidence *evidence = writing->evidence;
    if (evidence->io.count && evidence->has_unnamed_files)
        SAY(writing, "%s spends %s on %s; the trace does not name the files.",
            writing->period_first, per_step(writing, evidence->io.ns).text,
            count_label((double)evidence->io.count / writing->steps, operation).text);
    else if (evidence->io.count && evidence->place)
        SAY(writing, "%s spends %s on %s (%s) %s %s%s.", writing->period_first,
            per_step(writing, evidence->io.ns).text,
            count_label((double)evidence->io.count / writing->steps, operation).text,
            bytes_label((double)evidence->io.bytes / writing->steps).text, preposition,
            evidence->place[0] == '/' ? evidence->place : "a pipe or socket",
            evidence->has_other_places ? " and others" : "");
    const struct {
        int64_t ns;
        const char *what;
    } parts[] = {{evidence->cpu_ns, "CPU work"},
                 {evidence->fsync_ns, "fsync"},
                 {evidence->sleeping_ns, "sleeping"},
                 {evidence->waiting_ns, "spent blocked on another thread, process or host"}};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (matters(writing, parts[i].ns))
            SAY(writing, "%s of the time is %s.",
                percent_label((double)parts[i].ns, (double)evidence->ns).text, parts[i].what);
}

static void describe_upstream(struct writing *writing) {
    const struct upstream *upstream = &writing->device->upstream;
    if (upstream->ns * 2 < writing->evidence->ns)
        return;
    if (matters(writing, upstream->hottest.ns))
        SAY(writing, "Meanwhile the late worker spends %s of its time at %s, in %s.",
            percent_label((double)upstream->hottest.ns, (double)upstream->ns).text,
            site_label(upstream->hottest.site).text, upstream->hottest.site.function);
    SAY(writing, "Read calls take %s of that worker's time.",
        percent_label((double)upstream->reading_ns, (double)upstream->ns).text);
}

static void describe_traffic(struct writing *writing, const char *verb,
                             const struct traffic *traffic) {
    if (!matters(writing, traffic->all.ns))
        return;
    double bytes = (double)traffic->all.bytes;
    struct label size = bytes_label(bytes / writing->steps);
    struct label rate = bytes_label(bytes * SECOND / (double)traffic->all.ns);
    if (traffic->memory_is_unknown)
        SAY(writing, "%s %s %s at %s/s.", writing->period_first, verb, size.text, rate.text);
    else
        SAY(writing, "%s %s %s at %s/s; %s of it is pageable memory.", writing->period_first, verb,
            size.text, rate.text, percent_label((double)traffic->pageable_bytes, bytes).text);
}

static void describe_syncs(struct writing *writing) {
    const struct evidence *evidence = writing->evidence;
    const struct traffic *downloads = &report_period(writing->device)->downloads;
    if (evidence->syncs)
        SAY(writing, "The queue is empty after %s in %s.",
            count_label((double)evidence->syncs / writing->steps, "sync").text, writing->period);
    if (downloads->small_copies)
        SAY(writing, "%s makes %s of a few values.", writing->period_first,
            count_label((double)downloads->small_copies / writing->steps, "read-back").text);
    if (matters(writing, evidence->after_upload_ns))
        SAY(writing, "%s of the time comes from syncs that end a blocking upload.",
            percent_label((double)evidence->after_upload_ns, (double)evidence->ns).text);
}

static const char *period_name(const struct device_report *device) {
    return !device->has_steps              ? "the trace"
           : device->basis == BASIS_REPEAT ? "each repeat"
                                           : "each step";
}

sentences advice_evidence(const struct device_report *device, enum cause cause) {
    struct writing writing = {.device = device,
                              .evidence = &device->evidence[cause],
                              .steps = (double)MAX(device->steps, 1),
                              .period = period_name(device),
                              .period_first = !device->has_steps              ? "The trace"
                                              : device->basis == BASIS_REPEAT ? "Each repeat"
                                                                              : "Each step"};
    const struct period_summary *period = report_period(device);
    describe_sites(&writing, cause);
    if (cause == CAUSE_DATA_LOADING) {
        describe_host_time(&writing, "read", "from");
        describe_upstream(&writing);
    } else if (cause == CAUSE_LOGGING || cause == CAUSE_CHECKPOINT) {
        describe_host_time(&writing, "write", cause == CAUSE_LOGGING ? "to" : "in");
    } else if (cause == CAUSE_HOST_WAIT) {
        describe_host_time(&writing, "call", "on");
    } else if (cause == CAUSE_TRANSFER) {
        describe_traffic(&writing, "uploads", &period->uploads);
        describe_traffic(&writing, "downloads", &period->downloads);
    } else if (cause == CAUSE_SYNC) {
        describe_syncs(&writing);
    } else if (cause == CAUSE_LAUNCH && period->kernels.count) {
        SAY(&writing, "%s runs %s, of %s on average.", writing.period_first,
            count_label((double)period->kernels.count / writing.steps, "kernel").text,
            duration_label((double)period->kernels.ns / (double)period->kernels.count).text);
    }
    if (!writing.list.count)
        SAY(&writing, "It takes %s of %s.", per_step(&writing, writing.evidence->ns).text,
            writing.period);
    return writing.list;
}

char *advice_innocent(const struct device_report *device) {
    const struct innocent *innocent = &device->innocent;
    if (!innocent->site.function || !report_can_judge(device))
        return NULL;
    return format_text(
        "%s %s for %s of %s, but the GPU is working for %s of that.",
        subject_label(innocent->site).text,
        innocent->is_launch ? "waits on a full queue" : "blocks",
        duration_label((double)innocent->blocked_ns / (double)MAX(device->steps, 1)).text,
        period_name(device),
        percent_label((double)(innocent->blocked_ns - innocent->idle_ns),
                      (double)innocent->blocked_ns)
            .text);
}

void sentences_free(sentences *list) {
    VEC_EACH (sentence, list)
        free(*sentence);
    VEC_FREE(list);
}
