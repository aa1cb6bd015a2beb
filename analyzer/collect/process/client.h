/* One recorded process, as the collector sees it. Its memory is the job's to corrupt, so every size
 * and number read from it is checked. */
#pragma once

#include "collect/budget/delay_meter.h"
#include "collect/budget/launch_cost.h"
#include "collect/budget/novelty.h"
#include "collect/process/exit_status.h"
#include "collect/process/targets.h"
#include "collect/process/thread_numbers.h"
#include "collect/stacks/native_names.h"
#include "collect/stacks/python_code.h"
#include "explain/code/stack_roles.h"
#include "probe/checked_process.h"
#include "probe/unrecorded_children.h"
#include "util/fact_list.h"

#define UUID_BYTES 16

/* As CUPTI describes it, whether or not the process can see it. */
struct described_gpu {
    uint32_t id;
    uint32_t name;
    uint8_t uuid[UUID_BYTES];
    struct chip chip;
};

struct used_gpu {
    uint32_t id; /* in the records of its work */
    uint32_t device;
    bool is_borrowed; /* from another process of the same rank */
    uint32_t chip_facts;
};

struct visible_gpu {
    uint8_t uuid[UUID_BYTES];
};

struct client_gpus {
    VEC(struct described_gpu) described;
    VEC(struct used_gpu) used;
    VEC(struct visible_gpu) visible; /* by CUDA ordinal */
};

struct stop_watch {
    int64_t polled_at;
    int64_t cpu_ns;       /* as of then */
    int64_t stopped_from; /* 0 while it runs */
};

/* On one process. */
struct process_facts {
    struct checked_process process;
    int64_t cpu_ns;
    struct stray stray; /* among its descendants, at the last look */
    int64_t next_look;
    int64_t look_interval;
};

struct unused_checks {
    struct process_facts chief; /* of those that have ended */
    int standing;               /* the chief's; 0 if there is none */
    struct fact_list chief_facts;
    bool has_untraced;
    bool has_lost_injection;
    bool has_gpu_open;
    struct unrecorded_children unrecorded;
    bool is_concluded;
};

/* Of the last process that left a device. */
struct departure {
    int64_t began; /* its first work; 0 if none has left */
    double work_ns;
};

struct job_budget {
    struct tracing_limit limit;
    struct schedule schedule;
    uint32_t launcher; /* the process that last launched, until it ends */
    struct stack_role_table roles;
    bool has_launch_cost;
    int64_t launch_cost;
    struct launch_probe probe;
    double hook_ns;           /* of all hooked launches; the probe has no hooks */
    double launches;          /* hooked or not */
    uint32_t device_to_probe; /* or 0 */
    bool was_delayed;         /* by much, even if too briefly for a probe */
    bool was_traced;
};

struct client_budget {
    bool has_begun;
    bool is_newcomer;
    bool has_windows;
    uint32_t window; /* that `cost` is of */
    struct window_cost cost;
    struct delay_meter meter;
    int64_t settled_at;
    double all_delay_ns;
    int64_t launching_ns;
    struct launch_comparison comparison;
    uint32_t launches_since_tick;
    struct novelty novelty;
    uint32_t launch_name; /* the latest */
    bool in_optimizer;
    bool in_backward;
};

/* What all of a job's processes write into. */
struct job_record {
    struct writer writer;
    struct python_codes codes;
    struct native_names native_names;
    struct targets targets;
    struct thread_numbers threads;
    struct map devices; /* by rank and UUID */
    VEC(struct client *) gpu_users;
    VEC(struct departure) departures; /* by device */
    uint32_t missed_processes;
    struct map line_flags; /* by frame */
    struct unused_checks unused_checks;
    struct job_budget budget;
};

struct client_slot {
    uint32_t thread; /* 0 between owners */
    uint32_t last_thread;
    int64_t name_check_at;
    int64_t name_check_interval;
    VEC(struct descriptor) descriptors;
    uint64_t launches_counted; /* in bursts */
};

/* The scheduler's running totals for a thread, as of `time`. */
struct thread_counts {
    int64_t time;
    int64_t running;
    int64_t queued;
    int64_t in_kernel;
    uint64_t major_faults;
    uint32_t tid;
    int64_t seen_at;
};

struct client {
    struct job_record *job;
    pid_t pid;
    struct death_watch death;
    uint32_t process;
    struct stop_watch stops;
    /* Rings are mapped only once used, since the collector's address space may be limited. */
    struct shared_header *shared;
    size_t mapped_bytes;
    void *device_ring;
    size_t device_mapped_bytes;
    bool lacks_rings;
    uint32_t slot_count;
    uint64_t thread_ring_bytes;
    uint64_t device_ring_bytes;
    VEC(struct client_slot) slots;
    /* From the library's keys and CUPTI's ids to the recording's numbers. */
    struct map codes;
    struct map modules;
    struct map stacks;
    struct map names;
    struct map devices;
    struct map streams;
    int64_t watermark;
    int64_t first_work;
    int64_t last_work;
    double work_ns;
    uint64_t dropped_seen;
    uint64_t switches_seen;
    int64_t unseen_from; /* 0 while the device is being traced */
    int64_t switches_checked_at;
    struct client_budget budget;
    uint32_t driver_path;
    struct client_gpus gpus;
    struct map sampled_codes;
    int64_t sampled_codes_expiry;
    uint64_t collecting_flag;
    bool searched_for_flag;

    VEC(struct thread_counts) counts;
    struct map counts_index; /* by tid */
    int64_t usage_polled_at;
    int64_t next_mapping_check;
    uint32_t mapped_target;
    int64_t next_versions_check;
    int64_t versions_interval;
    struct process_facts unused_checks;
    uint32_t setup_changes;
    uint32_t setup_facts; /* the string last recorded */
};

/* Records any change in the state that the process publishes. */
void client_update(struct client *client);

/* Records what a process that uses CUDA has loaded, and sets the time of the next check. */
void client_record_versions(struct client *client);

/* The time before which this process's events are all in the recording, given a drain at `now`. */
int64_t client_watermark(const struct client *client, int64_t now);

/* Records nothing unless the times could be true. */
void client_note_unseen(struct client *client, enum unseen_reason reason, uint64_t start,
                        uint64_t end);

/* `status` is as `wait` gives it. */
void job_record_exit(struct job_record *job, uint32_t process, int status);

/* Takes the line over. */
void job_add_fact(struct job_record *job, uint32_t process, char *line);

/* For one whose events cannot be read, for lack of memory or descriptors. */
void job_note_missed_process(struct job_record *job);

/* The recording's number for a thread, which is added if it is new. */
uint32_t client_thread(struct client *client, uint32_t tid);

static inline struct process *client_process(const struct client *client) {
    return &client->job->writer.catalog.processes.items[client->process];
}
