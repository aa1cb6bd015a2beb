/* Reads Python stacks out of a running process, without stopping it. */
#ifndef GPUWHY_COLLECT_SAMPLER_H
#define GPUWHY_COLLECT_SAMPLER_H

#include "collect/client.h"

/* Samples each Python thread whose stack no hook has just given. */
void sampler_sample(struct client *client);

#endif
