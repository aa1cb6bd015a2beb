#include "cupti/subscription.h"

#include "cupti_abi.h"
#include "loaded_objects.h"
#include "shared_memory.h"

#define FIRST_SHARING_VERSION 130300U
#define OFFSET_READINGS 5

/* Their usual profilers know only the interface for a lone client. */
static const char *const LONE_CLIENTS[] = {"libtorch_cpu.so", "libphi"};

static _Atomic enum { NONE, ALONE, SHARED, GIVEN_UP, GIVEN_UP_AND_BARRED } state;
static _Atomic bool has_company;
static void *handle;
static buffer_completion own_completion;
static _Atomic uint64_t clock_offset;

/* From the tightest of a few readings, in case the thread loses its core in one. */
static uint64_t measure_clock_offset(void) {
    uint64_t offset = 0;
    uint64_t tightest = UINT64_MAX;
    for (int i = 0; i < OFFSET_READINGS; i++) {
        uint64_t before = now_ns();
        uint64_t wall = clock_ns(CLOCK_REALTIME);
        uint64_t spread = now_ns() - before;
        if (spread < tightest) {
            tightest = spread;
            offset = wall - before - spread / 2;
        }
    }
    return offset;
}

/* CUPTI cannot be told to forget a clock, and other profilers take it to be the wall clock. */
static uint64_t steady_wall_clock(void) {
    return state >= GIVEN_UP ? clock_ns(CLOCK_REALTIME) : now_ns() + clock_offset;
}

/* One of several gets CUPTI's own wall clock, and so has to follow it when it is set. */
uint64_t subscription_clock_offset(void) {
    if (state == SHARED) {
        uint64_t offset = measure_clock_offset();
        if (offset - clock_offset + MILLISECOND > 2 * MILLISECOND)
            clock_offset = offset;
    }
    return clock_offset;
}

static int enable(int kind) {
    return cupti.ActivityEnable_v2(handle, kind, NULL);
}

static int enable_and_dump(int kind) {
    return cupti.ActivityEnableAndDump_v2(handle, kind, NULL);
}

static int disable(int kind) {
    return cupti.ActivityDisable_v2(handle, kind, NULL);
}

static int enable_runtime_call(uint32_t id, uint8_t is_on) {
    return cupti.ActivityEnableRuntimeApi_v2(handle, id, is_on);
}

static int enable_driver_call(uint32_t id, uint8_t is_on) {
    return cupti.ActivityEnableDriverApi_v2(handle, id, is_on);
}

static int next_record(uint8_t *buffer, size_t filled, const void **record) {
    return cupti.ActivityGetNextRecord_v2(handle, buffer, filled, record);
}

static int count_dropped(void *context, uint32_t stream, size_t *dropped) {
    return cupti.ActivityGetNumDroppedRecords_v2(handle, context, stream, dropped);
}

static void complete(uint8_t *buffer, size_t size, size_t filled, void *details) {
    (void)details;
    own_completion(NULL, 0, buffer, size, filled);
}

int subscription_join(void **subscriber, api_callback callback, const char *name) {
    uint64_t options[ABI_SUBSCRIBER_BYTES / sizeof(uint64_t)] = {sizeof options};
    options[ABI_SUBSCRIBER_NAME / sizeof(uint64_t)] = (uintptr_t)name;
    ((uint8_t *)options)[ABI_SUBSCRIBER_ALLOWS_OTHERS] = 1;
    return cupti.Subscribe_v2(subscriber, callback, NULL, options);
}

/* Under WSL, CUPTI's own clock is not the wall clock. */
static bool should_share(void) {
    bool can = shared->cupti_version >= FIRST_SHARING_VERSION && access("/dev/dxg", F_OK) != 0;
#define HAS(name, parameters) can = can && cupti.name;
    CUPTI_SHARING_FUNCTIONS(HAS)
    struct loaded_object library;
    for (size_t i = 0; can && !has_company && i < COUNT_OF(LONE_CLIENTS); i++)
        can = !object_named(LONE_CLIENTS[i], &library);
    return can;
}

static int set_up_shared(buffer_request request) {
    state = SHARED;
    cupti.ActivityEnable = enable;
    cupti.ActivityEnableAndDump = enable_and_dump;
    cupti.ActivityDisable = disable;
    cupti.ActivityEnableRuntimeApi = enable_runtime_call;
    cupti.ActivityEnableDriverApi = enable_driver_call;
    cupti.ActivityGetNextRecord = next_record;
    cupti.ActivityGetNumDroppedRecords = count_dropped;
    shared->cupti_lacks_tids =
        cupti.ActivitySetAttribute_v2(handle, ABI_ATTRIBUTE_THREAD_ID, &(size_t){sizeof(int)},
                                      &(int){ABI_THREAD_ID_SYSTEM}) != 0;
    return cupti.ActivityRegisterCallbacks_v2(handle, request, complete);
}

static int set_up_alone(buffer_request request) {
    state = ALONE;
    clock_offset -= clock_offset % MICROSECOND;
    if (cupti.ActivityRegisterTimestampCallback)
        cupti.ActivityRegisterTimestampCallback(steady_wall_clock);
    int error = cupti.SetThreadIdType(ABI_THREAD_ID_SYSTEM);
    return error ? error : cupti.ActivityRegisterCallbacks(request, own_completion);
}

/* Sharing also takes a recent driver, which only trying shows. */
int subscription_open(api_callback callback, buffer_request request, buffer_completion completion) {
    own_completion = completion;
    clock_offset = measure_clock_offset();
    bool shares = should_share() && subscription_join(&handle, callback, "gpuwhy") == 0;
    int error = shares ? 0 : cupti.Subscribe(&handle, callback, NULL);
    if (error)
        return error;
    error = shares ? set_up_shared(request) : set_up_alone(request);
    if (error)
        subscription_give_up();
    return error;
}

void *subscription_handle(void) {
    return handle;
}

static void ignore_call(void *data, uint32_t domain, uint32_t id, const void *call) {
    (void)data, (void)domain, (void)id, (void)call;
}

void subscription_give_up(void) {
    if (state == ALONE)
        cupti.SetThreadIdType(ABI_THREAD_ID_DEFAULT);
    cupti.Unsubscribe(handle);
    int error = state == SHARED ? cupti.Subscribe(&handle, ignore_call, NULL) : 0;
    if (state == SHARED && !error)
        cupti.Unsubscribe(handle);
    state = error ? GIVEN_UP_AND_BARRED : GIVEN_UP;
}

bool subscription_was_given_up(void) {
    return state >= GIVEN_UP;
}

bool subscription_bars_old_clients(void) {
    return state == GIVEN_UP_AND_BARRED;
}

bool subscription_expect_company(void) {
    has_company = true;
    return state != ALONE;
}
