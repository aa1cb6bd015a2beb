/* Scenarios for CUPTI. Each record and callback is printed as a line. */
#include "scenario.h"

#include <cupti_activity.h>
#include <cupti_callbacks.h>
#include <cupti_runtime_cbid.h>
#include <inttypes.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { BUFFER_BYTES = 4096, FORCED = CUPTI_ACTIVITY_FLAG_FLUSH_FORCED };

static atomic_int buffers_returned;

static uint64_t monotonic(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

static void lend(uint8_t **buffer, size_t *size, size_t *record_limit) {
    *buffer = malloc(*size = BUFFER_BYTES);
    *record_limit = 0;
}

static void print_record(const CUpti_Activity *record) {
    const CUpti_ActivityKernel10 *kernel = (const void *)record;
    const CUpti_ActivityAPI *call = (const void *)record;
    if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)
        printf("kernel %u %" PRIu64 " %" PRIu64 "\n", kernel->correlationId, kernel->start,
               kernel->end);
    else if (record->kind == CUPTI_ACTIVITY_KIND_DEVICE)
        printf("device %s\n", ((const CUpti_ActivityDevice5 *)record)->name);
    else
        printf("%s %u %u %s\n", record->kind == CUPTI_ACTIVITY_KIND_DRIVER ? "driver" : "runtime",
               call->correlationId, call->cbid, call->threadId == call->processId ? "tid" : "self");
}

static void take_back(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size,
                      size_t used) {
    (void)context, (void)stream, (void)size;
    CUpti_Activity *record = NULL;
    while (cuptiActivityGetNextRecord(buffer, used, &record) == CUPTI_SUCCESS)
        print_record(record);
    free(buffer);
    buffers_returned++;
}

static void trace_kernels(void) {
    OK(cuptiActivityRegisterTimestampCallback(monotonic));
    OK(cuptiActivityRegisterCallbacks(lend, take_back));
    OK(cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL));
}

static void records(void) {
    int device;
    trace_kernels();
    OK(cuptiSetThreadIdType(CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM));
    OK(cuptiActivityEnable(CUPTI_ACTIVITY_KIND_DEVICE));
    OK(cuptiActivityEnable(CUPTI_ACTIVITY_KIND_RUNTIME));
    OK(cuptiActivityEnable(CUPTI_ACTIVITY_KIND_DRIVER));
    OK(cuptiActivityEnableRuntimeApi(CUPTI_RUNTIME_TRACE_CBID_cudaGetDevice_v3020, 0));
    OK(cudaGetDevice(&device));
    for (int i = 0; i < 40; i++)
        OK(spin(1000 + i, NULL));
    OK(cuCtxSynchronize());
    OK(cuptiActivityFlushAll(0));
}

static void unfinished(void) {
    trace_kernels();
    OK(spin(1000, NULL));
    OK(cudaDeviceSynchronize());
    OK(spin(FOREVER_NS, NULL));
    OK(cuptiActivityFlushAll(0));
    CHECK(buffers_returned == 0);
    OK(cuptiActivityFlushAll(FORCED));
}

static void always_busy(void) {
    cudaEvent_t first_done;
    trace_kernels();
    OK(cudaEventCreate(&first_done));
    OK(spin(50000000, NULL));
    OK(cudaEventRecord(first_done, NULL));
    OK(cuptiActivityFlushAll(0));
    OK(spin(FOREVER_NS, NULL));
    OK(cudaEventSynchronize(first_done));
    OK(cuptiActivityFlushAll(0));
    CHECK(buffers_returned == 1);
}

static void full_buffer(void) {
    trace_kernels();
    for (int i = 0; i < 20; i++)
        OK(spin(1000, NULL));
    while (!buffers_returned)
        usleep(1000);
}

static void print_callback(void *data, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                           const void *details) {
    const CUpti_CallbackData *call = details;
    const char *name;
    OK(cuptiGetCallbackName(domain, id, &name));
    printf("%s %s %s %s %u\n", (const char *)data,
           call->callbackSite == CUPTI_API_ENTER ? "enter" : "exit", call->functionName, name,
           call->correlationId);
}

static void callbacks(void) {
    CUpti_SubscriberHandle first, second;
    OK(cuptiSubscribe(&first, print_callback, "first"));
    CHECK(cuptiSubscribe(&second, print_callback, "second") == 39);
    OK(cuptiEnableCallback(1, first, CUPTI_CB_DOMAIN_RUNTIME_API,
                           CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernel_v7000));
    OK(spin(1000, NULL));
    OK(cudaDeviceSynchronize());
    OK(cuptiUnsubscribe(first));
    OK(spin(1000, NULL));
    OK(cuptiSubscribe(&second, print_callback, "second"));
}

static void use_in_child(void) {
    int status;
    trace_kernels();
    OK(spin(1000, NULL));
    if (fork() == 0)
        _exit(cuptiActivityFlushAll(0));
    CHECK(wait(&status) > 0 && WIFSIGNALED(status));
    raise(WTERMSIG(status));
}

static void serialising_kind(void) {
    cuptiActivityEnable(CUPTI_ACTIVITY_KIND_KERNEL);
}

static void lend_nothing(uint8_t **buffer, size_t *size, size_t *record_limit) {
    *buffer = NULL;
    *size = *record_limit = 0;
}

static void null_buffer(void) {
    trace_kernels();
    OK(cuptiActivityRegisterCallbacks(lend_nothing, take_back));
    spin(1000, NULL);
}

static void flush_then_lend(uint8_t **buffer, size_t *size, size_t *record_limit) {
    cuptiActivityFlushAll(0);
    lend(buffer, size, record_limit);
}

static void flush_in_callback(void) {
    trace_kernels();
    OK(cuptiActivityRegisterCallbacks(flush_then_lend, take_back));
    spin(1000, NULL);
}

static void early_flush(void) {
    trace_kernels();
    cuptiActivityFlushAll(0);
}

static void second_clock(void) {
    OK(cuptiActivityRegisterTimestampCallback(monotonic));
    cuptiActivityRegisterTimestampCallback(monotonic);
}

static void late_clock(void) {
    OK(cuptiActivityEnable(CUPTI_ACTIVITY_KIND_MEMCPY));
    cuptiActivityRegisterTimestampCallback(monotonic);
}

static void finalize(void) {
    cuptiFinalize();
}

/* Run with an injection library that has subscribed already. */
static void use_after_refusal(void) {
    CUpti_SubscriberHandle subscriber;
    OK(cuInit(0));
    CHECK(cuptiSubscribe(&subscriber, print_callback, "late") == 39);
    OK(cuptiActivityEnable(CUPTI_ACTIVITY_KIND_MEMCPY));
}

int main(int argc, char **argv) {
    SCENARIO(records);
    SCENARIO(unfinished);
    SCENARIO(always_busy);
    SCENARIO(full_buffer);
    SCENARIO(callbacks);
    SCENARIO(use_in_child);
    SCENARIO(serialising_kind);
    SCENARIO(null_buffer);
    SCENARIO(flush_in_callback);
    SCENARIO(early_flush);
    SCENARIO(second_clock);
    SCENARIO(late_clock);
    SCENARIO(finalize);
    SCENARIO(use_after_refusal);
    return 2;
}
