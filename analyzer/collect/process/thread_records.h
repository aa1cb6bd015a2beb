/* Translates the records of a thread's ring. */
#pragma once

#include "collect/process/client.h"

void thread_records_drain(struct client *client, uint32_t slot);

/* After the last drain: takes what the thread never got to publish. */
void thread_records_finish(struct client *client, uint32_t slot, int64_t now);

/* Records the call that a thread is in, if it has been for long. */
void thread_records_note_pending(struct client *client, uint32_t slot, int64_t now);
