/* Decides which ranks are to blame for the others' waiting, and what sets them apart. */
#ifndef GPUWHY_EXPLAIN_LATENESS_H
#define GPUWHY_EXPLAIN_LATENESS_H

#include "explain/matching.h"

void lateness_judge(struct ranks *ranks, const party_list *parties);

#endif
