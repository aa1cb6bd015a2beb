/* Keeps what tracing costs a process within its budget, and measures that cost. */
#pragma once

#include "collect/process/client.h"

/* A launch that a hook recorded, and a record of CUPTI's. */
void client_budget_add_launch(struct client *client, const struct call *call);
void client_budget_add_api_call(struct client *client, const struct call *call);

/* `timed_ns` is how long one of its launches took, or 0. */
void client_budget_add_burst(struct client *client, const struct burst *burst, int64_t timed_ns);

/* CUPTI has been flushed, at this time. */
void client_budget_settle(struct client *client, int64_t time);

/* After each drain: opens or shuts the process's window. */
void client_budget_steer(struct client *client);

/* For a process that has ended. Frees its part. */
void client_budget_leave(struct client *client);

/* Once the job has ended: probes the cost of a launch, if that matters and is still unknown.
 * Returns whether that may have taken time. */
bool job_budget_finish(struct job_record *job, bool may_meet_others);
