/* The main thread leaves first, so the process ends when its last thread does. */
#include "job.h"

static void *linger(void *unused) {
    usleep(1); /* so that it has a ring of its own, and inherits nothing from the main thread */
    usleep(200000);
    mark();
    printf("last thread\n");
    return unused;
}

static void say_goodbye(void) {
    printf("exit handler\n");
}

int main(int argc, char **argv) {
    begin_job();
    atexit(say_goodbye);
    if (argc > 1 && strcmp(argv[1], "linger") == 0)
        start_thread(linger, NULL);
    mark();
    usleep(50000);
    pthread_exit(NULL);
}
