/* Finding libcupti at run time. */
#ifndef GPUWHY_CUPTI_LIBRARY_H
#define GPUWHY_CUPTI_LIBRARY_H

#include "base.h"

typedef void (*api_callback)(void *data, uint32_t domain, uint32_t id, const void *call);
typedef void (*buffer_request)(uint8_t **buffer, size_t *size, size_t *record_limit);
typedef void (*buffer_completion)(void *context, uint32_t stream, uint8_t *buffer, size_t size,
                                  size_t filled);

typedef void (*shared_buffer_completion)(uint8_t *buffer, size_t size, size_t filled,
                                         void *details);

#define CUPTI_REQUIRED_FUNCTIONS(X)                                                                \
    X(GetVersion, (uint32_t * version))                                                            \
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
    X(ActivityEnableDriverApi, (uint32_t id, uint8_t enable))                                      \
    CUPTI_SHARING_FUNCTIONS(X)

/* A request for a buffer has a fourth argument here, which the callback may ignore. */
#define CUPTI_SHARING_FUNCTIONS(X)                                                                 \
    X(Subscribe_v2, (void **subscriber, api_callback callback, void *data, void *options))         \
    X(ActivityRegisterCallbacks_v2,                                                                \
      (void *subscriber, buffer_request request, shared_buffer_completion completion))             \
    X(ActivitySetAttribute_v2, (void *subscriber, int attribute, size_t *size, void *value))       \
    X(ActivityEnable_v2, (void *subscriber, int kind, void *options))                              \
    X(ActivityEnableAndDump_v2, (void *subscriber, int kind, void *options))                       \
    X(ActivityDisable_v2, (void *subscriber, int kind, void *options))                             \
    X(ActivityEnableRuntimeApi_v2, (void *subscriber, uint32_t id, uint8_t enable))                \
    X(ActivityEnableDriverApi_v2, (void *subscriber, uint32_t id, uint8_t enable))                 \
    X(ActivityGetNextRecord_v2,                                                                    \
      (void *subscriber, uint8_t *buffer, size_t filled, const void **record))                     \
    X(ActivityGetNumDroppedRecords_v2,                                                             \
      (void *subscriber, void *context, uint32_t stream, size_t *dropped))

#define CUPTI_FIELD(name, parameters) int(*name) parameters;
struct cupti_functions {
    CUPTI_REQUIRED_FUNCTIONS(CUPTI_FIELD)
    CUPTI_OPTIONAL_FUNCTIONS(CUPTI_FIELD)
};

extern struct cupti_functions cupti;

/* Fills in `cupti` from the best copy to be found. */
bool cupti_load(void);

/* Another function of that copy, or NULL. */
void *cupti_function(const char *name);

bool cupti_contains(const void *address);

/* Whether records of this version have the layouts in abi.h. */
static inline bool cupti_version_is_known(uint32_t version) {
    /* Versions were counted one by one, from 13 for CUDA 11.0, until CUDA 13.0 became 130000. */
    return (version >= 13 && version < 100) || version / 10000 == 13;
}

/* Whether a driver is loaded that is not of an older major version than `cupti`. Without one, some
 * versions of CUPTI crash at the first call. */
bool cupti_has_driver(void);

#endif
