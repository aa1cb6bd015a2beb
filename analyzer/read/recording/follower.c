#include "read/recording/follower.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* As stored: a million events or more, and so seconds of the densest job. */
#define RECENT_BYTES (8 << 20)
#define BACKLOG_BYTES_MAX (64 << 20)

static void enter(struct follower *follower, uint32_t number, int fd) {
    if (follower->part.fd >= 0)
        close(follower->part.fd);
    follower->part = (struct part){number, fd, 0};
    follower->reader.part = &follower->part;
    follower->reader.offset = sizeof(struct file_header);
    follower->next_part = 0;
}

/* Returns whether it has passed on a block that others may follow; if not, `state` says why. */
static bool read_block(struct follower *follower, struct catalog *catalog, event_sink sink,
                       void *context, enum following *state) {
    struct block_reader *reader = &follower->reader;
    int64_t offset = reader->offset;
    enum ending_kind kind = blocks_load(reader);
    if (kind != ENDING_WHOLE) {
        reader->offset = offset;
        *state = kind == ENDING_CUT ? FOLLOWING_WAITS : FOLLOWING_DOUBTS;
        return false;
    }
    enum block_outcome outcome = entries_read(catalog, reader->raw.items, reader->raw.count, sink,
                                              context, &follower->next_part);
    bool leads_back = outcome == BLOCK_CONTINUED && follower->next_part <= follower->part.number;
    *state = outcome == BLOCK_WAS_LAST                  ? FOLLOWING_ENDED
             : outcome == BLOCK_MALFORMED || leads_back ? FOLLOWING_DAMAGED
                                                        : FOLLOWING_WAITS;
    return *state == FOLLOWING_WAITS;
}

static void pass_old_events(struct follower *follower, const part_list *parts,
                            struct catalog *catalog) {
    struct block_reader *reader = &follower->reader;
    for (size_t index = 0; index < parts->count; index++) {
        const struct part *part = &parts->items[index];
        if (index && part->number != follower->next_part)
            continue;
        enter(follower, part->number, fcntl(part->fd, F_DUPFD_CLOEXEC, 0));
        follower->part.length = part->length;
        int64_t recent_from = -RECENT_BYTES;
        for (size_t later = index; later < parts->count; later++)
            recent_from += parts->items[later].length;
        while (!follower->next_part) {
            if (reader->offset >= recent_from)
                return;
            follower->has_skipped = true;
            int64_t offset = reader->offset;
            enum following state;
            if (!blocks_skip_events(reader) &&
                !read_block(follower, catalog, ignore_event, NULL, &state)) {
                reader->offset = offset;
                follower->next_part = 0;
                return;
            }
        }
    }
}

bool follower_start(struct follower *follower, const struct source *source,
                    struct catalog *catalog) {
    *follower = (struct follower){.source = source, .part.fd = -1};
    part_list parts = parts_open(source->path);
    struct stat status;
    if (!parts.count || fstat(VEC_LAST(&parts)->fd, &status) != 0) {
        parts_close(&parts);
        return false;
    }
    int64_t modified = status.st_mtim.tv_sec * SECOND + status.st_mtim.tv_nsec;
    follower->grew_at = now_ns() - MAX(clock_ns(CLOCK_REALTIME) - modified, 0);
    pass_old_events(follower, &parts, catalog);
    parts_close(&parts);
    return true;
}

static int open_next_part(const struct follower *follower) {
    AUTO_FREE char *path = parts_path(follower->source->path, follower->next_part);
    return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

enum following follower_read(struct follower *follower, struct catalog *catalog, event_sink sink,
                             void *context) {
    for (int64_t backlog = 0;;) {
        if (follower->next_part) {
            int fd = open_next_part(follower);
            if (fd < 0)
                return FOLLOWING_LOST;
            enter(follower, follower->next_part, fd);
        }
        struct stat status;
        if (fstat(follower->part.fd, &status) != 0)
            return FOLLOWING_DAMAGED;
        follower->part.length = status.st_size;
        backlog += status.st_size - follower->reader.offset;
        if (backlog > BACKLOG_BYTES_MAX)
            return FOLLOWING_LOST;
        enum following state = FOLLOWING_WAITS;
        while (!follower->next_part && read_block(follower, catalog, sink, context, &state))
            follower->grew_at = follower->has_caught_up ? now_ns() : follower->grew_at;
        if (state != FOLLOWING_WAITS || !follower->next_part) {
            follower->has_caught_up = true;
            return state;
        }
    }
}

void follower_free(struct follower *follower) {
    if (follower->part.fd >= 0)
        close(follower->part.fd);
    blocks_free(&follower->reader);
}
