/* What the machine shows of its GPUs without the driver's help, and whether this is a container. */
#pragma once

#include "util/fact_list.h"

/* `root` is where /dev, /proc and /sys are: empty for the real ones. */
void host_describe(const char *root, struct fact_list *facts);
