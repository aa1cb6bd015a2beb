#include "collect/output/disk_cap.h"

#include "collect/output/drop_old_events.h"
#include "util/text.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* In parts: the limit, where compacting starts, and what it leaves. */
#define PARTS 16
#define COMPACT_AT 12
#define COMPACT_TO 9
#define COMPACT_PARTS_MAX 4U
#define PART_BYTES_MIN 4096
#define RETRY_AFTER (10 * SECOND)
#define COMPACTOR_NICENESS 10
#define QUOTA_GUESS_MIN (1 << 20)

static char *part_path(const char *folder, uint32_t number) {
    return format_text("%s/" PART_FILE, folder, number);
}

/* A part that is too full to name the next simply goes on. */
static void start_part(struct disk_cap *cap, struct writer *writer, const char *folder) {
    uint32_t number = cap->first_part + (uint32_t)cap->closed.count + 1;
    AUTO_FREE char *path = part_path(folder, number);
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd >= 0 && writer_hand_over(writer, number)) {
        VEC_PUSH(&cap->closed, writer->file_bytes);
        writer_set_file(writer, fd);
    } else if (fd >= 0) {
        close(fd);
        unlink(path);
    }
}

static int64_t used_bytes(const struct disk_cap *cap, const struct writer *writer) {
    int64_t bytes = cap->history_bytes + writer->file_bytes;
    VEC_EACH (part, &cap->closed)
        bytes += *part;
    return bytes;
}

/* It must not keep the job's connections, or the pipes that `gpuwhy run` shares with it, open. */
static void become_compactor(const struct disk_cap *cap, const char *folder, int verdict) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_NAME, "gpuwhy-fold");
    (void)!nice(cap->is_low ? 0 : COMPACTOR_NICENESS);
    dup2(verdict, STDOUT_FILENO);
    closefrom(STDERR_FILENO);
    _exit(!drop_old_events(folder, cap->first_part, cap->first_kept) ||
          write(STDOUT_FILENO, "", 1) != 1);
}

/* A few parts at a time, so that a disk which runs low soon gets some back. */
static void start_compaction(struct disk_cap *cap, const char *folder, int64_t excess) {
    size_t count = 0;
    while (count < MIN(cap->closed.count, COMPACT_PARTS_MAX) && excess > 0)
        excess -= cap->closed.items[count++];
    int ends[2];
    cap->retry_at = now_ns() + RETRY_AFTER;
    if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) != 0)
        return;
    cap->first_kept = cap->first_part + (uint32_t)count;
    pid_t child = fork();
    if (child == 0)
        become_compactor(cap, folder, ends[1]);
    close(ends[1]);
    if (child < 0)
        close(ends[0]);
    cap->compactor = MAX(child, 0);
    cap->verdict = ends[0];
}

static void adopt_compaction(struct disk_cap *cap, const char *folder) {
    AUTO_FREE char *events = join_path(folder, EVENTS_FILE);
    struct stat status;
    cap->history_bytes = stat(events, &status) == 0 ? status.st_size : 0;
    VEC_DROP_FIRST(&cap->closed, cap->first_kept - cap->first_part);
    for (; cap->first_part < cap->first_kept; cap->first_part++) {
        AUTO_FREE char *path = part_path(folder, cap->first_part);
        unlink(path);
    }
    cap->retry_at = 0;
}

/* Under `gpuwhy run` another may reap the child, so its verdict comes through a pipe. */
static void end_compaction(struct disk_cap *cap, const char *folder, bool abandon) {
    char byte;
    ssize_t verdict = read(cap->verdict, &byte, 1);
    if (verdict < 0 && !abandon)
        return;
    if (verdict < 0)
        kill(cap->compactor, SIGKILL);
    waitpid(cap->compactor, NULL, 0);
    close(cap->verdict);
    cap->compactor = 0;
    AUTO_FREE char *draft = join_path(folder, DRAFT_FILE);
    if (verdict > 0)
        adopt_compaction(cap, folder);
    unlink(draft);
}

void disk_cap_note_pause(const struct disk_cap *cap, struct writer *writer) {
    if (cap->paused_from)
        writer_event(writer,
                     &(struct event){.type = EVENT_UNSEEN,
                                     .unseen = {cap->paused_from, now_ns(), 0, cap->pause_reason}});
}

/* With no room to say in the recording that its end is missing, a file's name says so. */
static void note_shortfall(struct disk_cap *cap, const struct writer *writer, const char *folder,
                           int64_t watermark) {
    if (!writer->error || !cap->written_until)
        cap->written_until = watermark;
    unsigned seconds = writer->error ? (unsigned)((now_ns() - cap->written_until) / SECOND) + 1 : 0;
    if (seconds == cap->shortfall)
        return;
    AUTO_FREE char *old = format_text("%s/" SHORTFALL_FILE, folder, cap->shortfall);
    AUTO_FREE char *new = format_text("%s/" SHORTFALL_FILE, folder, seconds);
    if (!seconds)
        unlink(old);
    else if (rename(old, new) != 0)
        mknod(new, S_IFREG | 0600, 0);
    cap->shortfall = seconds;
}

static void choose_size(struct disk_cap *cap, struct writer *writer, const struct folder *folders) {
    disk_room_poll(&cap->room, writer->fd, folders->path, writer->header.job);
    int64_t used = used_bytes(cap, writer);
    /* A quota that cannot be asked about shows only when it runs out. */
    if (writer->error == EDQUOT && cap->room.free_bytes > used && !cap->shortfall)
        cap->host_bytes =
            MIN(cap->host_bytes, MAX(used / 2, QUOTA_GUESS_MIN) * cap->room.host_sharers);
    int64_t allowed = cap->host_bytes / cap->room.host_sharers;
    int64_t share = disk_room_share(&cap->room, used);
    cap->is_low = share < allowed;
    cap->bytes = MIN(share, allowed);
}

/* No file may pass `ulimit -f`. */
static int64_t part_bytes(const struct disk_cap *cap) {
    static struct rlimit limit;
    if (!limit.rlim_max)
        getrlimit(RLIMIT_FSIZE, &limit);
    return (int64_t)MAX(MIN((rlim_t)cap->bytes / PARTS, limit.rlim_cur / 2), PART_BYTES_MIN);
}

void disk_cap_enforce(struct disk_cap *cap, struct writer *writer, const struct folder *folders,
                      int64_t watermark) {
    writer->unwritten_max = MIN(writer->unwritten_max, (size_t)cap->host_bytes / 4);
    if (writer->fd < 0)
        return;
    const char *folder = folders->own_path;
    choose_size(cap, writer, folders);
    note_shortfall(cap, writer, folder, watermark);
    if (writer->is_halted)
        return;
    int64_t part = cap->bytes / PARTS;
    writer->block_bytes = (size_t)MIN(part_bytes(cap), WRITER_BLOCK_BYTES);
    if (cap->compactor)
        end_compaction(cap, folder, false);
    if (writer->file_bytes >= part_bytes(cap) && !writer->error)
        start_part(cap, writer, folder);
    /* A compaction writes all the definitions a second time. */
    int64_t needed = used_bytes(cap, writer) +
                     (cap->history_bytes ? cap->history_bytes : writer->definition_bytes);
    if (!cap->compactor && needed > COMPACT_AT * part && cap->closed.count &&
        now_ns() >= cap->retry_at)
        start_compaction(cap, folder, needed - COMPACT_TO * part);
    /* Events can come faster than they are compacted. */
    bool is_full = needed > (PARTS - 1) * part || writer->error;
    if (!is_full)
        disk_cap_note_pause(cap, writer);
    else if (!cap->paused_from)
        cap->pause_reason = cap->is_low || writer->error ? UNSEEN_DISK_FULL : UNSEEN_DISK_CAP;
    cap->paused_from = !is_full ? 0 : cap->paused_from ? cap->paused_from : watermark;
    writer->drops_detail = is_full;
    int64_t allowed = cap->host_bytes / cap->room.host_sharers;
    if (MAX(cap->history_bytes, writer->definition_bytes) > allowed - allowed / PARTS / 2)
        writer_halt(writer, EFBIG);
}

void disk_cap_finish(struct disk_cap *cap, const struct writer *writer, const char *folder) {
    if (cap->compactor)
        end_compaction(cap, folder, true);
    if (folder)
        note_shortfall(cap, writer, folder, now_ns());
    VEC_FREE(&cap->closed);
}
