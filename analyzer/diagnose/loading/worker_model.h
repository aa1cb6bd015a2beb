/* How long a step would be with other numbers of workers and cores. */
#pragma once

#include "diagnose/diagnosis.h"

#define WORKERS_MAX 64

/* A step lasts as long as the slowest of the loop, the workers, and the cores that they share. */
double step_with(const struct loader *loader, double unloaded, double workers, double cores);

/* The cores that the job's affinity and quota leave it. */
double own_cores(const struct cores *cores);

/* The scheduler shares cores out by thread, so more workers also win some from other programs. */
double cores_won(const struct cores *cores, double workers);

/* What passing a step's batches between processes would cost, where that is not done yet. */
struct handover {
    double sending_ns; /* the workers */
    double taking_ns;  /* and the training thread */
};

struct handover added_handover(const struct device_report *device);

/* Whether more of a loader's threads would serve as well as processes. */
bool threads_will_do(const struct loader *loader);

/* The length of a step with no loading at all. */
double unloaded_step(const struct evidence *evidence);

/* How many workers to advise a measured loader; 0 if more would not help. */
uint32_t advised_workers(const struct evidence *evidence);
double step_with_advised_workers(const struct evidence *evidence, double unloaded);

/* Whether the loader has a setting, not yet made, that keeps its workers between passes; and
 * whether the advised workers would also gain by it. */
bool can_persist(const struct evidence *evidence);
bool should_persist(const struct evidence *evidence);

/* Whether the loaders run far more threads than they have cores, and whether most of their time is
 * that of libraries' thread pools. */
bool is_oversubscribed(const struct device_report *device);
bool is_mostly_pools(const struct loader *loader);

/* Whether workers would be advised, but for what their start and the ends of each pass cost. */
bool passes_are_too_short(const struct evidence *evidence);
