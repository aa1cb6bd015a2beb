/* Finding libcupti at run time. */
#ifndef GPUWHY_CUPTI_LIBRARY_H
#define GPUWHY_CUPTI_LIBRARY_H

#include "base.h"

typedef void (*api_callback)(void *data, uint32_t domain, uint32_t id, const void *call);
typedef void (*buffer_request)(uint8_t **buffer, size_t *size, size_t *record_limit);
typedef void (*buffer_completion)(void *context, uint32_t stream, uint8_t *buffer, size_t size,
                                  size_t filled);

#define CUPTI_REQUIRED_FUNCTIONS(X)                                                                \
    X(Subscribe, (void **subscriber, api_callback callback, void *data))                           \
    X(Unsubscribe, (void *subscriber))                                                             \
    X(EnableCallback, (uint32_t enable, void *subscriber, uint32_t domain, uint32_t id))           \
    X(GetCallbackName, (uint32_t domain, uint32_t id, const char **name))                          \
    X(SetThreadIdType, (int type))                                                                 \
    X(ActivityRegisterCallbacks, (buffer_request request, buffer_completion completion))           \
    X(ActivityEnable, (int kind))                                                                  \
    X(ActivityDisable, (int kind))                                                                 \
    X(ActivityFlushAll, (uint32_t flags))                                                          \
    X(ActivityGetNextRecord, (uint8_t * buffer, size_t filled, const void **record))               \
    X(ActivityGetNumDroppedRecords, (void *context, uint32_t stream, size_t *dropped))

#define CUPTI_OPTIONAL_FUNCTIONS(X)                                                                \
    X(ActivityRegisterTimestampCallback, (uint64_t(*clock)(void)))                                 \
    X(ActivityEnableAndDump, (int kind))                                                           \
    X(ActivityEnableRuntimeApi, (uint32_t id, uint8_t enable))                                     \
    X(ActivityEnableDriverApi, (uint32_t id, uint8_t enable))

#define CUPTI_FIELD(name, parameters) int(*name) parameters;
struct cupti_functions {
    CUPTI_REQUIRED_FUNCTIONS(CUPTI_FIELD)
    CUPTI_OPTIONAL_FUNCTIONS(CUPTI_FIELD)
};

extern struct cupti_functions cupti;

/* Fills in `cupti` from the best copy to be found. */
bool cupti_load(void);

/* Whether a driver is loaded that is not of an older major version than `cupti`. Without one, some
 * versions of CUPTI crash at the first call. */
bool cupti_has_driver(void);

#endif
