/* Reads the scheduler's counts for each of a process's threads, hooked or not. */
#pragma once

#include "collect/process/client.h"

void usage_poll(struct client *client);
