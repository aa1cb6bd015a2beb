#include "collect/gpu_meter.h"

#include "util/text.h"

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>

#define LIBRARY "libnvidia-ml.so.1"
#define READING_PERIOD (100 * MILLISECOND)
/* A reading is of NVML's last whole period, which on recent GPUs is 1/6 s. */
#define READING_LAG (SECOND / 6)
#define DEVICES_MAX 64U

struct nvml {
    int (*find_device)(const char *uuid, void **handle);
    int (*read_rates)(void *handle, unsigned percentages[2]);
};

struct watched {
    uint32_t device;
    char uuid[48];
    void *handle;
    int64_t read_at;
};

/* Static, since the thread may be stuck in NVML when the collector ends. */
static struct {
    pthread_mutex_t lock;
    char *beside_driver;
    struct watched devices[DEVICES_MAX];
    _Atomic size_t count;
    VEC(struct utilization) readings;
} meter = {.lock = PTHREAD_MUTEX_INITIALIZER};

static bool load_nvml(struct nvml *nvml) {
    void *library = dlopen(meter.beside_driver, RTLD_LAZY);
    library = library ? library : dlopen(LIBRARY, RTLD_LAZY);
    if (!library)
        return false;
    int (*start)(void) = (int (*)(void))dlsym(library, "nvmlInit_v2");
    nvml->find_device = (__typeof__(nvml->find_device))dlsym(library, "nvmlDeviceGetHandleByUUID");
    nvml->read_rates =
        (__typeof__(nvml->read_rates))dlsym(library, "nvmlDeviceGetUtilizationRates");
    return start && nvml->find_device && nvml->read_rates && start() == 0;
}

static void read_device(const struct nvml *nvml, struct watched *watched) {
    unsigned percentages[2] = {0, 0};
    bool is_read = (watched->handle || nvml->find_device(watched->uuid, &watched->handle) == 0) &&
                   nvml->read_rates(watched->handle, percentages) == 0;
    int64_t until = now_ns() - READING_LAG;
    /* After a hold-up, a reading does not speak for all the time since the last. */
    int64_t from = MAX(watched->read_at, until - 2 * READING_PERIOD);
    watched->read_at = until;
    if (!is_read || from <= 0)
        return;
    pthread_mutex_lock(&meter.lock);
    VEC_PUSH(&meter.readings,
             (struct utilization){from, until, watched->device, MIN(percentages[0], 100)});
    pthread_mutex_unlock(&meter.lock);
}

static void *run_meter(void *unused) {
    struct nvml nvml;
    if (!load_nvml(&nvml))
        return unused;
    for (;;) {
        for (size_t i = 0; i < meter.count; i++)
            read_device(&nvml, &meter.devices[i]);
        nanosleep(&(struct timespec){0, READING_PERIOD}, NULL);
    }
}

static void start_meter(const char *driver) {
    meter.beside_driver = format_text("%.*s" LIBRARY, (int)(base_name(driver) - driver), driver);
    sigset_t all;
    sigset_t previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    pthread_t thread;
    if (pthread_create(&thread, NULL, run_meter, NULL) == 0)
        pthread_detach(thread);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
}

void gpu_meter_watch(uint32_t device, const char *uuid, const char *driver) {
    for (size_t i = 0; i < meter.count; i++)
        if (meter.devices[i].device == device)
            return;
    if (meter.count == DEVICES_MAX)
        return;
    meter.devices[meter.count].device = device;
    snprintf(meter.devices[meter.count].uuid, sizeof meter.devices->uuid, "%s", uuid);
    if (meter.count++ == 0)
        start_meter(driver);
}

void gpu_meter_drain(struct writer *writer) {
    pthread_mutex_lock(&meter.lock);
    VEC_EACH (reading, &meter.readings)
        writer_event(writer, &(struct event){.type = EVENT_UTILIZATION, .utilization = *reading});
    meter.readings.count = 0;
    pthread_mutex_unlock(&meter.lock);
}

void gpu_meter_finish(struct writer *writer) {
    gpu_meter_drain(writer);
}
