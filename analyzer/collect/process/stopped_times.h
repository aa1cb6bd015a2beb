/* Finds the times in which a process that uses CUDA was stopped, as by Ctrl-Z or a scheduler. */
#pragma once

#include <stdint.h>

struct client;

struct stop_watch {
    int64_t polled_at;
    int64_t cpu_ns;       /* as of then */
    int64_t stopped_from; /* 0 while it runs */
};

void stops_poll(struct client *client);

/* Records a stop that is still going on. */
void stops_note_ongoing(struct client *client);
