/* Follows a process from when it hands over its rings until it ends. */
#pragma once

#include "collect/process/client.h"

/* Maps a process's memfd, which it closes. NULL if that is not from a matching library. */
struct client *client_attach(struct job_record *job, pid_t pid, int memory);

/* Moves all that the process has published into the recording. */
void client_drain(struct client *client);

/* Records what is still going on: long calls, and stretches in which the device is not traced. */
void client_record_ongoing(struct client *client, bool with_calls);

bool client_is_dead(struct client *client);

/* Records the last of the process, and frees the client. */
void client_finish(struct client *client, enum process_end ending);

/* Whether a ring should not wait for its turn to be drained. */
bool client_has_backlog(const struct client *client);

/* Whether it is between windows, and has only just launched. */
bool client_is_amid_burst(const struct client *client);
