#include "collect/disk_cap.h"

#include "collect/fold.h"
#include "util/text.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* In parts: the limit, where folding starts, and what it leaves. */
#define PARTS 16
#define FOLD_AT 12
#define FOLD_TO 9
#define DRAFT_FILE ".folding"
#define RETRY_AFTER (10 * SECOND)
#define FIRST_SHARE_CHECK SECOND
#define SHARE_INTERVAL_MAX (60 * SECOND)
#define FOLDER_NICENESS 10

/* Under srun or mpirun each rank's `gpuwhy run` is a collector, and their sockets' names agree. */
static int64_t count_collectors(const char *session) {
    const char *mark = strchr(session, SESSION_PART_MARK);
    FILE *sockets = mark ? fopen("/proc/net/unix", "re") : NULL;
    if (!sockets)
        return 1;
    char *name = format_text(" @%.*s", (int)(mark + 1 - session), session);
    int64_t count = 0;
    for (char line[512]; fgets(line, sizeof line, sockets);)
        count += contains(line, name) && contains(line, " 00010000 "); /* listening */
    free(name);
    fclose(sockets);
    return MAX(count, 1);
}

static void check_share(struct disk_cap *cap, struct writer *writer) {
    if (now_ns() < cap->next_share_check)
        return;
    cap->share_interval = MIN(MAX(2 * cap->share_interval, FIRST_SHARE_CHECK), SHARE_INTERVAL_MAX);
    cap->next_share_check = now_ns() + cap->share_interval;
    /* It never grows again, since the recordings of ranks that have ended stay. */
    int64_t share = cap->host_bytes / count_collectors(writer->header.job);
    cap->bytes = cap->bytes ? MIN(cap->bytes, share) : share;
    writer->block_bytes = MIN(writer->block_bytes, (size_t)cap->bytes / PARTS);
    writer->unwritten_max = MIN(writer->unwritten_max, (size_t)cap->bytes / 4);
}

static char *part_path(const char *folder, uint32_t number) {
    return format_text("%s/" PART_FILE, folder, number);
}

static void start_part(struct disk_cap *cap, struct writer *writer, const char *folder) {
    uint32_t number = cap->first_part + (uint32_t)cap->closed.count + 1;
    char *path = part_path(folder, number);
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    writer->error = fd < 0 ? errno : 0;
    free(path);
    if (fd < 0)
        return;
    writer_hand_over(writer, number);
    VEC_PUSH(&cap->closed, writer->file_bytes);
    writer_set_file(writer, fd);
}

static int64_t used_bytes(const struct disk_cap *cap, const struct writer *writer) {
    int64_t bytes = cap->history_bytes + writer->file_bytes;
    VEC_EACH (part, &cap->closed)
        bytes += *part;
    return bytes;
}

/* It must not keep the job's connections, or the pipes that `gpuwhy run` shares with it, open. */
static void become_folder(const char *folder, uint32_t first_kept, int verdict) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_NAME, "gpuwhy-fold");
    (void)!nice(FOLDER_NICENESS);
    dup2(verdict, STDOUT_FILENO);
    closefrom(STDERR_FILENO);
    int fd = open(join_path(folder, DRAFT_FILE), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    _exit(fd < 0 || !fold_recording(join_path(folder, EVENTS_FILE), first_kept, fd) ||
          write(STDOUT_FILENO, "", 1) != 1);
}

static void start_fold(struct disk_cap *cap, const char *folder, int64_t excess) {
    size_t count = 0;
    while (count < cap->closed.count && excess > 0)
        excess -= cap->closed.items[count++];
    int ends[2];
    cap->retry_at = now_ns() + RETRY_AFTER;
    if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) != 0)
        return;
    cap->first_kept = cap->first_part + (uint32_t)count;
    pid_t child = fork();
    if (child == 0)
        become_folder(folder, cap->first_kept, ends[1]);
    close(ends[1]);
    if (child < 0)
        close(ends[0]);
    cap->folder = MAX(child, 0);
    cap->verdict = ends[0];
}

static void adopt_fold(struct disk_cap *cap, const char *folder, const char *draft) {
    char *events = join_path(folder, EVENTS_FILE);
    struct stat status;
    bool is_in_place = stat(draft, &status) == 0 && rename(draft, events) == 0;
    free(events);
    if (!is_in_place)
        return;
    VEC_DROP_FIRST(&cap->closed, cap->first_kept - cap->first_part);
    for (; cap->first_part < cap->first_kept; cap->first_part++) {
        char *path = part_path(folder, cap->first_part);
        unlink(path);
        free(path);
    }
    cap->history_bytes = status.st_size;
    cap->retry_at = 0;
}

/* Under `gpuwhy run` another may reap the child, so its verdict comes through a pipe. */
static void end_fold(struct disk_cap *cap, const char *folder, bool abandon) {
    char byte;
    ssize_t verdict = read(cap->verdict, &byte, 1);
    if (verdict < 0 && !abandon)
        return;
    if (verdict < 0)
        kill(cap->folder, SIGKILL);
    waitpid(cap->folder, NULL, 0);
    close(cap->verdict);
    cap->folder = 0;
    char *draft = join_path(folder, DRAFT_FILE);
    if (verdict > 0)
        adopt_fold(cap, folder, draft);
    unlink(draft);
    free(draft);
}

void disk_cap_note_pause(const struct disk_cap *cap, struct writer *writer) {
    if (cap->paused_from)
        writer_event(writer,
                     &(struct event){.type = EVENT_UNSEEN,
                                     .unseen = {cap->paused_from, now_ns(), 0, UNSEEN_DISK_CAP}});
}

void disk_cap_enforce(struct disk_cap *cap, struct writer *writer, const char *folder,
                      int64_t watermark) {
    check_share(cap, writer);
    if (writer->fd < 0 || writer->error)
        return;
    int64_t part = cap->bytes / PARTS;
    if (cap->folder)
        end_fold(cap, folder, false);
    if (writer->file_bytes >= part)
        start_part(cap, writer, folder);
    /* A fold writes all the definitions a second time. */
    int64_t needed = used_bytes(cap, writer) +
                     (cap->history_bytes ? cap->history_bytes : writer->definition_bytes);
    if (!cap->folder && needed > FOLD_AT * part && cap->closed.count && now_ns() >= cap->retry_at)
        start_fold(cap, folder, needed - FOLD_TO * part);
    /* Events can come faster than they are folded. */
    bool is_full = needed > (PARTS - 1) * part;
    if (!is_full)
        disk_cap_note_pause(cap, writer);
    cap->paused_from = !is_full ? 0 : cap->paused_from ? cap->paused_from : watermark;
    writer->drops_detail = is_full;
    if (used_bytes(cap, writer) > cap->bytes - part / 2)
        writer->error = EFBIG;
}

void disk_cap_finish(struct disk_cap *cap, const char *folder) {
    if (cap->folder)
        end_fold(cap, folder, true);
    VEC_FREE(&cap->closed);
}
