/* What each CUDA function does, by CUPTI's id for it. Built from the names that CUPTI itself gives,
 * so that it covers functions newer than this library. */
#ifndef GPUWHY_CUPTI_API_TABLE_H
#define GPUWHY_CUPTI_API_TABLE_H

#include "base.h"
#include "format.h"

#define API_ID_LIMIT 1280U

struct api_function {
    const char *name; /* NULL where CUPTI knows no such id */
    uint8_t length;   /* without the version suffix */
    uint8_t kind;     /* a call_kind, or API_NOISE */
};

void api_table_build(void);
const struct api_function *api_table_get(uint32_t domain, uint32_t id);

#endif
