#include "loaded_objects.h"

#include <link.h>

struct search {
    const void *address;
    const char *prefix;
    struct loaded_object *found;
};

static int visit(struct dl_phdr_info *info, size_t size, void *context) {
    (void)size;
    struct search *search = context;
    struct loaded_object object = {info->dlpi_name, info->dlpi_addr, UINTPTR_MAX, 0};
    for (int i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        uintptr_t start = info->dlpi_addr + segment->p_vaddr;
        if (segment->p_type != PT_LOAD)
            continue;
        if (start < object.start)
            object.start = start;
        if (start + segment->p_memsz > object.end)
            object.end = start + segment->p_memsz;
    }
    bool matches = search->prefix ? starts_with(base_name(object.path), search->prefix)
                                  : object_contains(&object, search->address);
    if (matches)
        *search->found = object;
    return matches;
}

bool object_at(const void *address, struct loaded_object *object) {
    return dl_iterate_phdr(visit, &(struct search){address, NULL, object}) != 0;
}

bool object_named(const char *prefix, struct loaded_object *object) {
    return dl_iterate_phdr(visit, &(struct search){NULL, prefix, object}) != 0;
}
