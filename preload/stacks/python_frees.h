/* Counts the code objects that the interpreter frees. Their addresses are reused, so what is
 * remembered about an address holds only while these counts stand still. The interpreter lock
 * orders a free before any later use of the address, so relaxed loads see it in time. */
#ifndef GPUWHY_STACKS_PYTHON_FREES_H
#define GPUWHY_STACKS_PYTHON_FREES_H

#include "base.h"

#include <stdatomic.h>

/* In every supported version. */
#define PY_TYPE_DEALLOCATOR 48

/* Stands in front of the code type's deallocator, which Python code cannot see. */
void python_frees_watch(char *code_type);

/* Never 0, unless another tool has since replaced the deallocator, and frees may go unseen. */
uint64_t python_frees_total(void);

/* Changes when the object at this address is freed, and now and then for another's sake. */
uint32_t python_frees_at(const void *code);

#endif
