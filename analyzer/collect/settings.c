#include "collect/settings.h"

#include "util/memory.h"
#include "util/text.h"
#include "util/time.h"

#include <strings.h>

#define DISK_CAP_DEFAULT 1000000000LL
/* Below this, the names in a PyTorch job's recording would leave no room for its events. */
#define DISK_CAP_MIN 4000000LL
#define DISK_CAP_MAX 1e18
#define BUDGET_DEFAULT 0.01
#define WINDOW_LENGTH_MIN (100 * MILLISECOND)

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

/* From "90", "500ms", "10s", "5m" or "1h"; 0 for anything else. */
static int64_t parse_time(const char *text, size_t length) {
    static const struct {
        const char *name;
        int64_t ms;
    } UNITS[] = {{"", 1000}, {"ms", 1}, {"s", 1000}, {"m", 60000}, {"min", 60000}, {"h", 3600000}};
    size_t digits = strspn(text, "0123456789");
    for (size_t i = 0; digits && digits <= 6 && i < COUNT_OF(UNITS); i++)
        if (digits + strlen(UNITS[i].name) == length &&
            strncmp(text + digits, UNITS[i].name, length - digits) == 0)
            return strtoll(text, NULL, 10) * UNITS[i].ms * MILLISECOND;
    return 0;
}

/* From "LENGTH/PERIOD"; all zeroes if it is not valid. */
static struct tracing_limit parse_windows(const char *text) {
    const char *slash = strchr(text, '/');
    int64_t length = slash ? parse_time(text, (size_t)(slash - text)) : 0;
    int64_t period = slash ? parse_time(slash + 1, strlen(slash + 1)) : 0;
    return length >= WINDOW_LENGTH_MIN && period > length
               ? (struct tracing_limit){.length = length, .period = period}
               : (struct tracing_limit){0};
}

/* From "2" or "0.5%"; 0 if it is not valid. */
static double parse_budget(const char *text) {
    char *end = NULL;
    double percent = strtod(text, &end);
    return !text[0]                                             ? BUDGET_DEFAULT
           : !end[*end == '%'] && percent > 0 && percent <= 100 ? percent / 100
                                                                : 0;
}

/* 1 for yes, 0 for no, or -1. */
static int parse_switch(const char *text) {
    static const char *const WORDS[] = {"0", "1", "no", "yes", "false", "true", "off", "on", ""};
    for (size_t i = 0; i < COUNT_OF(WORDS); i++)
        if (strcasecmp(text, WORDS[i]) == 0)
            return (int)(i % 2);
    return -1;
}

static const char *value_of(const char *variable) {
    const char *value = getenv(variable);
    return value ? value : "";
}

struct tracing_limit settings_tracing_limit(void) {
    if (parse_switch(value_of(ENV_TRACE_ALL)) == 1)
        return (struct tracing_limit){0};
    struct tracing_limit windows = parse_windows(value_of(ENV_DEVICE_WINDOWS));
    double budget = parse_budget(value_of(ENV_MAX_OVERHEAD));
    return windows.period ? windows
                          : (struct tracing_limit){.budget = budget ? budget : BUDGET_DEFAULT};
}

static char *complain(const char *variable, const char *expected) {
    AUTO_FREE char *value = printable(value_of(variable));
    return format_text("%s: '%s' is not %s", variable, value, expected);
}

char *settings_problem(void) {
    const char *windows = value_of(ENV_DEVICE_WINDOWS);
    if (!parse_disk_cap(getenv(ENV_MAX_DISK)))
        return complain(ENV_MAX_DISK, "a size of 4 MB or more, such as 500M or 2G");
    if (windows[0] && !parse_windows(windows).period)
        return complain(ENV_DEVICE_WINDOWS,
                        "a length of 100ms or more and a longer period, such as 10s/5m");
    if (!parse_budget(value_of(ENV_MAX_OVERHEAD)))
        return complain(ENV_MAX_OVERHEAD, "a percentage above 0 and up to 100, such as 2 or 0.5");
    if (parse_switch(value_of(ENV_TRACE_ALL)) < 0)
        return complain(ENV_TRACE_ALL, "1 or 0");
    return NULL;
}
