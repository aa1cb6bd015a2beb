#include "collect/process/targets.h"

#include "util/text.h"

/* A data set can have millions of files. Past the first limit a file is known by its folder and
 * extension, and past the second by its extension alone. */
#define PATHS_MAX 65536U
#define PATTERNS_MAX (2 * PATHS_MAX)
#define EXTENSION_LENGTH_MAX 12
/* Network filesystems are often mounted on first use. */
#define MOUNTS_LIFETIME (2 * SECOND)

static const char *const TERMINALS[] = {"/dev/pts/", "/dev/tty", "/dev/console", NULL};

static uint32_t find(const struct targets *targets, const char *path) {
    return map_get(&targets->by_path, hash_bytes(path, strlen(path)));
}

static void add_mount(struct targets *targets, struct writer *writer, const char *folder) {
    if (now_ns() >= targets->mounts_expiry) {
        mounts_free(&targets->mounts);
        targets->mounts = mounts_read(OWN_MOUNT_TABLE);
        targets->mounts_expiry = now_ns() + MOUNTS_LIFETIME;
    }
    const struct mount_point *point = mounts_find(&targets->mounts, folder);
    if (!point)
        return;
    struct mount mount = {writer_string(writer, point->path), writer_string(writer, point->type)};
    VEC_EACH (known, &writer->catalog.mounts)
        if (known->path == mount.path)
            return;
    WRITER_ADD(writer, ENTRY_MOUNT, mounts, mount);
}

static uint32_t find_or_add(struct targets *targets, struct writer *writer, enum target_kind kind,
                            const char *path) {
    uint32_t id = find(targets, path);
    if (id)
        return id;
    size_t folder_length = (size_t)(base_name(path) - path);
    AUTO_FREE char *folder = copy_bytes(path, folder_length - (folder_length > 1));
    struct target target = {kind, writer_string(writer, path), writer_string(writer, folder)};
    if (kind == TARGET_FILE && !starts_with(path, "/**/"))
        add_mount(targets, writer, folder);
    id = WRITER_ADD(writer, ENTRY_TARGET, targets, target);
    map_put(&targets->by_path, hash_bytes(path, strlen(path)), id);
    return id;
}

static uint32_t add_file(struct targets *targets, struct writer *writer, const char *path) {
    if (targets->by_path.count < PATHS_MAX || find(targets, path))
        return find_or_add(targets, writer, TARGET_FILE, path);
    const char *name = base_name(path);
    const char *extension = strrchr(name, '.');
    if (!extension || strlen(extension) > EXTENSION_LENGTH_MAX || extension[1] < 'A')
        extension = "";
    char *pattern = format_text("%.*s*%s", (int)(name - path), path, extension);
    if (targets->by_path.count >= PATTERNS_MAX && !find(targets, pattern)) {
        free(pattern);
        pattern = format_text("/**/*%s", extension);
    }
    uint32_t id = find_or_add(targets, writer, TARGET_FILE, pattern);
    free(pattern);
    return id;
}

static uint64_t inode_in(const char *link) {
    return strtoull(strchr(link, '[') + 1, NULL, 10) & INT64_MAX;
}

struct descriptor targets_describe(struct targets *targets, struct writer *writer,
                                   const char *link) {
    if (starts_with(link, "pipe:["))
        return (struct descriptor){find_or_add(targets, writer, TARGET_PIPE, "pipe"),
                                   inode_in(link)};
    if (starts_with(link, "socket:[")) {
        uint64_t inode = inode_in(link);
        if (targets->pairs[inode % SOCKET_PAIRS_KEPT].second == inode)
            inode = targets->pairs[inode % SOCKET_PAIRS_KEPT].first;
        return (struct descriptor){find_or_add(targets, writer, TARGET_SOCKET, "socket"), inode};
    }
    if (!link[0])
        return (struct descriptor){0, 0};
    if (matches_any(link, starts_with, TERMINALS))
        return (struct descriptor){find_or_add(targets, writer, TARGET_TERMINAL, link), 0};
    if (link[0] != '/' || (starts_with(link, "/dev/") && !starts_with(link, "/dev/shm/")))
        return (struct descriptor){find_or_add(targets, writer, TARGET_OTHER, link), 0};
    return (struct descriptor){add_file(targets, writer, link), 0};
}

void targets_add_socket_pair(struct targets *targets, uint64_t first, uint64_t second) {
    targets->pairs[second % SOCKET_PAIRS_KEPT].second = second;
    targets->pairs[second % SOCKET_PAIRS_KEPT].first = first & INT64_MAX;
}

void targets_free(struct targets *targets) {
    map_free(&targets->by_path);
    mounts_free(&targets->mounts);
}
