#include "model_job.h"

enum { CALL_TIME = 5, DISPATCH = 3, LATENCY = 4, KERNEL_GAP = 1, SAMPLE_PERIOD = 1000 };

struct model_job job_create(void) {
    return (struct model_job){.scene = scene_create(), .clock = 1000};
}

static struct work *submit(struct model_job *job, enum work_kind kind, int64_t duration,
                           const char *frames) {
    int64_t start = MAX(job->clock + CALL_TIME + LATENCY, job->device_free + KERNEL_GAP);
    job->device_free = start + duration;
    struct work *work =
        scene_submit(&job->scene, MAIN, job->clock, kind, start, job->device_free, frames);
    job->clock += CALL_TIME + DISPATCH;
    return work;
}

struct work *job_launch(struct model_job *job, int64_t duration, const char *frames) {
    size_t first = job->scene.events.count;
    struct work *work = submit(job, WORK_KERNEL, duration, frames);
    if (!job->launches_block)
        return work;
    for (size_t i = first; i < job->scene.events.count; i++)
        if (job->scene.events.items[i].type == EVENT_CALL)
            job->scene.events.items[i].call.end = work->end;
    job->clock = job->device_free + DISPATCH;
    return work;
}

struct call *job_call(struct model_job *job, enum call_kind kind, int64_t duration,
                      const char *frames) {
    job->clock += duration + 1;
    return scene_call(&job->scene, MAIN, kind, job->clock - duration - 1, job->clock - 1, frames);
}

struct call *job_sync(struct model_job *job, const char *frames) {
    return job_call(job, CALL_SYNC, MAX(job->device_free - job->clock, 0) + CALL_TIME, frames);
}

void job_compute(struct model_job *job, int64_t duration, const char *frames) {
    for (int64_t at = MIN(duration, SAMPLE_PERIOD) / 2; at < duration; at += SAMPLE_PERIOD)
        scene_sample(&job->scene, MAIN, job->clock + at, frames);
    job->clock += duration;
}

void job_read_back(struct model_job *job, const char *frames) {
    submit(job, WORK_DOWNLOAD, 1, frames);
    job_sync(job, frames);
}

void job_upload(struct model_job *job, int64_t duration, const char *frames) {
    submit(job, WORK_UPLOAD, duration, frames)->size = (uint64_t)duration * 10000;
    job_sync(job, frames);
}

const struct device_report *job_explain(struct model_job *job) {
    return scene_explain(&job->scene, true);
}

double step_micros(const struct device_report *device) {
    assert_true(device->has_steps);
    return (double)device->steady.window_ns / (double)device->steps / MICROSECOND;
}
