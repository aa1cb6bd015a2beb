/* What an operation does to memory, as opposed to how long it takes. */
#ifndef SIM_CONTENTS_H
#define SIM_CONTENTS_H

#include "core/work.h"

void sim_apply_to_memory(const struct sim_work *work);

/* Kernels write nothing, so only memory written since the last kernel holds a true value. */
bool sim_holds_true_value(const void *pointer);
void sim_note_true_write(const void *start, size_t bytes);
void sim_forget_writes(void);

#endif
