/* Turns CUPTI's activity records into records in the device ring. */
#ifndef GPUWHY_CUPTI_DECODE_H
#define GPUWHY_CUPTI_DECODE_H

#include "ring.h"

/* Records with times before `earliest` are refused. */
void decode_start(struct ring_writer ring, uint64_t earliest);

struct decode_losses {
    uint64_t dropped;  /* the ring was full */
    uint64_t rejected; /* the times were impossible */
};

/* With `forced`, work that had not finished is left out without counting as lost. */
struct decode_losses decode_buffer(uint8_t *buffer, size_t filled, uint64_t clock_offset,
                                   bool forced);

/* Adds a record of the library's own to the ring. */
void decode_write(enum record_type type, const void *record, size_t bytes);

#endif
