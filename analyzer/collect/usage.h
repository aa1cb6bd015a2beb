/* Reads the scheduler's counts for each of a process's threads, hooked or not. */
#ifndef GPUWHY_COLLECT_USAGE_H
#define GPUWHY_COLLECT_USAGE_H

#include "collect/client.h"

void usage_poll(struct client *client);

#endif
