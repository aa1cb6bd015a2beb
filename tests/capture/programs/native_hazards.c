/* Native call sites, and the ways in which taking them could hurt a program. */
#include "check.h"

#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

static int sink;
static sem_t ready;

static inline __attribute__((always_inline)) void inlined(void) {
    CHECK(write(sink, "x", 1) == 1); /* inlined */
}

static __attribute__((noinline)) void called(void) {
    CHECK(write(sink, "xy", 2) == 2); /* called */
}

static void *call_from_thread(void *unused) {
    CHECK(write(sink, "xyz", 3) == 3); /* in a thread */
    return unused;
}

static pthread_t start_thread(void *(*function)(void *), const pthread_attr_t *attributes) {
    pthread_t thread;
    CHECK(pthread_create(&thread, attributes, function, NULL) == 0);
    return thread;
}

static void expect_success(pid_t child) {
    int status = -1;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

static void sites(void) {
    pid_t child = fork();
    if (child == 0) {
        CHECK(write(sink, "x", 1) == 1); /* in a child */
        _exit(0);
    }
    expect_success(child);
    inlined();
    called();
    pthread_join(start_thread(call_from_thread, NULL), NULL);
}

static void leaves_no_trace(void) {
    sites();
    CHECK(!dlsym(RTLD_DEFAULT, "unw_backtrace"));
    DIR *folder = opendir("/proc/self/fd");
    CHECK(folder);
    for (struct dirent *entry; (entry = readdir(folder));)
        puts(entry->d_name);
}

/* More than there are rings, so the rings must be reused. */
static void many_threads(void) {
    for (int i = 0; i < 600; i++)
        pthread_join(start_thread(call_from_thread, NULL), NULL);
}

static int hold_loader_lock(struct dl_phdr_info *info, size_t size, void *data) {
    (void)info, (void)size, (void)data;
    sem_post(&ready);
    return pause();
}

static void *list_libraries(void *unused) {
    dl_iterate_phdr(hold_loader_lock, NULL);
    return unused;
}

/* The child inherits a lock that nobody will release. Leaves by _exit, as exit wants it too. */
static void fork_while_loading(void) {
    start_thread(list_libraries, NULL);
    while (sem_trywait(&ready) != 0)
        sched_yield();
    pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        called();
        _exit(0);
    }
    alarm(20);
    int status = -1;
    _exit(wait(&status) != child || status != 0);
}

static _Atomic int survived;

static void *print_while_cancelled(void *unused) {
    char line[8];
    FILE *file = fdopen(sink, "w");
    CHECK(file && setvbuf(file, line, _IOFBF, sizeof line) == 0);
    pthread_cancel(pthread_self());
    fflush(file); /* with nothing to write, this is no cancellation point */
    survived = 1;
    setvbuf(file, NULL, _IONBF, 0);
    return unused;
}

static void pending_cancellation(void) {
    pthread_join(start_thread(print_while_cancelled, NULL), NULL);
    CHECK(survived);
}

static void write_in_handler(int signal) {
    (void)signal;
    survived = write(sink, "x", 1) == 1;
}

static void small_stacks(void) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    CHECK(pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN) == 0);
    pthread_join(start_thread(call_from_thread, &attributes), NULL);
    called();
    size_t page = (size_t)getpagesize();
    size_t size = getauxval(AT_MINSIGSTKSZ) + 4096;
    char *memory = mmap(NULL, page + size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(mprotect(memory + page, size, PROT_READ | PROT_WRITE) == 0);
    CHECK(sigaltstack(&(stack_t){.ss_sp = memory + page, .ss_size = size}, NULL) == 0);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = write_in_handler, .sa_flags = SA_ONSTACK},
              NULL);
    raise(SIGUSR1);
    CHECK(survived);
}

static void signal_storm(void) {
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = write_in_handler, .sa_flags = SA_RESTART},
              NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
    for (int i = 0; i < 4000 || !survived; i++) {
        free(malloc(5000 + (size_t)i));
        inlined();
        called();
    }
}

static sigjmp_buf escape;

static void jump_out(int signal) {
    siglongjmp(escape, signal);
}

static __attribute__((noinline)) void call_from_deeper(void) {
    volatile char padding[4096];
    padding[0] = 0;
    called();
    CHECK(!padding[0]);
}

static void abandoned_call(void) {
    sigset_t none;
    sigset_t one;
    sigemptyset(&none);
    sigemptyset(&one);
    sigaddset(&one, SIGUSR1);
    sigprocmask(SIG_BLOCK, &one, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = jump_out}, NULL);
    raise(SIGUSR1);
    if (!sigsetjmp(escape, 1))
        pselect(0, NULL, NULL, NULL, NULL, &none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    call_from_deeper();
}

/* The first hooked call after the fork is made by a child that only borrows the memory. */
static void vfork_after_fork(void) {
    pid_t child = fork();
    if (child == 0) {
        pid_t borrower = vfork(); // NOLINT(clang-analyzer-security.insecureAPI.vfork)
        if (borrower == 0)
            _exit(write(sink, "x", 1) != 1); // NOLINT(clang-analyzer-unix.Vfork)
        expect_success(borrower);
        called();
        _exit(0);
    }
    expect_success(child);
    printf("%d", child);
}

int main(int argc, char **argv) {
    sink = open("/dev/null", O_WRONLY);
    sem_init(&ready, 0, 0);
    SCENARIO(sites);
    SCENARIO(leaves_no_trace);
    SCENARIO(many_threads);
    SCENARIO(fork_while_loading);
    SCENARIO(pending_cancellation);
    SCENARIO(small_stacks);
    SCENARIO(signal_storm);
    SCENARIO(abandoned_call);
    SCENARIO(vfork_after_fork);
    return 2;
}
