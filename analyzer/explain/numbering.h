/* Ranks for processes that no launcher numbered, as with torch.multiprocessing.spawn. */
#ifndef GPUWHY_EXPLAIN_NUMBERING_H
#define GPUWHY_EXPLAIN_NUMBERING_H

#include <stdbool.h>

struct report;

/* Goes by the order of the sorted devices. False if no rank changed. */
bool numbering_infer(struct report *report);

#endif
