/* What, other than its pace, differs between two runs on the GPU that leads their comparison. */
#ifndef GPUWHY_EXPLAIN_CHANGES_H
#define GPUWHY_EXPLAIN_CHANGES_H

#include "explain/comparison.h"

void changes_find(struct comparison *comparison);
void changes_free(struct comparison *comparison);

#endif
