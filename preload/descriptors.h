/* Tells the collector what a descriptor refers to, once per thread and per use of its number. */
#ifndef GPUWHY_DESCRIPTORS_H
#define GPUWHY_DESCRIPTORS_H

#include "thread.h"

/* Returns the value for record_call.object. */
uint64_t descriptor_describe(struct recorder *recorder, int fd);

/* Whether the calling thread has described the descriptor as it is now. */
bool descriptor_was_used(int fd);

/* The number was closed or reassigned. Harmless in a vfork child. */
void descriptor_forget(int fd);
void descriptor_forget_all(void);

/* The two ends of a socket pair have different inodes, but one wakes the other. */
void descriptor_record_pair(struct recorder *recorder, const int pair[2]);

#endif
