/* Holds a thread up as it looks for its Python state, until the interpreter has freed that. */
#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <unistd.h>

static _Atomic enum { STARTED, HELD, RELEASED, DONE } stage;
static __thread __attribute__((tls_model("initial-exec"))) volatile bool armed;

static void await_stage(unsigned wanted) {
    while (stage != wanted)
        sched_yield();
}

static void hold_if_armed(void) {
    if (!armed)
        return;
    armed = false;
    stage = HELD;
    await_stage(RELEASED);
}

void *pthread_getspecific(pthread_key_t key) {
    static void *(*real)(pthread_key_t);
    if (!real)
        real = (void *(*)(pthread_key_t))dlsym(RTLD_NEXT, "pthread_getspecific");
    void *value = real(key);
    hold_if_armed();
    return value;
}

void write_too_late(int fd) {
    armed = true;
    if (write(fd, "x", 1) != 1)
        _exit(1);
    hold_if_armed();
    stage = DONE;
    for (;;)
        pause();
}

void await_hold(void) {
    await_stage(HELD);
}

void release(void) {
    stage = RELEASED;
    await_stage(DONE);
}
