#include "probe/cpu_quota.h"

#include "util/small_file.h"
#include "util/text.h"
#include "util/time.h"

#include <stdio.h>

#define PERIOD_MICROSECONDS_MAX 1000000

static bool lists_cpu(const char *names) {
    AUTO_FREE char *padded = format_text(",%s,", names);
    return contains(padded, ",cpu,");
}

static void tighten_by_folder(struct quota *quota, const char *folder) {
    char text[64];
    char *rest = text;
    /* No limit is "max" in v2 and -1 in v1. */
    double allowed = 0;
    if (read_small_file(text, sizeof text, "%s/cpu.max", folder)) {
        allowed = (double)strtoll(text, &rest, 10);
    } else if (read_small_file(text, sizeof text, "%s/cpu.cfs_quota_us", folder)) {
        allowed = (double)strtoll(text, NULL, 10);
        read_small_file(text, sizeof text, "%s/cpu.cfs_period_us", folder);
    }
    int64_t period = strtoll(rest, NULL, 10);
    if (allowed <= 0 || period <= 0 || period > PERIOD_MICROSECONDS_MAX)
        return;
    uint32_t millicores = (uint32_t)MIN(MAX(1000 * allowed / (double)period, 1), UINT32_MAX);
    if (quota->millicores && quota->millicores <= millicores)
        return;
    quota->millicores = millicores;
    quota->period = period * MICROSECOND;
    snprintf(quota->folder, sizeof quota->folder, "%s", folder);
}

/* A container's mount often begins at its own group, rather than at the root. */
static void tighten_by_group(struct quota *quota, const struct mount_point *mount,
                             const char *group) {
    if (!is_within(group, mount->root))
        return;
    const char *below = group + (strcmp(mount->root, "/") ? strlen(mount->root) : 0);
    AUTO_FREE char *folder = format_text("%s%s", mount->path, strcmp(below, "/") ? below : "");
    for (char *cut = folder + strlen(folder); cut && cut >= folder + strlen(mount->path);
         cut = strrchr(folder, '/')) {
        *cut = '\0';
        tighten_by_folder(quota, folder);
    }
}

void quota_tighten(struct quota *quota, const mount_table *mounts, const char *groups) {
    AUTO_FREE char *copy = copy_bytes(groups, strlen(groups));
    for (char *rest = copy, *line; (line = strsep(&rest, "\n"));) {
        strsep(&line, ":");
        const char *controllers = strsep(&line, ":");
        if (!line || (controllers[0] && !lists_cpu(controllers)))
            continue;
        VEC_EACH (mount, mounts)
            if (controllers[0] ? !strcmp(mount->type, "cgroup") && lists_cpu(mount->options)
                               : !strcmp(mount->type, "cgroup2"))
                tighten_by_group(quota, mount, line);
    }
}

int64_t quota_throttled(const struct quota *quota) {
    static const char KEY[] = "nr_throttled ";
    char text[1024];
    if (!quota->millicores || !read_small_file(text, sizeof text, "%s/cpu.stat", quota->folder))
        return 0;
    const char *line = strstr(text, KEY);
    return line ? (int64_t)(uint32_t)strtoull(line + strlen(KEY), NULL, 10) * quota->period : 0;
}
