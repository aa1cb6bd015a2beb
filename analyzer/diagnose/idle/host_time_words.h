/* What the host did while the GPU waited, for the diagnoses of several causes. */
#pragma once

#include "diagnose/diagnosis.h"

void describe_io(const struct evidence *evidence, struct finding *finding);
void describe_host_time(const struct evidence *evidence, struct finding *finding);

/* For a fix that leaves an unknown part of the time: the step without any of it. */
void describe_bound(const struct evidence *evidence, struct finding *finding);

/* Whether most of the time is spent on sockets, other than those between the job's processes. */
bool waits_on_network(const struct cause_evidence *idle);

/* For logging and saving. Their fixes also remove the copies and kernels that serve them. */
void describe_output(const struct evidence *evidence, struct finding *finding);
void remove_output(const struct evidence *evidence, struct scenario *scenario);

/* Whether writes block because a pipe or terminal is read slowly. */
bool output_is_blocked(const struct cause_evidence *idle);
