#include "device_identity.h"

#include "loaded_objects.h"
#include "shared_memory.h"

#include <dlfcn.h>
#include <errno.h>

/* The library's own keys for texts are odd. */
#define NAME_KEY 1U

/* These queries neither start CUDA nor change its state. */
static void ask_driver(void *driver, struct record_device *device, char *name, int size) {
    int (*get_device)(int *) = (int (*)(int *))dlsym(driver, "cuCtxGetDevice");
    int (*get_name)(char *, int, int) = (int (*)(char *, int, int))dlsym(driver, "cuDeviceGetName");
    int (*get_uuid)(uint8_t *, int) = (int (*)(uint8_t *, int))dlsym(driver, "cuDeviceGetUuid_v2");
    int ordinal = 0;
    if (!get_device || get_device(&ordinal) != 0)
        return;
    device->id = (uint32_t)ordinal;
    if (get_name)
        get_name(name, size, ordinal);
    if (get_uuid)
        get_uuid(device->uuid, ordinal);
}

void device_identity_record(void) {
    int saved_errno = errno;
    struct record_device device = {.name = NAME_KEY};
    char name[128] = "";
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    if (driver)
        ask_driver(driver, &device, name, sizeof name - 1);
    dlerror();
    struct ring_writer ring = shared_memory_device_ring();
    struct loaded_object library;
    if (object_named("libcuda.so", &library))
        ring_write_text(&ring, RECORD_MODULE, 0, library.path, strlen(library.path));
    ring_write_text(&ring, RECORD_NAME, NAME_KEY, name, strlen(name));
    ring_write(&ring, RECORD_DEVICE, &device, sizeof device);
    errno = saved_errno;
}
