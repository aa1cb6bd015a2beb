#include "model/catalog.h"

#include "util/text.h"
#include "util/time.h"

void catalog_init(struct catalog *catalog) {
    *catalog = (struct catalog){0};
    VEC_PUSH(&catalog->strings, copy_bytes("", 0));
    VEC_EXTEND(&catalog->frames, 1);
    VEC_EXTEND(&catalog->stacks, 1);
    VEC_EXTEND(&catalog->targets, 1);
    VEC_EXTEND(&catalog->processes, 1);
    VEC_EXTEND(&catalog->threads, 1);
    VEC_EXTEND(&catalog->devices, 1);
    VEC_EXTEND(&catalog->streams, 1);
    VEC_EXTEND(&catalog->mounts, 1);
    VEC_EXTEND(&catalog->software, 1);
    VEC_EXTEND(&catalog->exits, 1);
    VEC_EXTEND(&catalog->facts, 1);
}

void catalog_free(struct catalog *catalog) {
    texts_free(&catalog->strings);
    VEC_FREE(&catalog->frames);
    VEC_FREE(&catalog->stacks);
    VEC_FREE(&catalog->targets);
    VEC_FREE(&catalog->processes);
    VEC_FREE(&catalog->threads);
    VEC_FREE(&catalog->devices);
    VEC_FREE(&catalog->streams);
    VEC_FREE(&catalog->mounts);
    VEC_FREE(&catalog->software);
    VEC_FREE(&catalog->exits);
    VEC_FREE(&catalog->facts);
    VEC_FREE(&catalog->history.digests);
    VEC_FREE(&catalog->history.collectives);
}

const char *catalog_filesystem(const struct catalog *catalog, const char *folder) {
    const char *type = NULL;
    /* Devices have no mount on record, and are not on the root's filesystem. */
    size_t longest = is_within(folder, "/dev") ? strlen("/") : 0;
    VEC_EACH (mount, &catalog->mounts) {
        const char *path = catalog_text(catalog, mount->path);
        if (strlen(path) > longest && is_within(folder, path)) {
            longest = strlen(path);
            type = catalog_text(catalog, mount->type);
        }
    }
    return type;
}

const char *catalog_versions(const struct catalog *catalog, uint32_t process) {
    uint32_t versions = 0;
    VEC_EACH (software, &catalog->software)
        versions = software->process == process ? software->versions : versions;
    return catalog_text(catalog, versions);
}

const char *catalog_fact(const struct catalog *catalog, uint32_t process, uint32_t device,
                         const char *name) {
    const char *value = NULL;
    for (size_t i = catalog->facts.count; !value && i-- > 1;) {
        const struct facts *facts = &catalog->facts.items[i];
        if (facts->process == process && facts->device == device)
            value = listed_value(catalog_text(catalog, facts->lines), name);
    }
    return value;
}

bool catalog_is_superseded(const struct catalog *catalog, uint32_t device) {
    for (size_t later = device + 1; !catalog_is_imported(catalog) && later < catalog->devices.count;
         later++)
        if (devices_are_alike(&catalog->devices.items[device], &catalog->devices.items[later]))
            return true;
    return false;
}

const char *catalog_job_title(const struct catalog *catalog) {
    uint32_t title = 0;
    for (size_t id = 1; id < catalog->processes.count; id++)
        if (catalog->processes.items[id].pid == catalog->processes.items[1].pid)
            title = catalog->processes.items[id].title;
    return catalog_text(catalog, title);
}

int64_t catalog_number(const struct catalog *catalog, uint32_t process, const char *name) {
    const char *value = catalog_fact(catalog, process, 0, name);
    int64_t number = value ? strtoll(value, NULL, 10) : 0;
    return number > 0 && number < END_OF_TIME ? number : 0;
}

int catalog_exit_status(const struct catalog *catalog, uint32_t process) {
    for (size_t i = catalog->exits.count; i-- > 1;)
        if (catalog->exits.items[i].process == process)
            return (int)catalog->exits.items[i].status;
    return -1;
}
