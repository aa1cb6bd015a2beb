/* Ranks for processes that no launcher numbered, as with torch.multiprocessing.spawn. */
#pragma once

#include <stdbool.h>

struct report;

/* Goes by the order of the sorted devices. False if no rank changed. */
bool numbering_infer(struct report *report);
