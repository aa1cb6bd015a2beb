/* This process's rings. The memory stays at one address for good, even across fork, so that a
 * hook interrupted by a fork never holds a dangling pointer. */
#ifndef GPUWHY_SHARED_MEMORY_H
#define GPUWHY_SHARED_MEMORY_H

#include "ring.h"

/* NULL until the first shared_memory_create. */
extern struct shared_header *shared;

/* Whether the job's limits leave room for rings, if only a few. */
bool shared_memory_is_allowed(void);

/* Maps fresh, empty rings and returns their sealed memfd, or -1. */
int shared_memory_create(void);

/* Unmaps the rings that no thread has used, if the address space has become tight. */
void shared_memory_shrink_to_limit(void);

/* In a forked child: puts memory of its own in place of the parent's rings. */
void shared_memory_abandon(void);

/* Of those whose rings are mapped. */
uint32_t shared_memory_slot_count(void);

struct ring_writer shared_memory_thread_ring(uint32_t slot);
struct ring_writer shared_memory_device_ring(void);

#endif
