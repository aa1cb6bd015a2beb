/* The buffers that CUPTI fills. Those it still holds say how far its records can be trusted. */
#ifndef GPUWHY_CUPTI_BUFFERS_H
#define GPUWHY_CUPTI_BUFFERS_H

#include "base.h"

/* Sets aside the spare buffer, without which tracing must not start. */
bool buffers_prepare(void);

/* Never gives NULL, which crashes some versions of CUPTI. */
void buffers_request(uint8_t **buffer, size_t *size, size_t *record_limit);

/* Whether several requests were answered with this one, so that its contents are worthless. */
bool buffers_is_spare(const uint8_t *buffer);

/* False if it is not one of ours. */
bool buffers_release(const uint8_t *buffer);

bool buffers_ever_requested(void);

/* The time, no later than `now`, before which CUPTI is holding back no record. */
uint64_t buffers_watermark(uint64_t now);

#endif
