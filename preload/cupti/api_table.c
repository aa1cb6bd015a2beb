#include "cupti/api_table.h"

#include "cupti/abi.h"
#include "cupti/library.h"

/* The first row whose text occurs in a name decides. */
static const struct {
    const char *text;
    uint8_t kind;
} RULES[] = {
    {"GraphLaunch", CALL_LAUNCH},
    {"BeginCapture", CALL_CAPTURE_BEGIN},
    {"BeginRecapture", CALL_CAPTURE_BEGIN},
    {"EndCapture", CALL_CAPTURE_END},
    {"Get", API_NOISE},
    {"PeekAt", API_NOISE},
    {"Query", API_NOISE},
    {"IsCapturing", API_NOISE},
    {"Current", API_NOISE},
    {"SetDevice", API_NOISE},
    {"SetAttribute", API_NOISE},
    {"Occupancy", API_NOISE},
    {"CallConfiguration", API_NOISE},
    {"CaptureMode", API_NOISE},
    {"Graph", CALL_CUDA_OTHER},
    {"LaunchHostFunc", CALL_CUDA_OTHER},
    {"Launch", CALL_LAUNCH},
    {"Memcpy", CALL_COPY},
    {"Memset", CALL_MEMSET},
    {"Synchronize", CALL_SYNC},
    {"Malloc", CALL_ALLOCATE},
    {"Alloc", CALL_ALLOCATE},
    {"Free", CALL_ALLOCATE},
    {"HostRegister", CALL_ALLOCATE},
    {"HostUnregister", CALL_ALLOCATE},
    {"MemCreate", CALL_ALLOCATE},
    {"MemRelease", CALL_ALLOCATE},
    {"MemMap", CALL_ALLOCATE},
    {"MemUnmap", CALL_ALLOCATE},
    {"ModuleLoad", CALL_LOAD_MODULE},
    {"LibraryLoad", CALL_LOAD_MODULE},
    {"cuLink", CALL_LOAD_MODULE},
};

static struct api_function functions[2][API_ID_LIMIT];

static uint8_t classify(const char *name) {
    for (size_t i = 0; i < COUNT_OF(RULES); i++)
        if (strstr(name, RULES[i].text))
            return RULES[i].kind;
    return CALL_CUDA_OTHER;
}

static uint8_t length_without_version(const char *name) {
    const char *suffix = strrchr(name, '_');
    bool is_version = suffix && suffix[1] == 'v' && strspn(suffix + 2, "0123456789") >= 4;
    return (uint8_t)strnlen(name, is_version ? (size_t)(suffix - name) : UINT8_MAX);
}

void api_table_build(void) {
    for (uint32_t domain = ABI_DOMAIN_DRIVER; domain <= ABI_DOMAIN_RUNTIME; domain++) {
        for (uint32_t id = 1; id < API_ID_LIMIT; id++) {
            const char *name = NULL;
            if (cupti.GetCallbackName(domain, id, &name) == 0 && name && strstr(name, "cu"))
                functions[domain - ABI_DOMAIN_DRIVER][id] =
                    (struct api_function){name, length_without_version(name), classify(name)};
        }
    }
}

const struct api_function *api_table_get(uint32_t domain, uint32_t id) {
    static const struct api_function unknown = {NULL, 0, CALL_CUDA_OTHER};
    uint32_t row = domain - ABI_DOMAIN_DRIVER;
    return row < 2 && id < API_ID_LIMIT && functions[row][id].name ? &functions[row][id] : &unknown;
}
