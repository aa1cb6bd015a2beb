/* A small profiler: an injection library, and hooks that report each call that reaches them. */
#include <cuda.h>
#include <cupti_callbacks.h>
#include <stdio.h>
#include <stdlib.h>

int InitializeInjection(void) {
    static CUpti_SubscriberHandle subscriber;
    puts("injected");
    if (getenv("TOOL_CALLS_CUDA"))
        cuInit(0);
    return cuptiSubscribe(&subscriber, NULL, NULL) == CUPTI_SUCCESS;
}

/* The scenarios that run under these hooks call none of them directly. */
#define HOOK(name)                                                                                 \
    int hook_##name(void) __asm__(#name);                                                          \
    int hook_##name(void) {                                                                        \
        puts("hooked " #name);                                                                     \
        return 0;                                                                                  \
    }

HOOK(cuLaunchKernel)
HOOK(cuStreamSynchronize)
HOOK(cudaStreamSynchronize)
HOOK(nanosleep)
HOOK(clock_nanosleep)
HOOK(pthread_cond_wait)
HOOK(sched_yield)
