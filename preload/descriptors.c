#include "descriptors.h"

#include "process.h"

#include <fcntl.h>
#include <sys/stat.h>

_Atomic uint32_t descriptor_reuses[REUSE_COUNTER_COUNT];

/* The link names files, terminals, pipes and sockets alike, without asking a remote filesystem. */
static long read_link(const char *folder, int fd, char *target, size_t size) {
    char digits[12];
    char *first = digits + sizeof digits;
    *--first = '\0';
    do
        *--first = (char)('0' + fd % 10);
    while (fd /= 10);
    char link[40];
    memcpy(stpcpy(link, folder), first, (size_t)(digits + sizeof digits - first));
    return syscall(SYS_readlinkat, AT_FDCWD, link, target, size);
}

bool descriptor_was_used(int fd) {
    const struct recorder *recorder = thread_recorder_if_any();
    return fd >= 0 && recorder && descriptor_is_described(recorder, fd);
}

uint64_t descriptor_describe_anew(struct recorder *recorder, int fd) {
    uint64_t version = descriptor_version(fd);
    if (!process_owns_rings())
        return NO_DESCRIPTOR;
    thread_end_run(recorder);
    long length = read_link("/proc/self/fd/", fd, recorder->path, sizeof recorder->path);
    /* That folder goes with the main thread. This one is new in Linux 3.17. */
    if (length < 0)
        length = read_link("/proc/thread-self/fd/", fd, recorder->path, sizeof recorder->path);
    if (!ring_write_text(&recorder->writer, RECORD_DESCRIPTOR, (uint64_t)fd, recorder->path,
                         length > 0 ? (size_t)length : 0))
        return NO_DESCRIPTOR;
    if (length > 0)
        recorder->described[fd % DESCRIPTOR_CACHE_SIZE] = version;
    return (uint64_t)fd;
}

void descriptor_forget(int fd) {
    if (fd >= 0)
        atomic_fetch_add_explicit(&descriptor_reuses[fd % REUSE_COUNTER_COUNT], 1,
                                  memory_order_relaxed);
}

void descriptor_forget_all(void) {
    for (int fd = 0; fd < (int)REUSE_COUNTER_COUNT; fd++)
        descriptor_forget(fd);
}

void descriptor_record_pair(struct recorder *recorder, const int pair[2]) {
    struct stat ends[2];
    if (fstat(pair[0], &ends[0]) != 0 || fstat(pair[1], &ends[1]) != 0)
        return;
    struct record_socket_pair record = {.inodes = {ends[0].st_ino, ends[1].st_ino}};
    ring_write(&recorder->writer, RECORD_SOCKET_PAIR, &record, sizeof record);
}
