#include "cupti/api_table.h"

#include "cupti/library.h"
#include "cupti_abi.h"

static struct api_function functions[2][API_ID_LIMIT];

void api_table_build(void) {
    for (uint32_t domain = ABI_DOMAIN_DRIVER; domain <= ABI_DOMAIN_RUNTIME; domain++) {
        for (uint32_t id = 1; id < API_ID_LIMIT; id++) {
            const char *name = NULL;
            if (cupti.GetCallbackName(domain, id, &name) == 0 && name && strstr(name, "cu"))
                functions[domain - ABI_DOMAIN_DRIVER][id] =
                    (struct api_function){name, cuda_name_length(name), cuda_call_kind(name)};
        }
    }
}

const struct api_function *api_table_get(uint32_t domain, uint32_t id) {
    static const struct api_function unknown = {NULL, 0, CALL_CUDA_OTHER};
    uint32_t row = domain - ABI_DOMAIN_DRIVER;
    return row < 2 && id < API_ID_LIMIT && functions[row][id].name ? &functions[row][id] : &unknown;
}
