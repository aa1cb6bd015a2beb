/* For as long as a job gives no work to a GPU, gathers what it would take to say why. When such a
 * job ends, runs the checks on its chief process. A job that uses a GPU pays for none of them. */
#pragma once

#include "probe/checked_process.h"
#include "probe/unrecorded_children.h"
#include "util/fact_list.h"

#include <stdint.h>

struct client;
struct job_record;

/* On one process. */
struct inquiry_note {
    struct subject subject;
    int64_t cpu_ns;
    struct stray stray; /* among its descendants, at the last look */
    int64_t next_look;
    int64_t look_interval;
};

struct inquiry {
    struct inquiry_note chief; /* of those that have ended */
    int standing;              /* the chief's; 0 if there is none */
    struct fact_list chief_facts;
    bool has_untraced;
    bool has_lost_injection;
    bool has_gpu_open;
    struct offspring offspring;
    bool is_concluded;
};

/* Notes what a process has loaded: now, or if it is time to. */
void inquiry_look(struct client *client);
void inquiry_poll(struct client *client, const struct map *recorded);

/* For a process that has ended, and has been drained. */
void inquiry_take_leave(struct client *client);

/* Records the checks' results, unless there is no need or nothing new. Returns whether it did. */
bool inquiry_conclude(struct job_record *job);

/* The same for a command that never started, if it needs CUDA. */
bool inquiry_examine_command(struct job_record *job, const char *command);

void inquiry_free(struct inquiry *inquiry);
