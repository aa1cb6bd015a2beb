#include "cupti/native_sites.h"

#include "call.h"
#include "cupti/api_table.h"
#include "cupti/library.h"
#include "cupti_abi.h"

static const struct hook UNNAMED = {.name = ""};

static THREAD_LOCAL struct call outermost;
static THREAD_LOCAL unsigned depth;

void native_sites_enable(void *subscriber) {
    for (uint32_t domain = ABI_DOMAIN_DRIVER; domain <= ABI_DOMAIN_RUNTIME; domain++) {
        for (uint32_t id = 1; id < API_ID_LIMIT; id++) {
            uint8_t kind = api_table_get(domain, id)->kind;
            if (kind >= CALL_LAUNCH && kind <= CALL_LOAD_MODULE)
                cupti.EnableCallback(1, subscriber, domain, id);
        }
    }
}

void native_sites_callback(void *data, uint32_t domain, uint32_t id, const void *details) {
    (void)data;
    if (domain != ABI_DOMAIN_DRIVER && domain != ABI_DOMAIN_RUNTIME)
        return;
    if (load_u32(details, ABI_CALLBACK_SITE) == ABI_CALLBACK_ENTER) {
        if (depth++ == 0)
            call_begin(&outermost, &UNNAMED, api_table_get(domain, id)->kind, 0, NULL);
    } else if (depth > 0 && --depth == 0) {
        call_end(&outermost, false, 0);
    }
}
