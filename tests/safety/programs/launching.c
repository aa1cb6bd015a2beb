/* Launches kernels, as a program or as a library. */
#include "job.h"

#define CROWD 600

void spin_kernel(void) {}

void launch(void) {
    long nanoseconds = 1000;
    void *arguments[] = {&nanoseconds};
    dim3 one = {1, 1, 1};
    CHECK(!cudaLaunchKernel((void *)spin_kernel, one, one, arguments, 0, NULL));
    CHECK(!cudaDeviceSynchronize());
}

static pthread_barrier_t all_alive;

static void *launch_with_the_rest(void *unused) {
    pthread_barrier_wait(&all_alive);
    launch();
    pthread_barrier_wait(&all_alive);
    return unused;
}

/* CUPTI asks for a buffer for each thread, and there are not that many. */
static void crowd(void) {
    pthread_t threads[CROWD];
    pthread_barrier_init(&all_alive, NULL, CROWD);
    for (int i = 0; i < CROWD; i++)
        threads[i] = start_thread(launch_with_the_rest, NULL);
    for (int i = 0; i < CROWD; i++)
        pthread_join(threads[i], NULL);
}

int main(int argc, char **argv) {
    JOB(launch);
    JOB(crowd);
    return 2;
}
