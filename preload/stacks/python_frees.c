#include "stacks/python_frees.h"

#define COUNT_BUCKETS 1024U

typedef void (*deallocator)(void *object);

static HOT_DATA deallocator _Atomic *type_slot;
static deallocator deallocate;
static HOT_DATA _Atomic uint64_t total = 1;
static _Atomic uint32_t counts[COUNT_BUCKETS];

static _Atomic uint32_t *count_for(const void *code) {
    return &counts[hash_mix(0, (uintptr_t)code) % COUNT_BUCKETS];
}

static void count_and_deallocate(void *code) {
    atomic_fetch_add(count_for(code), 1);
    atomic_fetch_add(&total, 1);
    deallocate(code);
}

void python_frees_watch(char *code_type) {
    static atomic_flag watching = ATOMIC_FLAG_INIT;
    if (atomic_flag_test_and_set(&watching))
        return;
    type_slot = (deallocator _Atomic *)(code_type + PY_TYPE_DEALLOCATOR);
    deallocate = *type_slot;
    *type_slot = count_and_deallocate;
}

HOT uint64_t python_frees_total(void) {
    bool watched =
        type_slot && atomic_load_explicit(type_slot, memory_order_relaxed) == count_and_deallocate;
    return watched ? atomic_load_explicit(&total, memory_order_relaxed) : 0;
}

uint32_t python_frees_at(const void *code) {
    return atomic_load_explicit(count_for(code), memory_order_relaxed);
}
