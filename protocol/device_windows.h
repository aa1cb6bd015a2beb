/* The setting that has the device traced for only `length` of each `period`. The library obeys it,
 * and the gpuwhy command checks it. */
#ifndef GPUWHY_DEVICE_WINDOWS_H
#define GPUWHY_DEVICE_WINDOWS_H

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define ENV_DEVICE_WINDOWS "GPUWHY_DEVICE_WINDOWS"

/* In nanoseconds. A period of 0 means all the time. */
struct device_windows {
    uint64_t length;
    uint64_t period;
};

/* Milliseconds, from "90", "500ms", "10s", "5m" or "1h"; 0 for anything else. Not strtod, which
 * follows the job's locale. */
static inline uint64_t device_windows_time(const char *text, size_t length) {
    static const struct {
        const char *name;
        uint64_t ms;
    } UNITS[] = {{"", 1000}, {"ms", 1}, {"s", 1000}, {"m", 60000}, {"min", 60000}, {"h", 3600000}};
    size_t digits = strspn(text, "0123456789");
    for (size_t i = 0; digits && digits <= 6 && i < sizeof UNITS / sizeof UNITS[0]; i++)
        if (digits + strlen(UNITS[i].name) == length &&
            strncmp(text + digits, UNITS[i].name, length - digits) == 0)
            return strtoull(text, NULL, 10) * UNITS[i].ms;
    return 0;
}

/* From "LENGTH/PERIOD". All zeroes for NULL, or for a text that is not valid. */
static inline struct device_windows device_windows_parse(const char *text) {
    const char *slash = text ? strchr(text, '/') : NULL;
    uint64_t length = slash ? device_windows_time(text, (size_t)(slash - text)) : 0;
    uint64_t period = slash ? device_windows_time(slash + 1, strlen(slash + 1)) : 0;
    return length >= 100 && period > length
               ? (struct device_windows){length * 1000000, period * 1000000}
               : (struct device_windows){0, 0};
}

#endif
