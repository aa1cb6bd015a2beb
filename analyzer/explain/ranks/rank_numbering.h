/* Ranks for processes that no launcher numbered, as with torch.multiprocessing.spawn. */
#pragma once

#include "results/report.h"

/* Goes by the order of the sorted devices. False if no rank changed. */
bool numbering_infer(struct report *report);
