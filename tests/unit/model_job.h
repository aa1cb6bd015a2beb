/* A job acted out into a scene, call by call, on a device with one queue. Running it again with a
 * fix gives the truth that a prediction is held against. Times are in microseconds. */
#ifndef GPUWHY_TESTS_MODEL_JOB_H
#define GPUWHY_TESTS_MODEL_JOB_H

#include "scene.h"

#define LOOP_LINE(line) "train.py:" #line ":main"
#define OPTIMIZER LOOP_LINE(30) " " TORCH "optim/optimizer.py:1:wrapper"
#define IN_LOGGER LOOP_LINE(40) " /usr/lib/python3.12/logging/__init__.py:1:info"
#define IN_DATASET                                                                                 \
    LOOP_LINE(10) " " TORCH "utils/data/_utils/fetch.py:1:fetch data.py:7:__getitem__"

struct model_job {
    struct scene scene;
    int64_t clock;
    int64_t device_free;
    bool launches_block;
};

struct model_job job_create(void);

struct work *job_launch(struct model_job *job, int64_t duration, const char *frames);
struct call *job_sync(struct model_job *job, const char *frames);

/* Python code, with a sample every millisecond. */
void job_compute(struct model_job *job, int64_t duration, const char *frames);
struct call *job_call(struct model_job *job, enum call_kind kind, int64_t duration,
                      const char *frames);

/* A download of one value, and the sync that ends it. */
void job_read_back(struct model_job *job, const char *frames);

/* An upload and the sync that ends it. */
void job_upload(struct model_job *job, int64_t duration, const char *frames);

const struct device_report *job_explain(struct model_job *job);
double step_micros(const struct device_report *device);

#define assert_near(value, expected, share)                                                        \
    assert_in_range((int64_t)(1e6 * (value) / (expected)), (int64_t)(1e6 * (1 - (share))),         \
                    (int64_t)(1e6 * (1 + (share))))

#endif
