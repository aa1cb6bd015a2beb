#include "cupti/native_sites.h"

#include "burst.h"
#include "cupti/api_table.h"
#include "cupti/library.h"
#include "cupti_abi.h"

static const struct hook UNNAMED = {.name = ""};

static THREAD_LOCAL struct call outermost;
static THREAD_LOCAL struct thread_burst *burst; /* that has taken it in instead */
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
    enum call_kind kind = api_table_get(domain, id)->kind;
    bool enters = load_u32(details, ABI_CALLBACK_SITE) == ABI_CALLBACK_ENTER;
    if (enters && depth++ == 0) {
        burst = process_is_recording() ? burst_enter(&UNNAMED, kind) : NULL;
        if (!burst)
            call_begin(&outermost, &UNNAMED, kind, 0, NULL);
    } else if (!enters && depth > 0 && --depth == 0) {
        uint64_t blocked_from = burst ? burst_leave(burst, kind) : 0;
        if (!burst)
            call_end(&outermost, false, 0);
        else if (blocked_from)
            call_record_since(blocked_from, &UNNAMED, kind, 0, NULL, false, 0);
    }
}
