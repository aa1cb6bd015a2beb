/* Decides which ranks are to blame for the others' waiting, and what sets them apart. */
#pragma once

#include "explain/ranks/collective_matching.h"

void lateness_judge(struct ranks *ranks, const rank_devices *members);
