#include "collect/settings.h"

#include "device_windows.h"
#include "util/memory.h"
#include "util/text.h"

#include <strings.h>

#define DISK_CAP_DEFAULT 1000000000LL
/* Below this, the names in a PyTorch job's recording would leave no room for its events. */
#define DISK_CAP_MIN 4000000LL
#define DISK_CAP_MAX 1e18

/* 0 if it is not a size that will do. */
static int64_t parse_disk_cap(const char *text) {
    static const char PREFIXES[] = "KMGT";
    if (!text || !text[0])
        return DISK_CAP_DEFAULT;
    char *unit = NULL;
    double bytes = strtod(text, &unit);
    unit += *unit == ' ';
    const char *prefix = *unit ? strchr(PREFIXES, *unit & ~0x20) : NULL;
    unit += prefix != NULL;
    bool is_binary = prefix && strcasecmp(unit, "iB") == 0;
    for (; prefix && prefix >= PREFIXES; prefix = prefix > PREFIXES ? prefix - 1 : NULL)
        bytes *= is_binary ? 1024 : 1000;
    bool has_unit = is_binary || !*unit || strcasecmp(unit, "B") == 0;
    return has_unit && bytes >= (double)DISK_CAP_MIN && bytes <= DISK_CAP_MAX ? (int64_t)bytes : 0;
}

int64_t settings_disk_cap(void) {
    int64_t bytes = parse_disk_cap(getenv(ENV_MAX_DISK));
    return bytes ? bytes : DISK_CAP_DEFAULT;
}

static char *complain(const char *variable, const char *expected) {
    AUTO_FREE char *value = printable(getenv(variable));
    return format_text("%s: '%s' is not %s", variable, value, expected);
}

char *settings_problem(void) {
    const char *windows = getenv(ENV_DEVICE_WINDOWS);
    if (!parse_disk_cap(getenv(ENV_MAX_DISK)))
        return complain(ENV_MAX_DISK, "a size of 4 MB or more, such as 500M or 2G");
    if (windows && windows[0] && !device_windows_parse(windows).period)
        return complain(ENV_DEVICE_WINDOWS,
                        "a length of 100ms or more and a longer period, such as 10s/5m");
    return NULL;
}
