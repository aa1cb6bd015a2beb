/* Opening, reading, writing and syncing through descriptors. */
#include "descriptors.h"
#include "hooks/timed.h"
#include "process.h"
#include "setup.h"

#include <fcntl.h>
#include <stdarg.h>
#include <sys/uio.h>

static void end_open(struct call *call, const char *path, int fd) {
    descriptor_forget(fd);
    call_set_descriptor(call, fd);
    call_end(call, fd < 0, 0);
    if (fd >= 0 && path)
        process_saw_path(path);
}

static ALWAYS_INLINE void end_write(struct call *call, int fd, const void *from, ssize_t written) {
    call_end_counted(call, written);
    if (UNLIKELY(fd == STDERR_FILENO) && written > 0)
        setup_note_complaint(from, (size_t)written);
}

static bool takes_mode(int flags) {
    return (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE;
}

#define OPEN_HOOK(function, parameters, arguments)                                                 \
    TIMED_HOOK(IN_HANDLERS, CALL_OPEN, -1, end_open(&call, path, result), int, function,           \
               parameters, arguments)

#define VARIADIC_OPEN_HOOK(function, parameters, arguments)                                        \
    LIBC_HOOK(int, function, parameters, IN_HANDLERS) {                                            \
        va_list rest;                                                                              \
        va_start(rest, flags);                                                                     \
        mode_t mode = takes_mode(flags) ? va_arg(rest, mode_t) : 0;                                \
        va_end(rest);                                                                              \
        struct call call;                                                                          \
        call_begin(&call, &function##_hook, CALL_OPEN, -1, CALLER);                                \
        int fd = REAL(function) arguments;                                                         \
        end_open(&call, path, fd);                                                                 \
        return fd;                                                                                 \
    }

#define FSYNC_HOOK(function)                                                                       \
    TIMED_HOOK(IN_HANDLERS, CALL_FSYNC, fd, END_WITH_STATUS, int, function, (int fd), (fd))

// clang-format off
VARIADIC_OPEN_HOOK(open, (const char *path, int flags, ...), (path, flags, mode))
VARIADIC_OPEN_HOOK(open64, (const char *path, int flags, ...), (path, flags, mode))
VARIADIC_OPEN_HOOK(openat, (int dir, const char *path, int flags, ...), (dir, path, flags, mode))
VARIADIC_OPEN_HOOK(openat64, (int dir, const char *path, int flags, ...), (dir, path, flags, mode))
OPEN_HOOK(__open_2, (const char *path, int flags), (path, flags))
OPEN_HOOK(__open64_2, (const char *path, int flags), (path, flags))
OPEN_HOOK(__openat_2, (int dir, const char *path, int flags), (dir, path, flags))
OPEN_HOOK(__openat64_2, (int dir, const char *path, int flags), (dir, path, flags))
OPEN_HOOK(creat, (const char *path, mode_t mode), (path, mode))
OPEN_HOOK(creat64, (const char *path, mode_t mode), (path, mode))

IO_HOOK(CALL_READ, read, (int fd, void *to, size_t n), (fd, to, n))
IO_HOOK(CALL_READ, __read_chk, (int fd, void *to, size_t n, size_t room), (fd, to, n, room))
IO_HOOK(CALL_READ, pread, (int fd, void *to, size_t n, off_t at), (fd, to, n, at))
IO_HOOK(CALL_READ, pread64, (int fd, void *to, size_t n, off_t at), (fd, to, n, at))
IO_HOOK(CALL_READ, __pread_chk, (int fd, void *to, size_t n, off_t at, size_t room), (fd, to, n, at, room))
IO_HOOK(CALL_READ, __pread64_chk, (int fd, void *to, size_t n, off_t at, size_t room), (fd, to, n, at, room))
IO_HOOK(CALL_READ, readv, (int fd, const struct iovec *parts, int n), (fd, parts, n))
IO_HOOK(CALL_READ, preadv, (int fd, const struct iovec *parts, int n, off_t at), (fd, parts, n, at))
IO_HOOK(CALL_READ, preadv64, (int fd, const struct iovec *parts, int n, off_t at), (fd, parts, n, at))
IO_HOOK(CALL_READ, preadv2, (int fd, const struct iovec *parts, int n, off_t at, int flags), (fd, parts, n, at, flags))
IO_HOOK(CALL_READ, preadv64v2, (int fd, const struct iovec *parts, int n, off_t at, int flags), (fd, parts, n, at, flags))

TIMED_HOOK(IN_HANDLERS, CALL_WRITE, fd, end_write(&call, fd, from, result), ssize_t, write, (int fd, const void *from, size_t n), (fd, from, n))
IO_HOOK(CALL_WRITE, pwrite, (int fd, const void *from, size_t n, off_t at), (fd, from, n, at))
IO_HOOK(CALL_WRITE, pwrite64, (int fd, const void *from, size_t n, off_t at), (fd, from, n, at))
IO_HOOK(CALL_WRITE, writev, (int fd, const struct iovec *parts, int n), (fd, parts, n))
IO_HOOK(CALL_WRITE, pwritev, (int fd, const struct iovec *parts, int n, off_t at), (fd, parts, n, at))
IO_HOOK(CALL_WRITE, pwritev64, (int fd, const struct iovec *parts, int n, off_t at), (fd, parts, n, at))
IO_HOOK(CALL_WRITE, pwritev2, (int fd, const struct iovec *parts, int n, off_t at, int flags), (fd, parts, n, at, flags))
IO_HOOK(CALL_WRITE, pwritev64v2, (int fd, const struct iovec *parts, int n, off_t at, int flags), (fd, parts, n, at, flags))
IO_HOOK(CALL_WRITE, sendfile, (int fd, int from, off_t *at, size_t n), (fd, from, at, n))
IO_HOOK(CALL_WRITE, sendfile64, (int fd, int from, off_t *at, size_t n), (fd, from, at, n))

FSYNC_HOOK(fsync)
FSYNC_HOOK(fdatasync)
// clang-format on
