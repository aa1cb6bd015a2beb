/* Serves a job's processes, and moves what they publish into a recording. */
#pragma once

#include "collect/machine/cpu_capacity.h"
#include "collect/output/disk_cap.h"

struct connection {
    int fd;
    pid_t pid;
    bool awaits_answer;
    int64_t answer_by;
};

struct collector {
    struct job_record job;
    struct folder folder;
    int listener;
    VEC(struct connection) connections;
    VEC(struct client *) clients;
    pid_t root_pid;      /* the first process to attach */
    bool supervises_job; /* as its parent, which stays until the command itself has ended */
    bool root_ended;
    bool must_stop;
    bool announced;
    int folder_error;
    int64_t next_tick;
    int64_t next_flush;
    int64_t next_pending;
    int64_t watermark; /* the last that was written */
    struct disk_cap cap;
    int64_t next_launcher_poll;
    int64_t next_usage_poll;
    struct capacity_watch capacity;
    uint64_t ticks;
    uint64_t samplings;
    int64_t hurries_until;
    unsigned jitter;
};

/* Takes over the listener. `named_folder` may be NULL. */
struct collector *collector_create(int listener, const char *session, const char *named_folder);

/* In the collector's own process, once the job has been started. */
void collector_begin(struct collector *collector);

/* Does one round of work, after waiting a few milliseconds at most, or until `wake_fd` (unless it
 * is -1) is readable. */
void collector_step(struct collector *collector, int wake_fd);

/* Whether some process has attached, and all that did have ended. */
bool collector_job_is_over(const struct collector *collector);

/* For a supervisor, which knows how its child ended. `status` is as `wait` gives it. */
void collector_note_exit(struct collector *collector, pid_t pid, int status);

/* For a supervisor whose command the dynamic loader may have refused to start. */
void collector_examine_command(struct collector *collector, const char *command);

/* Closes the recording. Returns whether there is one. */
bool collector_finish(struct collector *collector);

/* Also releases those who are waiting for the recording to be finished. */
void collector_free(struct collector *collector);
