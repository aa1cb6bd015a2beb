#include "device_identity.h"

#include "loaded_objects.h"
#include "shared_memory.h"

#include <dlfcn.h>
#include <errno.h>

/* The library's own keys for texts are odd. */
#define NAME_KEY 1U

static struct {
    int (*get_count)(int *count);
    int (*get)(int *device, int ordinal);
    int (*get_current)(int *device);
    int (*get_name)(char *name, int size, int device);
    int (*get_uuid)(uint8_t *uuid, int device);
} driver;

void device_identity_prepare(void) {
    void *library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
#define RESOLVE(member, name) (driver.member = (__typeof__(driver.member))dlsym(library, name))
    if (library) {
        RESOLVE(get_count, "cuDeviceGetCount");
        RESOLVE(get, "cuDeviceGet");
        RESOLVE(get_current, "cuCtxGetDevice");
        RESOLVE(get_name, "cuDeviceGetName");
        RESOLVE(get_uuid, "cuDeviceGetUuid_v2");
    }
#undef RESOLVE
    dlerror();
}

void device_identity_list(void) {
    int count = 0;
    if (shared->gpu_count || !driver.get_count || !driver.get || !driver.get_uuid ||
        driver.get_count(&count) != 0 || count < 0 || count > (int)SHARED_GPUS_MAX)
        return;
    for (int ordinal = 0; ordinal < count; ordinal++) {
        int device = 0;
        if (driver.get(&device, ordinal) != 0 ||
            driver.get_uuid(shared->gpu_uuids[ordinal], device) != 0)
            return;
    }
    atomic_store(&shared->gpu_count, (uint32_t)count);
}

static void ask_for_current(struct record_device *device, char *name, int size) {
    int ordinal = 0;
    if (!driver.get_current || driver.get_current(&ordinal) != 0)
        return;
    device->id = (uint32_t)ordinal;
    if (driver.get_name)
        driver.get_name(name, size, ordinal);
    if (driver.get_uuid)
        driver.get_uuid(device->uuid, ordinal);
}

void device_identity_record(void) {
    int saved_errno = errno;
    struct record_device device = {.name = NAME_KEY};
    char name[128] = "";
    device_identity_prepare();
    device_identity_list();
    ask_for_current(&device, name, sizeof name - 1);
    struct ring_writer ring = shared_memory_device_ring();
    struct loaded_object library;
    if (object_named("libcuda.so", &library))
        ring_write_text(&ring, RECORD_MODULE, 0, library.path, strlen(library.path));
    ring_write_text(&ring, RECORD_NAME, NAME_KEY, name, strlen(name));
    ring_write(&ring, RECORD_DEVICE, &device, sizeof device);
    errno = saved_errno;
}
