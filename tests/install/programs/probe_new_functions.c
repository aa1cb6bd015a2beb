/* Looks up functions of newer libcs, as a portable program does, and checks that they work. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : fail(#condition))

static const clockid_t CLOCKS[] = {CLOCK_REALTIME, CLOCK_MONOTONIC};
static const long SECOND = 1000000000;

static void fail(const char *condition) {
    fprintf(stderr, "failed: %s\n", condition);
    exit(1);
}

static long now(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * SECOND + time.tv_nsec;
}

static struct timespec as_timespec(long time) {
    return (struct timespec){time / SECOND, time % SECOND};
}

static void *find(const char *name) {
    void *function = dlsym(RTLD_DEFAULT, name);
    if (!function)
        fail(name);
    return function;
}

static void check_semaphore(clockid_t clock) {
    int (*wait)(sem_t *, clockid_t, const struct timespec *) = find("sem_clockwait");
    long deadline = now(clock) + SECOND / 50;
    struct timespec until = as_timespec(deadline);
    sem_t semaphore;
    sem_init(&semaphore, 0, 1);
    CHECK(wait(&semaphore, clock, &until) == 0);
    CHECK(wait(&semaphore, clock, &until) == -1 && errno == ETIMEDOUT);
    CHECK(now(clock) >= deadline);
    CHECK(wait(&semaphore, CLOCK_THREAD_CPUTIME_ID, &until) == -1 && errno == EINVAL);
}

static void check_condition(clockid_t own_clock, clockid_t clock) {
    int (*wait)(pthread_cond_t *, pthread_mutex_t *, clockid_t, const struct timespec *) =
        find("pthread_cond_clockwait");
    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    pthread_condattr_t attributes;
    pthread_cond_t condition;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, own_clock);
    pthread_cond_init(&condition, &attributes);
    long deadline = now(clock) + SECOND / 50;
    struct timespec until = as_timespec(deadline);
    pthread_mutex_lock(&mutex);
    CHECK(wait(&condition, &mutex, clock, &until) == ETIMEDOUT);
    CHECK(now(clock) >= deadline);
    CHECK(pthread_mutex_unlock(&mutex) == 0);
}

static void check_closing(void) {
    void (*close_from)(int) = find("closefrom");
    CHECK(dup2(STDOUT_FILENO, 40) == 40 && dup2(STDOUT_FILENO, 41) == 41);
    close_from(41);
    CHECK(fcntl(40, F_GETFD) == 0 && fcntl(41, F_GETFD) == -1);
}

int main(void) {
    for (int i = 0; i < 2; i++) {
        check_semaphore(CLOCKS[i]);
        check_condition(CLOCK_REALTIME, CLOCKS[i]);
        check_condition(CLOCK_MONOTONIC, CLOCKS[i]);
    }
    check_closing();
    puts("all work");
    return 0;
}
