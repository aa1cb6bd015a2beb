/* Threads that come and go, are cancelled, and take signals. */
#include "job.h"

#include <poll.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <sys/socket.h>
#include <sys/time.h>

static pthread_key_t farewell_key;
static sem_t ready;
static int silent[2];
static atomic_int count;

static void mark_at_thread_end(void *unused) {
    (void)unused;
    mark();
    count++;
}

static void *live_briefly(void *unused) {
    pthread_setspecific(farewell_key, &count);
    mark();
    return unused;
}

static void short_threads(void) {
    CHECK(pthread_key_create(&farewell_key, mark_at_thread_end) == 0);
    for (int wave = 0; wave < 250; wave++) {
        pthread_t threads[8];
        for (int i = 0; i < 8; i++)
            threads[i] = start_thread(live_briefly, NULL);
        for (int i = 0; i < 8; i++)
            pthread_join(threads[i], NULL);
    }
    printf("%d ended\n", count);
}

static pthread_barrier_t all_alive;

static void *mark_and_wait(void *unused) {
    mark();
    pthread_barrier_wait(&all_alive);
    return unused;
}

/* More at once than there are rings. */
static void crowd(void) {
    pthread_t threads[300];
    pthread_barrier_init(&all_alive, NULL, 300);
    for (int i = 0; i < 300; i++)
        threads[i] = start_thread(mark_and_wait, NULL);
    for (int i = 0; i < 300; i++)
        pthread_join(threads[i], NULL);
}

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static FILE *silent_stream;

static void clean_up(void *way) {
    mark();
    printf("%s cleaned up\n", (char *)way);
    pthread_mutex_unlock(&mutex);
}

static void *block(void *argument) {
    static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
    static sem_t empty;
    const char *way = argument;
    char text[8];
    pthread_mutex_lock(&mutex);
    pthread_cleanup_push(clean_up, argument);
    sem_post(&ready);
    if (!strcmp(way, "read"))
        CHECK(read(silent[0], text, 1) < 0);
    if (!strcmp(way, "recv"))
        recv(silent[0], text, 1, 0);
    if (!strcmp(way, "fgets"))
        CHECK(!fgets(text, sizeof text, silent_stream));
    if (!strcmp(way, "poll"))
        poll(&(struct pollfd){silent[0], POLLIN, 0}, 1, -1);
    if (!strcmp(way, "sleep"))
        sleep(1000);
    if (!strcmp(way, "sem_wait") && sem_init(&empty, 0, 0) == 0)
        sem_wait(&empty);
    if (!strcmp(way, "cond_wait"))
        pthread_cond_wait(&never, &mutex);
    while (!strcmp(way, "busy"))
        mark();
    pthread_cleanup_pop(0);
    return NULL;
}

/* Each is cancelled once on its way into the call, and once well inside it. */
static void cancellation(void) {
    char *ways[] = {"read", "recv", "fgets", "poll", "sleep", "sem_wait", "cond_wait", "busy"};
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, silent) == 0);
    silent_stream = fdopen(silent[0], "r");
    for (size_t i = 0; i < 2 * sizeof ways / sizeof *ways; i++) {
        pthread_t thread = start_thread(block, ways[i / 2]);
        sem_wait(&ready);
        usleep(i % 2 * 5000);
        void *result = NULL;
        CHECK(!pthread_cancel(thread) && !pthread_join(thread, &result));
        CHECK(result == PTHREAD_CANCELED);
    }
}

static int tally[2];

static void write_in_handler(int number) {
    (void)number;
    int before = errno;
    close(open("mark", O_RDONLY));
    if (write(tally[1], "s", 1) == 1)
        count++;
    sem_post(&ready);
    errno = before;
}

static void *churn(void *unused) {
    for (int turn = 0; count < 200; turn++) {
        char *memory = malloc(5000 + (size_t)turn % 100000);
        CHECK(memory && dprintf(mark_fd, "%.0s", "") == 0);
        mark();
        free(memory);
        if (turn % 16 == 0)
            usleep(50);
    }
    return unused;
}

/* No write of a handler is lost or repeated, whatever it interrupts. */
static void writing_handlers(void) {
    static char written[1 << 16];
    CHECK(pipe2(tally, O_NONBLOCK) == 0);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = write_in_handler}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 500}, {0, 500}}, NULL);
    pthread_t other = start_thread(churn, NULL);
    churn(NULL);
    pthread_join(other, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 0}, {0, 0}}, NULL);
    CHECK(read(tally[0], written, sizeof written) == count);
}

static void do_nothing(int number) {
    (void)number;
}

static void interruptions(void) {
    char byte;
    CHECK(pipe(silent) == 0);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = do_nothing}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 5000}, {0, 5000}}, NULL);
    CHECK(read(silent[0], &byte, 1) < 0 && errno == EINTR);
    CHECK(poll(NULL, 0, -1) < 0 && errno == EINTR);
    CHECK(sem_wait(&ready) < 0 && errno == EINTR);
    struct timespec left = {0, 0};
    CHECK(nanosleep(&(struct timespec){1000, 0}, &left) < 0 && errno == EINTR && left.tv_sec);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 0}, {0, 0}}, NULL);
    mark();
}

/* The signal is blocked only after CUDA has started, so gpuwhy's thread is already there. */
static void awaited_signal(void) {
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, SIGTERM);
    sigprocmask(SIG_BLOCK, &one, NULL);
    kill(getpid(), SIGTERM);
    usleep(50000);
    CHECK(sigwaitinfo(&one, NULL) == SIGTERM);
    mark();
}

int main(int argc, char **argv) {
    sem_init(&ready, 0, 0);
    JOB(short_threads);
    JOB(crowd);
    JOB(cancellation);
    JOB(writing_handlers);
    JOB(interruptions);
    JOB(awaited_signal);
    return 2;
}
