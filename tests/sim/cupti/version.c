#include "core/settings.h"
#include "cupti/internal.h"

#include <cupti_version.h>

/* The release whose record sizes the stand-in uses, whichever headers built it. */
enum { CUPTI_13_2 = 130200 };

uint32_t tracer_version(void) {
    return sim_number("GPUSIM_CUPTI_VERSION", CUPTI_13_2, 1, 999999);
}

CUptiResult cuptiGetVersion(uint32_t *version) {
    TRACER_ENTER();
    if (!version)
        return CUPTI_ERROR_INVALID_PARAMETER;
    *version = tracer_version();
    return CUPTI_SUCCESS;
}

/* Allowed to anyone at any time: it is how a caller explains that it was turned away. */
CUptiResult cuptiGetResultString(CUptiResult result, const char **text) {
#define NAME(code)                                                                                 \
    case code:                                                                                     \
        *text = #code;                                                                             \
        return CUPTI_SUCCESS
    if (!text)
        return CUPTI_ERROR_INVALID_PARAMETER;
    switch (result) {
        NAME(CUPTI_SUCCESS);
        NAME(CUPTI_ERROR_INVALID_PARAMETER);
        NAME(CUPTI_ERROR_INVALID_OPERATION);
        NAME(CUPTI_ERROR_INVALID_KIND);
        NAME(CUPTI_ERROR_MAX_LIMIT_REACHED);
        NAME(CUPTI_ERROR_NOT_COMPATIBLE);
        NAME(CUPTI_ERROR_NOT_INITIALIZED);
        NAME(CUPTI_ERROR_NOT_SUPPORTED);
        NAME(CUPTI_ERROR_QUEUE_EMPTY);
        NAME(CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED);
        NAME(CUPTI_ERROR_UNKNOWN);
    default:
        *text = NULL;
        return CUPTI_ERROR_INVALID_PARAMETER;
    }
}
