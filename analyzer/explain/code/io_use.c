#include "explain/code/io_use.h"

#include "frameworks/packages.h"
#include "util/text.h"

/* A single write this large, to a file whose name says nothing, is not a line of a log. */
#define STATE_WRITE_BYTES (1U << 20)
#define NEIGHBOURS 8U

enum contents { CONTENTS_UNKNOWN, CONTENTS_SYSTEM, CONTENTS_TEXT, CONTENTS_STATE, CONTENTS_MEDIA };

static const char *const SYSTEM_FOLDERS[] = {"/proc/", "/sys/", "/etc/", "/usr/lib/", NULL};
static const char *const SYSTEM_PARTS[] = {"/__pycache__/", ".so.", NULL};
static const char *const CODE_ENDINGS[] = {".py", ".pyc", ".so", NULL};
static const char *const TEXT_ENDINGS[] = {".log",   ".txt", ".csv", ".tsv",  ".json",
                                           ".jsonl", ".out", ".err", ".yaml", NULL};
static const char *const STATE_ENDINGS[] = {".pt",  ".pth",      ".ckpt",    ".safetensors",
                                            ".bin", ".npy",      ".npz",     ".pkl",
                                            ".h5",  ".pdparams", ".msgpack", NULL};
static const char *const MEDIA_ENDINGS[] = {".png",  ".jpg",     ".jpeg", ".webp", ".tif",
                                            ".tiff", ".gif",     ".wav",  ".flac", ".mp3",
                                            ".mp4",  ".parquet", NULL};
static const char *const STATE_PARTS[] = {"checkpoint", "ckpt", NULL};

static enum contents guess_contents(const char *path) {
    if (matches_any(path, starts_with, SYSTEM_FOLDERS) ||
        matches_any(path, contains, SYSTEM_PARTS) || matches_any(path, contains, PACKAGE_FOLDERS) ||
        matches_any(path, ends_with, CODE_ENDINGS))
        return CONTENTS_SYSTEM;
    if (matches_any(path, ends_with, TEXT_ENDINGS) || contains(path, "tfevents"))
        return CONTENTS_TEXT;
    if (matches_any(path, ends_with, STATE_ENDINGS) ||
        matches_any(base_name(path), contains, STATE_PARTS))
        return CONTENTS_STATE;
    return matches_any(path, ends_with, MEDIA_ENDINGS) ? CONTENTS_MEDIA : CONTENTS_UNKNOWN;
}

static uint8_t *contents_of(struct io_uses *uses, uint32_t target) {
    while (uses->contents.count <= target) {
        uint32_t path = uses->catalog->targets.items[uses->contents.count].path;
        VEC_PUSH(&uses->contents, (uint8_t)guess_contents(catalog_text(uses->catalog, path)));
    }
    return &uses->contents.items[target];
}

static bool is_output(unsigned kind) {
    return kind == CALL_WRITE || kind == CALL_FLUSH || kind == CALL_FSYNC;
}

static enum io_use use_of(struct io_uses *uses, const struct call *call, bool output) {
    uint32_t kind = uses->catalog->targets.items[call->target].kind;
    if (output && ((call->flags & CALL_STANDARD_STREAM) || kind == TARGET_TERMINAL))
        return USE_WRITE_LOG;
    if (kind != TARGET_FILE)
        return kind == TARGET_OTHER && (call->target || call->kind == CALL_OPEN) ? USE_LOCAL
                                                                                 : USE_NONE;
    uint8_t contents = *contents_of(uses, call->target);
    if (contents == CONTENTS_SYSTEM || (output && contents == CONTENTS_MEDIA))
        return USE_LOCAL;
    return !output ? USE_READ_DATA : contents == CONTENTS_STATE ? USE_WRITE_STATE : USE_WRITE_LOG;
}

enum io_use io_use_observe(struct io_uses *uses, const struct call *call) {
    if (call->kind != CALL_READ && !is_output(call->kind))
        return USE_NONE;
    uint8_t *contents = contents_of(uses, call->target);
    if (call->kind == CALL_WRITE && call->count == 1 && call->bytes >= STATE_WRITE_BYTES &&
        *contents == CONTENTS_UNKNOWN)
        *contents = CONTENTS_STATE;
    return use_of(uses, call, is_output(call->kind));
}

/* The kind of the nearest call on the same file, or 0. */
static unsigned neighbour_kind(const struct lane *lane, size_t index) {
    const struct call *call = &lane->calls.items[index];
    for (size_t distance = 1; distance <= NEIGHBOURS; distance++) {
        size_t other = call->kind == CALL_OPEN ? index + distance : index - distance;
        if (other >= lane->calls.count)
            break;
        if (lane->calls.items[other].target == call->target)
            return lane->calls.items[other].kind;
    }
    return 0;
}

enum io_use io_use_in_lane(struct io_uses *uses, const struct lane *lane, size_t index) {
    const struct call *call = &lane->calls.items[index];
    if (call->kind == CALL_OPEN || call->kind == CALL_CLOSE) {
        unsigned neighbour = neighbour_kind(lane, index);
        /* With no name to go by, a file that is neither read nor written is not taken for data. */
        bool is_unnamed = call->target && catalog_is_imported(uses->catalog);
        return is_unnamed && neighbour != CALL_READ && !is_output(neighbour)
                   ? USE_LOCAL
                   : use_of(uses, call, is_output(neighbour));
    }
    if (call->kind == CALL_READ || is_output(call->kind))
        return use_of(uses, call, is_output(call->kind));
    return USE_NONE;
}

bool io_use_follows_samples(struct io_uses *uses, const struct lane *lane, size_t index) {
    uint64_t bytes = 0;
    for (size_t back = 1; back <= MIN(index, NEIGHBOURS) &&
                          io_use_in_lane(uses, lane, index - back) == USE_READ_DATA;
         back++)
        bytes += lane->calls.items[index - back].bytes;
    return bytes >= SAMPLE_BYTES_MIN;
}

void io_uses_free(struct io_uses *uses) {
    VEC_FREE(&uses->contents);
}
