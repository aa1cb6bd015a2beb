/* A loop of many short kernels, with a sleep in each step. It runs until its standard input says
 * what to do: 'p' pauses once, 'q' quits, and the letters in `obey` end it in other ways. */
#include <cuda.h>
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static CUfunction kernel;
static sem_t never;

static void check(CUresult result) {
    if (result != CUDA_SUCCESS)
        exit(70);
}

static void launch(int64_t ns) {
    check(cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, NULL, (void *[]){&ns}, NULL));
}

static void *read_for_ever(void *unused) {
    int ends[2];
    char byte;
    if (pipe(ends) != 0 || read(ends[0], &byte, 1) < 0) /* helper */
        exit(71);
    return unused;
}

static void obey(char order) {
    pthread_t helper;
    switch (order) {
    case 'p':
        sleep(1); /* pause */
        break;
    case 'h':
        pthread_create(&helper, NULL, read_for_ever, NULL);
        sem_wait(&never); /* hang */
        break;
    case 'k':
        launch(3600000000000);
        check(cuStreamSynchronize(NULL)); /* endless kernel */
        break;
    case 'm':
        for (CUdeviceptr flag = 0; flag || cuMemAlloc(&flag, 1) == CUDA_SUCCESS;) {
            check(cuMemcpyDtoH(&order, flag, 1));
            usleep(20000); /* polling */
        }
        break;
    case 't':
        sleep(3);
        exit(0);
    case 'c':
        raise(SIGSEGV);
        break;
    case 'q':
    case 'f':
        exit(order == 'f' ? 5 : 0);
    default:
        break;
    }
}

int main(int argc, char **argv) {
    if (argc != 4)
        return 2;
    long launches = strtol(argv[1], NULL, 10);
    long kernel_ns = strtol(argv[2], NULL, 10) * 1000;
    long sleep_us = strtol(argv[3], NULL, 10);
    CUcontext context = NULL;
    CUmodule module = NULL;
    CUdeviceptr batch = 0;
    static char samples[1 << 16];
    check(cuInit(0));
    check(cuDevicePrimaryCtxRetain(&context, 0));
    check(cuCtxSetCurrent(context));
    check(cuModuleLoadData(&module, ""));
    check(cuModuleGetFunction(&kernel, module, "spin_kernel"));
    check(cuMemAlloc(&batch, sizeof samples));
    sem_init(&never, 0, 0);
    fcntl(STDIN_FILENO, F_SETFL, O_NONBLOCK);
    printf("%d\n", getpid());
    fflush(stdout);
    for (;;) {
        check(cuMemcpyHtoDAsync(batch, samples, sizeof samples, NULL));
        for (long i = 0; i < launches; i++)
            launch(kernel_ns + (launches > 1 ? rand() % 1000 : 0));
        check(cuStreamSynchronize(NULL));
        if (sleep_us)
            usleep((useconds_t)sleep_us); /* sleep */
        char order = 0;
        if (read(STDIN_FILENO, &order, 1) == 1)
            obey(order);
    }
}
