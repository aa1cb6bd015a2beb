#include "results/stack_times.h"

int64_t time_under(const struct stack_times *times, const struct sign *signs) {
    int64_t ns = 0;
    VEC_EACH (time, times)
        ns += stack_shows(times->catalog, time->stack, signs) ? time->ns : 0;
    return ns;
}
