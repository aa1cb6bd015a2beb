/* From a descriptor's link in /proc to what it refers to. */
#pragma once

#include "probe/mounts.h"
#include "store/writer.h"

struct descriptor {
    uint32_t target;
    uint64_t channel; /* the same for both ends of a pipe or socket pair, else 0 */
};

#define SOCKET_PAIRS_KEPT 4096U

struct targets {
    struct map by_path;
    mount_table mounts;
    int64_t mounts_expiry;
    /* Sockets come and go without limit, so a newer pair may take an older one's place. */
    struct {
        uint64_t second;
        uint64_t first;
    } pairs[SOCKET_PAIRS_KEPT];
};

struct descriptor targets_describe(struct targets *targets, struct writer *writer,
                                   const char *link);
void targets_add_socket_pair(struct targets *targets, uint64_t first, uint64_t second);

void targets_free(struct targets *targets);
