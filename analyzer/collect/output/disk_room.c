#include "collect/output/disk_room.h"

#include "format.h"
#include "util/free_space.h"
#include "util/memory.h"
#include "util/text.h"
#include "util/time.h"

#include <dirent.h>
#include <sys/stat.h>
#include <unistd.h>

#define SHARE_DIVISOR 20
/* Asking a network filesystem is dear, so it is done only as often as a job that writes a gigabyte
 * a second could take a quarter of what is free. */
#define BYTES_FOR_EACH_NANOSECOND 4
#define POLL_PERIOD_MIN (50 * MILLISECOND)
#define POLL_PERIOD_MAX (10 * SECOND)
#define FIRST_COUNT_INTERVAL SECOND
#define COUNT_INTERVAL_MAX (60 * SECOND)
#define RECENT_SECONDS 60

/* Under srun or mpirun each rank's `gpuwhy run` is a collector, and their sockets' names agree. */
static int64_t count_collectors(const char *session) {
    const char *mark = strchr(session, SESSION_PART_MARK);
    FILE *sockets = mark ? fopen("/proc/net/unix", "re") : NULL;
    if (!sockets)
        return 1;
    AUTO_FREE char *name = format_text(" @%.*s", (int)(mark + 1 - session), session);
    int64_t count = 0;
    for (char line[512]; fgets(line, sizeof line, sockets);)
        count += contains(line, name) && contains(line, " 00010000 "); /* listening */
    fclose(sockets);
    return MAX(count, 1);
}

/* Of those last changed before a time, unless that is 0. */
static int64_t count_folders(const char *path, time_t before) {
    DIR *folder = opendir(path);
    if (!folder)
        return 0;
    int64_t count = 0;
    struct stat status;
    for (const struct dirent *entry; (entry = readdir(folder));)
        count += entry->d_name[0] != '.' && entry->d_type != DT_REG &&
                 (!before || (fstatat(dirfd(folder), entry->d_name, &status, 0) == 0 &&
                              status.st_mtime < before));
    closedir(folder);
    return count;
}

/* Other hosts show only by their folders. The counts never fall, since what was written stays. */
static void count_sharers(struct disk_room *room, const char *folder, const char *session) {
    if (!room->disk_sharers)
        room->older_folders = count_folders(folder, time(NULL) - RECENT_SECONDS);
    int64_t collectors = count_collectors(session);
    int64_t folders = count_folders(folder, 0) - room->older_folders;
    room->host_sharers = MAX(room->host_sharers, collectors);
    room->disk_sharers = MAX(room->disk_sharers, MAX(room->host_sharers, folders));
    room->count_interval =
        MIN(MAX(2 * room->count_interval, FIRST_COUNT_INTERVAL), COUNT_INTERVAL_MAX);
    room->next_count = now_ns() + room->count_interval;
}

void disk_room_poll(struct disk_room *room, int file, const char *folder, const char *session) {
    if (now_ns() >= room->next_count)
        count_sharers(room, folder, session);
    if (now_ns() < room->next_poll)
        return;
    room->free_bytes = free_space(file);
    room->next_poll =
        now_ns() +
        MIN(MAX(room->free_bytes / BYTES_FOR_EACH_NANOSECOND, POLL_PERIOD_MIN), POLL_PERIOD_MAX);
}

int64_t disk_room_share(const struct disk_room *room, int64_t used) {
    return (room->free_bytes / room->disk_sharers + used) / SHARE_DIVISOR;
}
