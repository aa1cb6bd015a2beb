/* How much a recording may take of the disk that it is on. */
#pragma once

#include <stdint.h>

struct disk_room {
    int64_t free_bytes; /* for this user, as last seen */
    int64_t next_poll;
    int64_t host_sharers; /* collectors that share the cap on disk use */
    int64_t disk_sharers; /* and the free space */
    int64_t older_folders;
    int64_t next_count;
    int64_t count_interval;
};

/* Looks again if it is time to. `file` is open on that disk, and `folder` holds all collectors'. */
void disk_room_poll(struct disk_room *room, int file, const char *folder, const char *session);

/* For a collector that has `used` bytes there. */
int64_t disk_room_share(const struct disk_room *room, int64_t used);
