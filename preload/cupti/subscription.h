/* gpuwhy's place as a client of CUPTI: the only one, or where CUPTI allows it, one of several. */
#ifndef GPUWHY_CUPTI_SUBSCRIPTION_H
#define GPUWHY_CUPTI_SUBSCRIPTION_H

#include "cupti/library.h"

/* Afterwards the plain functions in `cupti` act on this subscription. Returns CUPTI's status. */
int subscription_open(api_callback callback, buffer_request request, buffer_completion completion);
void *subscription_handle(void);

/* CUPTI's times less CLOCK_MONOTONIC. */
uint64_t subscription_clock_offset(void);

/* Leaves CUPTI as another profiler expects to find it. All kinds must be off, and flushed. */
void subscription_give_up(void);
bool subscription_was_given_up(void);

/* Whether, after that, CUPTI still refuses its older interface. */
bool subscription_bars_old_clients(void);

/* The job's profiler is about to subscribe as one of several. False if gpuwhy is in its way. */
bool subscription_expect_company(void);

/* Subscribes as one of several. */
int subscription_join(void **subscriber, api_callback callback, const char *name);

#endif
