/* Whether the driver that a process would load starts, and what it then offers. */
#pragma once

#include "util/fact_list.h"

/* Isolated checks of a `struct subject`. Neither makes a context, or puts anything on a GPU. */
void driver_check(const void *input, struct fact_list *facts);

/* How many GPUs there are without CUDA_VISIBLE_DEVICES. */
void driver_check_unhidden(const void *input, struct fact_list *facts);
