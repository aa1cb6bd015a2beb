/* Reads Python stacks out of a running process, without stopping it. */
#pragma once

#include "collect/process/client.h"

/* Samples each Python thread whose stack no hook has just given. */
void sampler_sample(struct client *client);
