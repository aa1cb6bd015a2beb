/* The single checks, each of which adds what it finds to a list of facts. */
#pragma once

#include "util/fact_list.h"

/* An isolated check of a `struct checked_process`. */
void builds_check(const void *input, struct fact_list *facts);

/* Isolated checks of a `struct checked_process`. Neither makes a context, or puts anything on a
 * GPU. */
void driver_check(const void *input, struct fact_list *facts);

/* How many GPUs there are without CUDA_VISIBLE_DEVICES. */
void driver_check_unhidden(const void *input, struct fact_list *facts);

/* `root` is where /dev, /proc and /sys are: empty for the real ones. */
void host_describe(const char *root, struct fact_list *facts);
