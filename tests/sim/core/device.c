#include "core/device.h"

#include "core/call.h"
#include "core/log.h"
#include "core/os.h"
#include "core/settings.h"
#include "core/usage.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>

static struct sim_device devices[SIM_MOST_GPUS];
static int device_count;
static _Atomic CUresult start_status = CUDA_ERROR_NOT_INITIALIZED;
static bool forked;
static _Thread_local bool injecting;
static _Thread_local struct sim_device *current;

static void disable_in_child(void) {
    forked = true;
    start_status = CUDA_ERROR_NOT_INITIALIZED;
}

/* Like the real driver, carries on in silence if the library is missing or declines. */
static void inject(void) {
    const char *path = getenv("CUDA_INJECTION64_PATH");
    if (!path || !*path || sim_settings.ignore_injection)
        return;
    void *library = dlopen(path, RTLD_NOW);
    int (*initialize)(void) = library ? (int (*)(void))dlsym(library, "InitializeInjection") : NULL;
    if (initialize)
        initialize();
}

static CUresult start(void) {
    pthread_atfork(NULL, NULL, disable_in_child);
    sim_settings_read();
    const struct sim_gpu *visible[SIM_MOST_GPUS];
    CUresult result = sim_visible_gpus(visible, &device_count);
    if (result != CUDA_SUCCESS)
        return result;
    sim_log_start();
    sim_usage_start();
    for (int i = 0; i < device_count; i++) {
        devices[i].gpu = visible[i];
        devices[i].index = i;
    }
    injecting = true;
    inject();
    injecting = false;
    if (sim_observer)
        sim_observer->devices_found();
    return CUDA_SUCCESS;
}

CUresult sim_start_status(void) {
    if (injecting)
        sim_abort("misuse: CUDA was called inside InitializeInjection");
    return start_status;
}

CUresult sim_start(void) {
    static sim_mutex mutex;
    if (sim_start_status() != CUDA_ERROR_NOT_INITIALIZED || forked)
        return start_status;
    sim_lock(&mutex);
    if (start_status == CUDA_ERROR_NOT_INITIALIZED)
        start_status = start();
    sim_unlock(&mutex);
    return start_status;
}

bool sim_is_started(void) {
    return start_status == CUDA_SUCCESS;
}

bool sim_forked_after_start(void) {
    return forked;
}

int sim_device_count(void) {
    return device_count;
}

struct sim_device *sim_device_at(int index) {
    return index >= 0 && index < device_count ? &devices[index] : NULL;
}

struct sim_device *sim_current_device(void) {
    return current;
}

void sim_set_current_device(struct sim_device *device) {
    current = device;
}

/* Contexts are numbered as they are made, so an id says nothing about the device. */
void sim_activate_context(struct sim_device *device) {
    static sim_mutex mutex;
    static uint32_t last_context_id;
    if (device->context_active)
        return;
    sim_lock(&mutex);
    bool is_new = !device->context_active;
    if (is_new)
        device->context_id = ++last_context_id;
    device->context_active = true;
    sim_unlock(&mutex);
    sim_usage_note_memory(device);
    if (is_new && sim_observer)
        sim_observer->context_created(device);
}

CUresult sim_can_access_peer(int *can, int index, int peer_index) {
    if (!sim_device_at(index) || !sim_device_at(peer_index))
        return CUDA_ERROR_INVALID_DEVICE;
    return SIM_ANSWER(can, index != peer_index && !devices[index].gpu->instance_id);
}

CUresult sim_set_peer_access(int peer_index, bool enable) {
    int can = 0;
    if (sim_can_access_peer(&can, current->index, peer_index) != CUDA_SUCCESS || !can)
        return CUDA_ERROR_INVALID_DEVICE;
    uint32_t bit = 1U << peer_index;
    if (!enable)
        return atomic_fetch_and(&current->enabled_peers, ~bit) & bit
                   ? CUDA_SUCCESS
                   : CUDA_ERROR_PEER_ACCESS_NOT_ENABLED;
    sim_activate_context(&devices[peer_index]);
    return atomic_fetch_or(&current->enabled_peers, bit) & bit
               ? CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED
               : CUDA_SUCCESS;
}
