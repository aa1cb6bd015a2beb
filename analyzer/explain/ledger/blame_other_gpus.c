#include "explain/ledger/blame_other_gpus.h"

/* The queues drop work once it is booked, but another GPU's gap may still be open. Its ends are
 * this many stretches apart at most. */
#define STRETCHES_KEPT 16384U
/* A shorter pause between kernels is no break in the work. */
#define PAUSE_MIN (20 * MICROSECOND)
#define WAIT_MIN (100 * MICROSECOND)
/* Work that waits for a copy on another GPU starts within this of its end. */
#define HAND_OVER_MAX (100 * MICROSECOND)

static struct gpu_activity *find_activity(const struct other_gpus *gpus, uint32_t process,
                                          uint32_t device) {
    VEC_EACH (activity, &gpus->activities)
        if (activity->process == process && activity->device == device)
            return activity;
    return NULL;
}

static void note_streams(struct other_gpus *gpus, const struct catalog *catalog) {
    VEC_EXTEND(&gpus->first_devices, catalog->processes.count);
    for (size_t id = MAX(gpus->streams_seen, 1); id < catalog->streams.count; id++) {
        const struct stream *stream = &catalog->streams.items[id];
        uint32_t *first = &gpus->first_devices.items[stream->process];
        *first = *first ? *first : stream->device;
        const uint32_t devices[] = {*first, stream->device};
        for (size_t i = 0; *first != stream->device && i < COUNT_OF(devices); i++)
            if (!find_activity(gpus, stream->process, devices[i]))
                VEC_PUSH(&gpus->activities,
                         (struct gpu_activity){.process = stream->process, .device = devices[i]});
    }
    gpus->streams_seen = catalog->streams.count;
}

/* GPUs with no link between them copy through the host. */
static bool is_copy(const struct work *work) {
    return work->kind == WORK_DEVICE_COPY || is_transfer(work->kind);
}

static void add_work(struct gpu_activity *activity, const struct work *work) {
    struct busy_stretch *last = activity->stretches.count ? VEC_LAST(&activity->stretches) : NULL;
    if (last && work->start - last->end < PAUSE_MIN)
        last->end = MAX(last->end, work->end);
    else
        VEC_PUSH(&activity->stretches, (struct busy_stretch){work->start, work->end});
    if (is_copy(work))
        VEC_PUSH(&activity->copies, *work);
}

void other_gpus_update(struct other_gpus *gpus, const struct timeline *timeline) {
    const struct catalog *catalog = timeline->catalog;
    note_streams(gpus, catalog);
    VEC_EACH (activity, &gpus->activities) {
        if (activity->device >= timeline->queues.count)
            continue;
        if (activity->stretches.count > 2 * (size_t)STRETCHES_KEPT)
            VEC_DROP_FIRST(&activity->stretches, activity->stretches.count - STRETCHES_KEPT);
        if (activity->copies.count > 2 * (size_t)STRETCHES_KEPT)
            VEC_DROP_FIRST(&activity->copies, activity->copies.count - STRETCHES_KEPT);
        const struct device_queue *queue = &timeline->queues.items[activity->device];
        for (size_t i = 0; i < queue->ready; i++)
            if (catalog->streams.items[queue->work.items[i].stream].process == activity->process)
                add_work(activity, &queue->work.items[i]);
    }
}

bool other_gpus_fill(const struct other_gpus *gpus, uint32_t process, int64_t from, int64_t to) {
    if (to - from < WAIT_MIN)
        return false;
    int64_t missing = (to - from) / 2;
    VEC_EACH (activity, &gpus->activities) {
        if (activity->process != process)
            continue;
        const struct busy_stretch *stretches = activity->stretches.items;
        for (size_t i = VEC_SEARCH(stretch, &activity->stretches, stretch->end > from);
             missing > 0 && i < activity->stretches.count && stretches[i].start < to; i++)
            missing -= MIN(stretches[i].end, to) - MAX(stretches[i].start, from);
    }
    return missing <= 0;
}

static const struct work *copy_just_before(const struct other_gpus *gpus, uint32_t process,
                                           int64_t time) {
    VEC_EACH (activity, &gpus->activities) {
        size_t begun = VEC_SEARCH(copy, &activity->copies, copy->start >= time);
        const struct work *last = begun ? &activity->copies.items[begun - 1] : NULL;
        if (activity->process == process && last && llabs(time - last->end) <= HAND_OVER_MAX)
            return last;
    }
    return NULL;
}

const struct work *other_gpus_hand_over(const struct other_gpus *gpus, uint32_t process,
                                        const struct work *work, int64_t from) {
    if (!other_gpus_fill(gpus, process, from, work->start))
        return NULL;
    return is_copy(work) ? work : copy_just_before(gpus, process, work->start);
}

void other_gpus_free(struct other_gpus *gpus) {
    VEC_EACH (activity, &gpus->activities) {
        VEC_FREE(&activity->stretches);
        VEC_FREE(&activity->copies);
    }
    VEC_FREE(&gpus->activities);
    VEC_FREE(&gpus->first_devices);
}
