/* The GPUs of one process. It drives them all, so they share its faults. */
#pragma once

#include "results/report.h"

/* Leaves each fault with one GPU, and predicts the gain of a process for each, which the replay of
 * one GPU cannot. */
void siblings_compare(struct report *report);
