#include "render/units.h"

#include "util/text.h"

#include <signal.h>
#include <stdio.h>

#define LABEL_BYTES_MAX 70

/* About three significant digits. `units` grow by a factor of a thousand, and end with NULL. */
static struct label scaled(double value, const char *const *units) {
    size_t unit = 0;
    for (; value >= 999.5 && units[unit + 1]; unit++)
        value /= 1000;
    struct label label;
    int decimals = unit == 0 || value >= 99.95 ? 0 : 1;
    snprintf(label.text, sizeof label.text, "%.*f %s", decimals, value, units[unit]);
    return label;
}

struct label duration_label(double ns) {
    if (ns >= 999.5 * SECOND) {
        bool in_hours = ns >= 6000.0 * SECOND;
        struct label label;
        snprintf(label.text, sizeof label.text, in_hours ? "%.2f h" : "%.1f min",
                 ns / SECOND / (in_hours ? 3600 : 60));
        return label;
    }
    return scaled(ns, (const char *const[]){"ns", "µs", "ms", "s", NULL});
}

struct label bytes_label(double bytes) {
    return scaled(bytes, (const char *const[]){"B", "kB", "MB", "GB", "TB", NULL});
}

struct label memory_label(double bytes) {
    struct label label;
    snprintf(label.text, sizeof label.text, "%.0f MiB", bytes / 0x1p20);
    return label;
}

struct label percent_label(double part, double whole) {
    double percent = whole > 0 ? 100 * part / whole : 0;
    /* A decimal where whole percents would hide the difference from all or none. */
    bool fine = (percent > 0 && percent < 10) || (percent > 99 && percent < 99.95);
    struct label label;
    snprintf(label.text, sizeof label.text, "%.*f%%", fine, percent);
    return label;
}

struct label count_label(double count, const char *noun) {
    char number[32];
    snprintf(number, sizeof number, count < 9.95 ? "%.2g" : "%.0f", count);
    struct label label;
    snprintf(label.text, sizeof label.text, "%s %s%s", number, noun,
             strcmp(number, "1") == 0 ? "" : "s");
    return label;
}

static struct label name_label(const char *name) {
    static const char ENGINE[] = "autograd::engine::evaluate_function: ";
    name += starts_with(name, ENGINE) ? strlen(ENGINE) : 0;
    struct label label;
    snprintf(label.text, sizeof label.text, "%.*s%s", LABEL_BYTES_MAX, name,
             strlen(name) > LABEL_BYTES_MAX ? "..." : "");
    return label;
}

struct label site_label(struct site site) {
    struct label label = {""};
    if (site.file && site.line)
        snprintf(label.text, sizeof label.text, "%.255s:%u", base_name(site.file), site.line);
    else if (site.file && !site.function[0])
        snprintf(label.text, sizeof label.text, "%.255s", base_name(site.file));
    else if (site.file)
        snprintf(label.text, sizeof label.text, "%.150s in %.150s", site.function,
                 base_name(site.file));
    else if (site.function)
        label = name_label(site.function);
    return label;
}

bool site_has_exact_line(struct site site) {
    return site.file && site.line && site.kind != FRAME_IS_TRACED_FUNCTION;
}

struct label subject_label(struct site site) {
    struct label label = site_label(site);
    if (site.file && site.line && !site_has_exact_line(site))
        snprintf(label.text, sizeof label.text, "%.100s (%.180s:%u)", site.function,
                 base_name(site.file), site.line);
    return label;
}

struct label place_label(struct site site) {
    struct label label;
    snprintf(label.text, sizeof label.text,
             site.file && site.kind != FRAME_IS_TRACED_FUNCTION && (site.line || site.function[0])
                 ? "at %.300s"
             : site.kind == FRAME_IS_RANGE ? "in the range '%.300s'"
                                           : "in %.300s",
             subject_label(site).text);
    return label;
}

struct label gpu_label(const struct gpu *gpu) {
    struct label label;
    if (gpu->is_instance)
        snprintf(label.text, sizeof label.text, "nvidia-smi GPU %u MIG %u", gpu->index,
                 gpu->instance_index);
    else
        snprintf(label.text, sizeof label.text, "nvidia-smi GPU %u", gpu->index);
    return label;
}

struct label device_label(const struct device_report *device) {
    struct label label;
    /* A trace's device numbers need not be CUDA's. */
    const char *kind = device->trace ? "device " : "cuda:";
    if (device->rank >= 0)
        snprintf(label.text, sizeof label.text, "rank %d, %s%u", device->rank, kind, device->index);
    else
        snprintf(label.text, sizeof label.text, "%s%u", kind, device->index);
    size_t length = strlen(label.text);
    if (device->card.gpu)
        snprintf(label.text + length, sizeof label.text - length, " = %.60s",
                 gpu_label(device->card.gpu).text);
    return label;
}

struct label factor_label(double factor) {
    struct label label;
    snprintf(label.text, sizeof label.text, "%.*fx",
             factor < 1.995  ? 2
             : factor < 9.95 ? 1
                             : 0,
             factor);
    return label;
}

struct label file_label(const char *path, const char *filesystem) {
    struct label label;
    if (path[0] != '/')
        snprintf(label.text, sizeof label.text, "a %s",
                 !strcmp(path, "pipe") || !strcmp(path, "socket") ? path : "pipe or socket");
    else if (starts_with(path, "/dev/pts/") || starts_with(path, "/dev/tty"))
        snprintf(label.text, sizeof label.text, "the terminal");
    else if (filesystem)
        snprintf(label.text, sizeof label.text, "%.280s (%.30s)", path, filesystem);
    else
        snprintf(label.text, sizeof label.text, "%.300s", path);
    return label;
}

struct label signal_label(int signal) {
    static const char *const NAMES[] = {
#define NAME(signal) [signal] = #signal
        NAME(SIGHUP),  NAME(SIGINT),  NAME(SIGQUIT), NAME(SIGILL),  NAME(SIGTRAP), NAME(SIGABRT),
        NAME(SIGBUS),  NAME(SIGFPE),  NAME(SIGKILL), NAME(SIGUSR1), NAME(SIGSEGV), NAME(SIGUSR2),
        NAME(SIGPIPE), NAME(SIGALRM), NAME(SIGTERM), NAME(SIGXCPU), NAME(SIGXFSZ), NAME(SIGSYS)};
    struct label label;
    if ((size_t)signal < COUNT_OF(NAMES) && NAMES[signal])
        snprintf(label.text, sizeof label.text, "%s", NAMES[signal]);
    else
        snprintf(label.text, sizeof label.text, "signal %d", signal);
    return label;
}
