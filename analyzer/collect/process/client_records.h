/* What is read from a process into the recording. */
#pragma once

#include "collect/process/client.h"

/* Translates the records of a process's device ring. */
void device_records_drain(struct client *client);

/* Records how far the stretches in which the device is not traced have got. */
void device_records_note_unseen(struct client *client);

/* Translates the records of a thread's ring. */
void thread_records_drain(struct client *client, uint32_t slot);

/* After the last drain: takes what the thread never got to publish. */
void thread_records_finish(struct client *client, uint32_t slot, int64_t now);

/* Records the call that a thread is in, if it has been for long. */
void thread_records_note_pending(struct client *client, uint32_t slot, int64_t now);

/* Records whatever of it has changed. */
void setup_records_update(struct client *client);

/* A new text: the value that CUDA read, or else the latest. NULL if it is unset. */
char *setup_variable(const struct client *client, enum variable variable);

/* Reads the scheduler's counts for each of a process's threads, hooked or not. */
void usage_poll(struct client *client);

/* Finds the times in which a process that uses CUDA was stopped, as by Ctrl-Z or a scheduler. */
void stops_poll(struct client *client);

/* Records a stop that is still going on. */
void stops_note_ongoing(struct client *client);
