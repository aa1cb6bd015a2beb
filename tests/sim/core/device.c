#include "core/device.h"

#include "core/call.h"
#include "core/log.h"
#include "core/os.h"
#include "core/settings.h"
#include "core/usage.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static struct sim_device devices[SIM_DEVICE_COUNT];
static _Atomic CUresult start_status = CUDA_ERROR_NOT_INITIALIZED;
static bool forked;
static _Thread_local bool injecting;
static _Thread_local struct sim_device *current;

static void disable_in_child(void) {
    forked = true;
    start_status = CUDA_ERROR_NOT_INITIALIZED;
}

static bool devices_hidden(void) {
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    return visible && visible[0] != '0' && strncmp(visible, "GPU-", 4) != 0;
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
    if (devices_hidden())
        return CUDA_ERROR_NO_DEVICE;
    sim_log_start();
    sim_usage_start();
    for (int i = 0; i < SIM_DEVICE_COUNT; i++) {
        devices[i].index = i;
        devices[i].context_id = i + 1;
    }
    injecting = true;
    inject();
    injecting = false;
    for (int i = 0; sim_observer && i < SIM_DEVICE_COUNT; i++)
        sim_observer->device_found(&devices[i]);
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

struct sim_device *sim_device_at(int index) {
    return index >= 0 && index < SIM_DEVICE_COUNT ? &devices[index] : NULL;
}

struct sim_device *sim_current_device(void) {
    return current;
}

void sim_set_current_device(struct sim_device *device) {
    current = device;
}

void sim_activate_context(struct sim_device *device) {
    if (!atomic_exchange(&device->context_active, true) && sim_observer)
        sim_observer->context_created(device);
}
