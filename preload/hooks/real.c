#include "hooks/real.h"

#include "hooks/older_libc.h"

#include <dlfcn.h>
#include <errno.h>

void *real_resolve(struct hook *hook) {
    int saved_errno = errno;
    void *real = NULL;
    /* On older glibc, plain dlsym finds the condition variables of before 2.3.2. */
    if (starts_with(hook->name, "pthread_cond_"))
        real = dlvsym(RTLD_NEXT, hook->name, "GLIBC_2.3.2");
    if (!real)
        real = dlsym(RTLD_NEXT, hook->name);
    if (!real)
        real = older_libc_stand_in(hook->name);
    atomic_store_explicit(&hook->real, real, memory_order_relaxed);
    errno = saved_errno;
    return real;
}

void real_resolve_all(void) {
    for (struct hook *hook = __start_gpuwhy_hooks; hook < __stop_gpuwhy_hooks; hook++)
        if (hook->in_libc)
            real_function(hook);
}

void real_list_names(struct shared_header *header) {
    size_t used = 1; /* offset 0 is the empty name */
    for (struct hook *hook = __start_gpuwhy_hooks; hook < __stop_gpuwhy_hooks; hook++) {
        size_t size = strlen(hook->name) + 1;
        if (used + size > sizeof header->function_names)
            return;
        memcpy(header->function_names + used, hook->name, size);
        hook->name_offset = (uint16_t)used;
        used += size;
    }
}
