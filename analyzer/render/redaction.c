#include "render/redaction.h"

#include "util/map.h"
#include "util/text.h"

#include <ctype.h>

#define PATH_ENDS " \t\n\"'(),;:"

static const char *const LIBRARY_FOLDERS[] = {"site-packages/", "dist-packages/", "/lib/python3.",
                                              NULL};
/* These say nothing of the user, and advice names them. */
static const char *const PUBLIC_PATHS[] = {"/dev/null",       "/dev/shm", "/dev/nvidia", "/dev/dxg",
                                           "/usr/local/cuda", "/.local",  NULL};

static struct {
    bool is_on;
    struct map known; /* from a text's hash to its stand-in's place, plus one */
    VEC(char *) stand_ins;
    size_t longest;
    unsigned numbers;
} hidden;

static uint64_t extend_hash(uint64_t hash, char byte) {
    return (hash ^ (uint8_t)byte) * 0x100000001b3ULL + 1;
}

static uint64_t hash_of(const char *text, size_t length) {
    uint64_t hash = 0;
    for (size_t i = 0; i < length; i++)
        hash = extend_hash(hash, text[i]);
    return hash;
}

static const char *find(const char *text, size_t length) {
    uint32_t place = map_get(&hidden.known, hash_of(text, length));
    return place ? hidden.stand_ins.items[place - 1] : NULL;
}

static const char *hide_as(const char *text, size_t length, const char *stand_in) {
    hidden.is_on = true;
    if (length > 1 && !find(text, length)) {
        map_put(&hidden.known, hash_of(text, length),
                1 + (uint32_t)VEC_PUSH(&hidden.stand_ins, format_text("%s", stand_in)));
        hidden.longest = MAX(hidden.longest, length);
    }
    return find(text, length);
}

static const char *hide(const char *text, size_t length, const char *kind, const char *extension) {
    const char *known = find(text, length);
    if (known)
        return known;
    char stand_in[64];
    snprintf(stand_in, sizeof stand_in, "%s%u%.12s", kind, ++hidden.numbers, extension);
    return hide_as(text, length, stand_in);
}

/* A report names a file by its path or by its last part, and both must be known for the same file.
 * A last part with no extension could be any word. */
static void hide_file(const char *path) {
    static const char *const EXTENSIONS[] = {".py", ".c",    ".cc",     ".cpp", ".cu",  ".h", ".so",
                                             ".gz", ".json", ".sqlite", ".log", ".txt", NULL};
    const char *name = base_name(path);
    const char *stand_in = hide(path, strlen(path), "file",
                                matches_any(name, ends_with, EXTENSIONS) ? strrchr(name, '.') : "");
    if (stand_in && strchr(name, '.'))
        hide_as(name, strlen(name), stand_in);
}

static void hide_code(const char *path) {
    for (const char *const *folder = LIBRARY_FOLDERS; *folder; folder++) {
        const char *inside = strstr(path, *folder);
        inside = inside ? strchr(inside + strlen(*folder) - 1, '/') : NULL;
        if (inside) {
            hide_as(path, strlen(path), inside + 1);
            return;
        }
    }
    if (path[0] != '<' || strchr(path, '/'))
        hide_file(path);
}

void redaction_add_path(const char *path) {
    hidden.is_on = true;
    if (strpbrk(path, "/."))
        hide_file(path);
}

void redaction_add_host(const char *name) {
    hide(name, strlen(name), "host", "");
}

/* A path that nobody names is taken to end at its first space. */
static void hide_paths_among(const char *facts) {
    for (const char *at = facts; (at = strstr(at, "=/"));) {
        size_t length = strcspn(++at, "\n");
        if (strcspn(at, PATH_ENDS) < length)
            hide(at, length, "path", "");
        at += length;
    }
}

void redaction_add_catalog(const struct catalog *catalog) {
    hidden.is_on = true;
    VEC_EACH (frame, &catalog->frames) {
        if (frame->file)
            hide_code(catalog_text(catalog, frame->file));
        if (frame->module)
            hide_code(catalog_text(catalog, frame->module));
    }
    VEC_EACH (process, &catalog->processes) {
        const char *title = catalog_text(catalog, process->title);
        redaction_add_path(title);
    }
    VEC_EACH (facts, &catalog->facts)
        hide_paths_among(catalog_text(catalog, facts->lines));
    VEC_EACH (target, &catalog->targets) {
        const char *folder = catalog_text(catalog, target->folder);
        if (target->kind != TARGET_FILE)
            continue;
        redaction_add_path(catalog_text(catalog, target->path));
        hide(folder, strlen(folder), "folder", "");
    }
}

static bool is_in_word(char byte) {
    return isalnum((unsigned char)byte) || byte == '_' || byte == '-';
}

/* The length of the longest known text here that ends where a word does. */
static size_t known_length(const char *text) {
    size_t best = 0;
    uint64_t hash = 0;
    for (size_t i = 0; text[i] && i < hidden.longest; i++) {
        hash = extend_hash(hash, text[i]);
        if (!is_in_word(text[i + 1]) && map_get(&hidden.known, hash))
            best = i + 1;
    }
    return best;
}

static size_t path_length(const char *text) {
    size_t length = strcspn(text, PATH_ENDS);
    return length - (length > 1 && text[length - 1] == '.');
}

static bool is_public(const char *text, size_t length) {
    for (const char *const *path = PUBLIC_PATHS; *path; path++)
        if (starts_with(text, *path) &&
            !memchr(text + strlen(*path), '/', length - MIN(length, strlen(*path))))
            return true;
    return false;
}

/* The length of what is to be hidden at the start of a word, or 0. */
static size_t secret_length(const char *text) {
    size_t known = known_length(text);
    bool goes_on = text[known] == '/' && text[known + 1] && !strchr(PATH_ENDS, text[known + 1]);
    size_t length = known + (goes_on ? path_length(text + known) : 0);
    return is_public(text, length) ? 0 : length;
}

char *redacted(const char *text) {
    if (!hidden.is_on)
        return copy_bytes(text, strlen(text));
    VEC(char) result = {0};
    for (const char *at = text; *at;) {
        size_t length = at == text || !is_in_word(at[-1]) ? secret_length(at) : 0;
        const char *stand_in = length > 1 ? hide(at, length, "path", "") : NULL;
        if (!stand_in) {
            VEC_PUSH(&result, *at);
            at++;
            continue;
        }
        for (; *stand_in; stand_in++)
            VEC_PUSH(&result, *stand_in);
        at += length;
    }
    VEC_PUSH(&result, '\0');
    return result.items;
}
