/* The shape that most libc hooks share: begin, call through, end. */
#ifndef GPUWHY_HOOKS_TIMED_H
#define GPUWHY_HOOKS_TIMED_H

#include "call.h"

/* `finish` is a statement that sees `call` and `result`. */
#define TIMED_HOOK(safety, kind, object, finish, type, function, parameters, arguments)            \
    LIBC_HOOK(type, function, parameters, safety) {                                                \
        struct call call;                                                                          \
        call_begin(&call, &function##_hook, kind, (intptr_t)(object), CALLER);                     \
        type result = REAL(function) arguments;                                                    \
        finish;                                                                                    \
        return result;                                                                             \
    }

#define END_WITH_BYTES call_end_counted(&call, result)
#define END_WITH_STATUS call_end(&call, result != 0, 0)

/* A system call that moves bytes through the descriptor `fd`. */
#define IO_HOOK(kind, function, parameters, arguments)                                             \
    TIMED_HOOK(IN_HANDLERS, kind, fd, END_WITH_BYTES, ssize_t, function, parameters, arguments)

#endif
