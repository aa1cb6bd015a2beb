/* Finds the pauses of a loop whose launches no hook counts: its thread is away from the lines that
 * it usually runs, and either what it does there or NVML shows that it launches nothing. */
#pragma once

#include "explain/code/stack_roles.h"
#include "model/timeline.h"

/* Several samples long. */
#define ABSENCE_MIN (100 * MILLISECOND)

/* By frame: the longest call there, or 1 if it was only sampled, or 0. */
typedef VEC(int64_t) usual_lines;

struct loop_thread {
    const struct timeline *timeline;
    const struct stack_role_table *roles;
    usual_lines *usual;
    uint32_t thread;
    uint32_t device;
    bool shows_on_meter; /* its usual work does, so a reading of 0 is news */
};

struct absence {
    int64_t start;
    int64_t end;
    int64_t explained_ns; /* spent on something that launches nothing, such as a save */
    uint32_t line;        /* where it began */
    bool launches;
    int64_t next; /* where to look for another; 0 if this one may go on */
};

void absences_learn_usual(const struct loop_thread *loop, int64_t from, int64_t to);

/* The first from `from` on. It is empty if the thread is next seen at a usual line. */
struct absence absences_next(const struct loop_thread *loop, int64_t from, int64_t to);

bool absence_looks_idle(const struct loop_thread *loop, struct absence absence);

/* And NVML has nothing against it. `lag` is for how long the GPU usually works on after the last
 * launch. */
bool absence_is_pause(const struct loop_thread *loop, struct absence absence, int64_t lag);
