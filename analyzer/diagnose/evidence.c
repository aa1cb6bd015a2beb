/* The measured facts behind a finding, as sentences. */

#include "diagnose/writing.h"

static void describe_places(struct writing *writing, const struct site_time *places) {
    for (size_t i = 0; i < TOP_SITES && places[i].site.function; i++) {
        const struct site *site = &places[i].site;
        if (i > 0 && !matters(writing, places[i].ns))
            continue;
        struct label time = per_step(writing, places[i].ns);
        if (site_has_exact_line(*site))
            SAY(writing, tr("%s of %s is %s, in %s."), time.text, writing->period,
                place_label(*site).text, site->function);
        else
            SAY(writing, tr("%s of %s is %s."), time.text, writing->period,
                place_label(*site).text);
    }
}

static void describe_inference(struct writing *writing, enum cause cause) {
    const struct cause_evidence *evidence = writing->evidence;
    struct label time = per_step(writing, evidence->inferred_ns);
    struct label from = site_label(evidence->inferred_from);
    struct label to = site_label(evidence->inferred_to);
    bool is_bounded = from.text[0] && to.text[0];
    if (!matters(writing, evidence->inferred_ns))
        return;
    if (!writing->device->trace) {
        if (is_bounded)
            SAY(writing,
                tr("%s of each step is unsampled CPU time, most of it after the call at %s and "
                   "before "
                   "the one at %s."),
                time.text, from.text, to.text);
    } else if (cause == CAUSE_LAUNCH) {
        SAY(writing,
            tr("%s of %s lies outside any operator or call, in gaps under 1 ms, and is inferred to "
               "be "
               "dispatch."),
            time.text, writing->period);
    } else if (cause == CAUSE_HOST_COMPUTE) {
        SAY(writing,
            tr("%s of %s lies outside any operator or call, in gaps of 1 ms or more. It is "
               "inferred "
               "to be CPU work, but could be I/O or a wait."),
            time.text, writing->period);
        if (is_bounded)
            SAY(writing, tr("%s of that comes after %s and before %s."),
                percent_label((double)evidence->inferred_between_ns, (double)evidence->inferred_ns)
                    .text,
                from.text, to.text);
    }
}

static void describe_sites(struct writing *writing, enum cause cause) {
    const struct cause_evidence *evidence = writing->evidence;
    describe_places(writing, evidence->sites);
    if (evidence->entry.file)
        SAY(writing, tr("The loop gets there from %s."), subject_label(evidence->entry).text);
    if (evidence->sites[0].site.kind != FRAME_IS_TRACED_LINE || !evidence->sites[0].site.file)
        describe_places(writing, evidence->labels);
    describe_inference(writing, cause);
}

static void describe_io(struct writing *writing, enum cause cause) {
    const struct cause_evidence *evidence = writing->evidence;
    struct label time = per_step(writing, evidence->io.ns);
    struct label calls = quantity_label((double)evidence->io.count / writing->steps,
                                        cause == CAUSE_DATA_LOADING ? NOUN_READ
                                        : cause == CAUSE_HOST_WAIT  ? NOUN_CALL
                                                                    : NOUN_WRITE);
    if (evidence->has_unnamed_files)
        SAY(writing, tr("%s spends %s on %s; the trace does not name the files."),
            writing->period_first, time.text, calls.text);
    if (evidence->has_unnamed_files || !evidence->place)
        return;
    struct label place = file_label(evidence->place, evidence->filesystem);
    char *places = format_text(evidence->has_other_places ? tr("%s and others") : "%s", place.text);
    SAY(writing,
        cause == CAUSE_DATA_LOADING ? tr("%s spends %s on %s (%s) from %s.")
        : cause == CAUSE_LOGGING    ? tr("%s spends %s on %s (%s) to %s.")
        : cause == CAUSE_CHECKPOINT ? tr("%s spends %s on %s (%s) in %s.")
                                    : tr("%s spends %s on %s (%s) on %s."),
        writing->period_first, time.text, calls.text,
        bytes_label((double)evidence->io.bytes / writing->steps).text, places);
    free(places);
}

static void describe_host_time(struct writing *writing, enum cause cause) {
    const struct cause_evidence *evidence = writing->evidence;
    if (evidence->io.count)
        describe_io(writing, cause);
    /* The scheduler's counts divide loading better, since they see page faults. */
    if (writing->device->loader.is_measured &&
        evidence == &writing->device->evidence[CAUSE_DATA_LOADING])
        return;
    const struct {
        int64_t ns;
        const char *format;
    } parts[] = {{evidence->cpu_ns, tr("%s of the time is CPU work.")},
                 {evidence->fsync_ns, tr("%s of the time is fsync.")},
                 {evidence->sleeping_ns, tr("%s of the time is sleeping.")},
                 {evidence->socket_ns, tr("%s of the time is spent waiting on a socket.")},
                 {evidence->waiting_ns - evidence->socket_ns,
                  tr("%s of the time is spent blocked on another thread, process or host.")}};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (matters(writing, parts[i].ns))
            SAY(writing, parts[i].format,
                percent_label((double)parts[i].ns, (double)evidence->ns).text);
}

static void describe_traffic(struct writing *writing, bool is_upload) {
    const struct period_summary *period = report_period(writing->device);
    const struct traffic *traffic = is_upload ? &period->uploads : &period->downloads;
    if (!matters(writing, traffic->all.ns))
        return;
    double bytes = (double)traffic->all.bytes;
    struct label size = bytes_label(bytes / writing->steps);
    struct label rate = bytes_label(bytes * SECOND / (double)traffic->all.ns);
    if (writing->device->is_estimated) {
        SAY(writing, is_upload ? tr("%s uploads %s.") : tr("%s downloads %s."),
            writing->period_first, size.text);
        return;
    }
    if (traffic->memory_is_unknown)
        SAY(writing, is_upload ? tr("%s uploads %s at %s/s.") : tr("%s downloads %s at %s/s."),
            writing->period_first, size.text, rate.text);
    else
        SAY(writing,
            is_upload ? tr("%s uploads %s at %s/s; %s of it is pageable memory.")
                      : tr("%s downloads %s at %s/s; %s of it is pageable memory."),
            writing->period_first, size.text, rate.text,
            percent_label((double)traffic->pageable_bytes, bytes).text);
    SAY(writing,
        tr("Those copies take %s, apart from any wait for earlier kernels; %s of that overlaps a "
           "kernel."),
        per_step(writing, traffic->all.ns).text,
        percent_label((double)MAX(traffic->all.ns - traffic->alone_ns, 0), (double)traffic->all.ns)
            .text);
}

static void describe_syncs(struct writing *writing) {
    const struct cause_evidence *evidence = writing->evidence;
    const struct traffic *downloads = &report_period(writing->device)->downloads;
    if (evidence->syncs)
        SAY(writing, tr("The queue is empty after %s in %s."),
            quantity_label((double)evidence->syncs / writing->steps, NOUN_SYNC).text,
            writing->period);
    if (downloads->small_copies)
        SAY(writing, tr("%s makes %s of a few values."), writing->period_first,
            quantity_label((double)downloads->small_copies / writing->steps, NOUN_READ_BACK).text);
    if (matters(writing, evidence->after_upload_ns))
        SAY(writing, tr("%s of the time comes from syncs that end a blocking upload."),
            percent_label((double)evidence->after_upload_ns, (double)evidence->ns).text);
}

static void describe_output(struct writing *writing) {
    const struct cause_evidence *evidence = writing->evidence;
    if (matters(writing, evidence->library_ns))
        SAY(writing, tr("%s of the time is inside %s."),
            percent_label((double)evidence->library_ns, (double)evidence->ns).text,
            library_label(evidence->library));
    if (advice_output_is_blocked(evidence))
        SAY(writing, tr("Writes block for %s of %s: %s is read more slowly than it is written."),
            per_step(writing, evidence->stalled_ns).text, writing->period,
            file_label(evidence->place, NULL).text);
}

static void describe_crowding(struct writing *writing) {
    const struct cores *cores = &writing->device->loader.cores;
    bool lacks_core = matters(writing, writing->evidence->core_ns);
    if (lacks_core)
        SAY(writing,
            tr("For %s of the time that it could run, the training thread is queued for a core."),
            percent_label(writing->device->crowding, 1).text);
    if (cores->ranks && (lacks_core || writing->evidence->remedy == REMEDY_RAISE_QUOTA))
        describe_cores(writing);
}

static void describe_launches(struct writing *writing) {
    const struct period_summary *period = report_period(writing->device);
    double kernels = (double)period->kernels.count;
    if (writing->device->is_estimated) {
        SAY(writing, tr("%s runs at least %s."), writing->period_first,
            quantity_label(kernels / writing->steps, NOUN_KERNEL).text);
        return;
    }
    SAY(writing, tr("%s runs %s, of %s on average."), writing->period_first,
        quantity_label(kernels / writing->steps, NOUN_KERNEL).text,
        duration_label((double)period->kernels.ns / kernels).text);
    double host = (double)MAX(writing->evidence->host_ns, writing->evidence->ns);
    double room = advice_batch_room(writing->device);
    if (room >= FREE_BATCH_FACTOR)
        SAY(writing,
            tr("Launching one takes the host %s, so a batch up to about %s as large would come "
               "nearly "
               "free, if memory and the training recipe allow it."),
            duration_label(host / kernels).text, factor_label(room).text);
    else
        SAY(writing,
            tr("Launching one takes the host %s, so a larger batch would not come free: fewer "
               "launches are the better fix."),
            duration_label(host / kernels).text);
}

static void describe_any_cause(struct writing *writing) {
    const struct cause_evidence *evidence = writing->evidence;
    if (matters(writing, evidence->lock_ns))
        SAY(writing,
            tr("For %s of %s, a background thread holds the interpreter lock while the training "
               "thread waits for it."),
            per_step(writing, evidence->lock_ns).text, writing->period);
    if (evidence->drift.last_ns)
        SAY(writing,
            tr("It grows over the run: from %s of %s in the first quarter to %s in the last."),
            duration_label((double)evidence->drift.first_ns).text, writing->period,
            duration_label((double)evidence->drift.last_ns).text);
}

static sentences describe_cause(const struct device_report *device, enum cause cause) {
    struct writing writing = writing_start(device, cause);
    const struct period_summary *period = report_period(device);
    describe_sites(&writing, cause);
    if (cause == CAUSE_DATA_LOADING) {
        /* What the training thread does while it waits for workers says nothing. */
        if (!device->workers)
            describe_host_time(&writing, cause);
        describe_loader(&writing);
    } else if (cause == CAUSE_LOGGING || cause == CAUSE_CHECKPOINT) {
        describe_host_time(&writing, cause);
        describe_output(&writing);
    } else if (cause == CAUSE_HOST_WAIT) {
        describe_host_time(&writing, cause);
        describe_crowding(&writing);
    } else if (cause == CAUSE_TRANSFER) {
        describe_traffic(&writing, true);
        describe_traffic(&writing, false);
    } else if (cause == CAUSE_SYNC) {
        describe_syncs(&writing);
    } else if (cause == CAUSE_LAUNCH && period->kernels.count) {
        describe_launches(&writing);
    }
    describe_any_cause(&writing);
    if (!writing.list.count)
        SAY(&writing, tr("It takes %s of %s."), per_step(&writing, writing.evidence->ns).text,
            writing.period);
    return writing.list;
}

/* Of events that were dropped, only the time and the lines are known. */
sentences advice_evidence(const struct device_report *device, enum cause cause) {
    if (!device->recent)
        return describe_cause(device, cause);
    struct writing writing = writing_start(device, cause);
    SAY(&writing, tr("Over the whole run it takes %s of %s."),
        per_step(&writing, writing.evidence->ns).text, writing.period);
    if (!writing.evidence->is_in_recent)
        describe_places(&writing, writing.evidence->sites);
    describe_any_cause(&writing);
    if (!writing.evidence->is_in_recent)
        return writing.list;
    SAY(&writing, tr("The rest is from the last %s, whose events are kept."),
        duration_label((double)device->recent->whole.window_ns).text);
    sentences recent = describe_cause(device->recent, cause);
    VEC_EACH (sentence, &recent)
        VEC_PUSH(&writing.list, *sentence);
    VEC_FREE(&recent);
    return writing.list;
}

void sentences_free(sentences *list) {
    VEC_EACH (sentence, list)
        free(*sentence);
    VEC_FREE(list);
}
