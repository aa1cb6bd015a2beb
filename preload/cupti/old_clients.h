/* Once gpuwhy has asked CUPTI to serve several subscribers, CUPTI may refuse the older interface
 * for good. A profiler that knows no other then gets a subscription of its own through the newer.
 */
#ifndef GPUWHY_CUPTI_OLD_CLIENTS_H
#define GPUWHY_CUPTI_OLD_CLIENTS_H

#include "base.h"

typedef uintptr_t word;
typedef int (*cupti_call)(word, word, word, word);

struct arguments {
    word at[4];
};

/* Makes a call of the older interface, given by its name, function and arguments. */
int old_clients_call(const char *name, cupti_call real, struct arguments arguments);

#endif
