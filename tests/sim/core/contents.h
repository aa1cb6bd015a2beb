/* What an operation does to memory, as opposed to how long it takes. */
#ifndef SIM_CONTENTS_H
#define SIM_CONTENTS_H

#include "core/work.h"

void sim_apply_to_memory(const struct sim_work *work);

#endif
