/* Calls after which a descriptor's number means something else. */
#include "descriptors.h"
#include "hooks/timed.h"
#include "stacks/native.h"

#include <dirent.h>

/* `after` is a statement that sees `result`. Nothing is recorded. */
#define UNTIMED_HOOK(function, parameters, arguments, after)                                       \
    LIBC_HOOK(int, function, parameters, IN_HANDLERS) {                                            \
        int result = REAL(function) arguments;                                                     \
        after;                                                                                     \
        return result;                                                                             \
    }

static void saw_pipe(int result, int *ends) {
    if (result != 0)
        return;
    descriptor_forget(ends[0]);
    descriptor_forget(ends[1]);
    native_saw_pipe(ends);
}

// clang-format off
UNTIMED_HOOK(dup, (int fd), (fd), descriptor_forget(result))
UNTIMED_HOOK(dup2, (int fd, int to), (fd, to), descriptor_forget(result))
UNTIMED_HOOK(dup3, (int fd, int to, int flags), (fd, to, flags), descriptor_forget(result))
UNTIMED_HOOK(pipe, (int *ends), (ends), saw_pipe(result, ends))
UNTIMED_HOOK(pipe2, (int *ends, int flags), (ends, flags), saw_pipe(result, ends))
UNTIMED_HOOK(close_range, (unsigned first, unsigned last, int flags), (first, last, flags), descriptor_forget_all())
// clang-format on

/* Closing a file can wait for a network filesystem, so it is timed if this thread used the file. */
LIBC_HOOK(int, close, (int fd), IN_HANDLERS) {
    struct call call = {0};
    if (descriptor_was_used(fd))
        call_begin(&call, &close_hook, CALL_CLOSE, fd, CALLER);
    int result = REAL(close)(fd);
    descriptor_forget(fd);
    END_WITH_STATUS;
    return result;
}

LIBC_HOOK(void, closefrom, (int first), IN_HANDLERS) {
    REAL(closefrom)(first);
    descriptor_forget_all();
}

LIBC_HOOK(int, closedir, (DIR * folder), NOT_IN_HANDLERS) {
    int fd = folder ? dirfd(folder) : -1;
    int result = REAL(closedir)(folder);
    descriptor_forget(fd);
    return result;
}
