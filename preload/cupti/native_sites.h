/* A program without Python has no samples, so a CUDA call that bypasses the hooks would have no
 * line. There, and only there, CUPTI's callbacks stand in for the hooks. */
#ifndef GPUWHY_CUPTI_NATIVE_SITES_H
#define GPUWHY_CUPTI_NATIVE_SITES_H

#include <stdint.h>

void native_sites_enable(void *subscriber);
void native_sites_callback(void *data, uint32_t domain, uint32_t id, const void *details);

#endif
