/* Forked workers end here, with no exit handlers or destructors. */
#include "hooks/real.h"
#include "process.h"

#define EXIT_HOOK(function)                                                                        \
    LIBC_HOOK(void, function, (int status), IN_HANDLERS) {                                         \
        process_exit_now(status);                                                                  \
        REAL(function)(status);                                                                    \
        __builtin_unreachable();                                                                   \
    }

EXIT_HOOK(_exit)
EXIT_HOOK(_Exit)
