#include "shared_memory.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>

#define THREAD_RING_BYTES (1U << 20)
#define DEVICE_RING_BYTES (32U << 20)
#define SMALL_SLOT_COUNT 16U
#define SMALL_DEVICE_RING_BYTES (4U << 20)
/* The share of a limited address space that the rings may take. */
#define ADDRESS_SPACE_DIVISOR 32
/* The owner of a slot whose ring is not mapped. */
#define RESERVED_TID UINT32_MAX

struct shared_header *shared;

static uint32_t slot_count = THREAD_SLOTS_MAX;
/* The addresses of later rings have been given back to the job. */
static uint32_t mapped_slots = THREAD_SLOTS_MAX;
static uint64_t device_ring_bytes = DEVICE_RING_BYTES;

static uint64_t total_bytes(void) {
    return shared_ring_offset(THREAD_RING_BYTES, slot_count) + device_ring_bytes;
}

static uint64_t soft_limit(int resource) {
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 ? limit.rlim_cur : 0;
}

/* Growing a memfd past the file size limit would kill the job with SIGXFSZ. A child's rings replace
 * its parent's, so they take no more address space. */
static bool fits_limits(void) {
    return total_bytes() <= soft_limit(RLIMIT_FSIZE) &&
           (shared || total_bytes() <= soft_limit(RLIMIT_AS) / ADDRESS_SPACE_DIVISOR);
}

bool shared_memory_is_allowed(void) {
    if (!shared && !fits_limits()) {
        mapped_slots = slot_count = SMALL_SLOT_COUNT;
        device_ring_bytes = SMALL_DEVICE_RING_BYTES;
    }
    return fits_limits();
}

static char *ring_data(uint32_t ring) {
    return (char *)shared + shared_ring_offset(THREAD_RING_BYTES, ring);
}

static bool replace_range(char *start, const char *end, int flags, int fd) {
    return mmap(start, (size_t)(end - start), PROT_READ | PROT_WRITE,
                MAP_SHARED | MAP_FIXED | flags, fd,
                fd < 0 ? 0 : start - (char *)shared) != MAP_FAILED;
}

static bool replace_rings(int flags, int fd) {
    char *end = (char *)shared + total_bytes();
    if (mapped_slots == slot_count)
        return replace_range((char *)shared, end, flags, fd);
    return replace_range((char *)shared, ring_data(mapped_slots), flags, fd) &&
           replace_range(ring_data(slot_count), end, flags, fd);
}

static void *map_rings(int fd) {
    if (!shared)
        return mmap(NULL, total_bytes(), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    return replace_rings(0, fd) ? shared : MAP_FAILED;
}

int shared_memory_create(void) {
    if (!shared_memory_is_allowed())
        return -1;
    int fd = (int)syscall(SYS_memfd_create, "gpuwhy", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (fd < 0)
        return -1;
    void *memory = MAP_FAILED;
    if (ftruncate(fd, (off_t)total_bytes()) == 0 &&
        fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0)
        memory = map_rings(fd);
    if (memory == MAP_FAILED) {
        close_quietly(fd);
        return -1;
    }
    shared = memory;
    madvise(shared, shared_ring_offset(THREAD_RING_BYTES, mapped_slots), MADV_DONTDUMP);
    madvise(ring_data(slot_count), device_ring_bytes, MADV_DONTDUMP);
    for (uint32_t slot = mapped_slots; slot < slot_count; slot++)
        shared->slots[slot].tid = RESERVED_TID;
    shared->magic = SHARED_MAGIC;
    shared->version = SHARED_VERSION;
    shared->slot_count = slot_count;
    shared->thread_ring_bytes = THREAD_RING_BYTES;
    shared->device_ring_bytes = device_ring_bytes;
    return fd;
}

/* Shared with nobody: private memory would count against the child's RLIMIT_DATA. */
void shared_memory_abandon(void) {
    if (shared)
        replace_rings(MAP_ANONYMOUS | MAP_NORESERVE, -1);
}

static bool reserve_slot(uint32_t slot) {
    uint32_t nobody = 0;
    return slot >= atomic_load(&shared->slots_used) &&
           atomic_compare_exchange_strong(&shared->slots[slot].tid, &nobody, RESERVED_TID);
}

void shared_memory_shrink_to_limit(void) {
    if (!shared || total_bytes() <= soft_limit(RLIMIT_AS) / ADDRESS_SPACE_DIVISOR)
        return;
    uint32_t end = mapped_slots;
    uint32_t first = end;
    while (first > SMALL_SLOT_COUNT && reserve_slot(first - 1))
        first--;
    if (first == end)
        return;
    mapped_slots = first;
    munmap(ring_data(first), (size_t)(end - first) * THREAD_RING_BYTES);
}

uint32_t shared_memory_slot_count(void) {
    return mapped_slots;
}

struct ring_writer shared_memory_thread_ring(uint32_t slot) {
    return (struct ring_writer){&shared->slots[slot].ring, ring_data(slot), THREAD_RING_BYTES, 0};
}

struct ring_writer shared_memory_device_ring(void) {
    return (struct ring_writer){&shared->device_ring, ring_data(slot_count), device_ring_bytes, 0};
}
