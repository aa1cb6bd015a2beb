#include "core/backlog.h"

#include "core/contents.h"
#include "core/log.h"
#include "core/usage.h"

#include <stdlib.h>
#include <string.h>

/* Noticing late delays only those who wait: the times themselves are computed, not observed. */
enum { WAITER_POLL_NS = 50000, THREAD_POLL_NS = 200000 };
enum entry_kind { WORKS, MOMENT, WAIT, RELEASE };

struct entry {
    enum entry_kind kind;
    CUstream stream;
    uint64_t number, earliest_ns;
    struct sim_moment *moment;
    bool announced;          /* The observer has seen the works. */
    struct sim_span *span;   /* Of a kernel that has started and waits for its peers. */
    struct sim_work *waiter; /* The caller's own copy, if it waits for the times. */
    void *staged;
    struct entry *next;
    size_t count;
    struct sim_work works[];
};

static struct entry *oldest, **end = &oldest;
static uint64_t last_number;
static atomic_int has_entries;

bool sim_backlog_holds(CUstream stream) {
    const struct sim_device *device = stream->device;
    if (stream == device->null_stream)
        return device->blocking_stream_in_backlog;
    return stream->in_backlog ||
           (sim_is_blocking(stream) && device->null_stream && device->null_stream->in_backlog);
}

static void mark(CUstream stream, bool in_backlog) {
    stream->in_backlog = in_backlog;
    if (sim_is_blocking(stream))
        stream->device->blocking_stream_in_backlog = in_backlog;
}

void sim_moment_release(struct sim_moment *moment) {
    if (moment && !--moment->users)
        free(moment);
}

static bool meet_peers(struct entry *entry) {
    struct sim_work *work = entry->works;
    if (!work->start_ns) {
        work->start_ns = sim_start_launch(entry->stream, entry->earliest_ns);
        entry->span = sim_usage_open(work);
    }
    work->end_ns = work->rendezvous->find_end(work->rendezvous, work->start_ns);
    if (!work->end_ns)
        return false;
    sim_occupy_until(entry->stream, work->end_ns);
    sim_usage_close(entry->span, work);
    return true;
}

static bool run_works(struct entry *entry) {
    bool has_peers = entry->count && entry->works->rendezvous;
    if (!entry->announced || (has_peers && !meet_peers(entry)))
        return false;
    if (!has_peers) {
        sim_run_works(entry->stream, entry->works, entry->count,
                      sim_start_launch(entry->stream, entry->earliest_ns));
        sim_usage_add(entry->works, entry->count);
    }
    for (struct sim_work *work = entry->works; work < entry->works + entry->count; work++) {
        if (!has_peers)
            sim_apply_to_memory(work);
        sim_log_work(work);
        if (work->trace)
            sim_observer->work_timed(work);
    }
    if (entry->waiter)
        *entry->waiter = *entry->works;
    return true;
}

static bool settle(struct entry *entry) {
    switch (entry->kind) {
    case WORKS:
        return run_works(entry);
    case MOMENT:
        entry->moment->time_ns = sim_max(sim_drained_at(entry->stream), entry->earliest_ns);
        return true;
    case WAIT:
        sim_occupy_until(entry->stream, entry->moment->time_ns);
        return entry->moment->time_ns;
    default:
        free(entry->stream);
        return true;
    }
}

/* Marks are made afresh, oldest first, so that only earlier entries can hold one back. */
static bool settle_what_can_be(void) {
    bool progressed = false;
    for (struct entry *entry = oldest; entry; entry = entry->next)
        mark(entry->stream, false);
    for (end = &oldest; *end;) {
        struct entry *entry = *end;
        if (sim_backlog_holds(entry->stream) || !settle(entry)) {
            mark(entry->stream, true);
            end = &entry->next;
            continue;
        }
        *end = entry->next;
        sim_moment_release(entry->moment);
        free(entry->staged);
        free(entry);
        progressed = true;
    }
    return progressed;
}

/* A later entry can free an earlier one, where one process holds several ranks. */
static void advance(void) {
    while (settle_what_can_be())
        continue;
    has_entries = oldest != NULL;
}

/* Peers must hear that a kernel has started even while this process makes no CUDA call. */
static void *keep_advancing(void *unused) {
    for (;;) {
        sim_sleep_while_zero(&has_entries);
        sim_sleep(THREAD_POLL_NS);
        sim_lock(&sim_timeline_mutex);
        advance();
        sim_unlock(&sim_timeline_mutex);
    }
    return NULL;
}

static struct entry *add(enum entry_kind kind, CUstream stream, size_t count) {
    struct entry *entry = sim_zeroed(sizeof *entry + count * sizeof *entry->works);
    entry->kind = kind;
    entry->stream = stream;
    entry->number = ++last_number;
    entry->count = count;
    *end = entry;
    end = &entry->next;
    mark(stream, true);
    if (entry->number == 1)
        sim_start_thread(keep_advancing);
    if (!atomic_exchange(&has_entries, 1))
        sim_wake(&has_entries);
    return entry;
}

/* The caller may reuse pageable memory as soon as the call returns. */
static void stage_source(struct entry *entry) {
    struct sim_region *region = &entry->works->region;
    size_t bytes = region->source_pitch * (region->height - 1) + region->width;
    entry->staged = memcpy(sim_zeroed(bytes), region->source, bytes);
    region->source = entry->staged;
}

void sim_backlog_add_works(CUstream stream, struct sim_work *works, size_t count,
                           uint64_t earliest_ns) {
    struct entry *entry = add(WORKS, stream, count);
    entry->earliest_ns = earliest_ns;
    if (count)
        memcpy(entry->works, works, count * sizeof *works);
    struct sim_work *single = count == 1 && !works->graph_id ? works : NULL;
    if (single && single->caller_waits)
        entry->waiter = single;
    else if (single && single->kind == SIM_H2D && single->source_kind == SIM_PAGEABLE)
        stage_source(entry);
    sim_unlock(&sim_timeline_mutex);
    for (size_t i = 0; sim_observer && i < count; i++)
        sim_observer->work_submitted(&entry->works[i]);
    sim_lock(&sim_timeline_mutex);
    entry->announced = true;
    if (single && single->rendezvous)
        advance();
    while (single && single->caller_waits && !single->end_ns)
        sim_backlog_pause();
}

struct sim_moment *sim_backlog_add_moment(CUstream stream, uint64_t earliest_ns) {
    struct entry *entry = add(MOMENT, stream, 0);
    entry->earliest_ns = earliest_ns;
    entry->moment = sim_zeroed(sizeof *entry->moment);
    entry->moment->users = 2;
    return entry->moment;
}

void sim_backlog_add_wait(CUstream stream, struct sim_moment *moment) {
    add(WAIT, stream, 0)->moment = moment;
    moment->users++;
}

void sim_backlog_add_release(CUstream stream) {
    add(RELEASE, stream, 0);
}

void sim_backlog_pause(void) {
    sim_unlock(&sim_timeline_mutex);
    sim_sleep(WAITER_POLL_NS);
    sim_lock(&sim_timeline_mutex);
    advance();
}

uint64_t sim_backlog_await_moment(struct sim_moment *moment) {
    while (!moment->time_ns)
        sim_backlog_pause();
    uint64_t time_ns = moment->time_ns;
    sim_moment_release(moment);
    return time_ns;
}

static bool has_entry_up_to(uint64_t number, const struct sim_device *device) {
    for (struct entry *entry = oldest; entry && entry->number <= number; entry = entry->next)
        if (!device || entry->stream->device == device)
            return true;
    return false;
}

void sim_backlog_await_device(const struct sim_device *device) {
    for (uint64_t number = last_number; has_entry_up_to(number, device);)
        sim_backlog_pause();
}
