#include "text/redaction.h"

#include "frameworks/list.h"
#include "frameworks/packages.h"
#include "util/map.h"
#include "util/text.h"

#include <ctype.h>

#define PATH_ENDS " \t\n\"'(),;:"

#define PLAIN_BYTES "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_:#-"
#define PATH_WORDS_MAX 4

static const char *const EXTENSIONS[] = {
    ".py",     ".c",   ".cc",  ".cpp",  ".cu",     ".h",   ".so",    ".gz",      ".json",
    ".sqlite", ".log", ".txt", ".html", ".gpuwhy", ".pt",  ".pth",   ".ckpt",    ".safetensors",
    ".bin",    ".pkl", ".npy", ".npz",  ".h5",     ".csv", ".jsonl", ".parquet", ".arrow",
    ".tar",    ".zip", ".jpg", ".jpeg", ".png",    ".wav", ".mp4",   NULL};

/* These say nothing of the user, and advice names them. */
static const char *const PUBLIC_PATHS[] = {"/dev/null",       "/dev/shm", "/dev/nvidia", "/dev/dxg",
                                           "/usr/local/cuda", "~/.local", "/.local",     NULL};

static struct {
    bool is_on;
    struct map known; /* from a text's hash to its stand-in's place, plus one */
    text_list stand_ins;
    text_list
        bare_names; /* of files; they could be any word, so only messages are searched for them */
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
    const char *name = base_name(path);
    const char *stand_in = hide(path, strlen(path), "file",
                                matches_any(name, ends_with, EXTENSIONS) ? strrchr(name, '.') : "");
    if (stand_in && strchr(name, '.'))
        hide_as(name, strlen(name), stand_in);
}

/* The part of a path that anyone who installs the same software has, or NULL. */
static const char *public_part(const char *path) {
    const char *inside = package_path(path);
    return inside && package_is_public(path) ? inside : NULL;
}

/* Finished texts hold a public file's labels, which must not be taken for other paths. A name
 * without a folder could be a private file's too. */
static void keep_public(const char *path, const char *inside) {
    hide_as(path, strlen(path), inside);
    if (!strchr(inside, '/'))
        return;
    AUTO_FREE char *shortened = package_path_shortened(inside);
    hide_as(inside, strlen(inside), inside);
    hide_as(shortened, strlen(shortened), shortened);
}

static void hide_code(const char *path) {
    const char *inside = public_part(path);
    if (inside)
        keep_public(path, inside);
    else if (path[0] != '<' || strchr(path, '/'))
        hide_file(path);
}

void redaction_add_path(const char *path) {
    hidden.is_on = true;
    if (strpbrk(path, "/.") && path[strspn(path, "./")])
        hide_file(path);
}

static size_t bare_name_place(const char *text, size_t length) {
    VEC_EACH (name, &hidden.bare_names)
        if (strlen(*name) == length && memcmp(*name, text, length) == 0)
            return 1 + (size_t)(name - hidden.bare_names.items);
    return 0;
}

char *redacted_name(const char *path) {
    if (!hidden.is_on || strpbrk(path, "/.")) {
        if (hidden.is_on)
            redaction_add_path(path);
        return redacted(path);
    }
    if (!bare_name_place(path, strlen(path)))
        VEC_PUSH(&hidden.bare_names, format_text("%s", path));
    return format_text("input%zu", bare_name_place(path, strlen(path)));
}

void redaction_add_argument(const char *path) {
    hidden.is_on = true;
    free(redacted_name(path));
    /* Advice may name a file beside it. */
    AUTO_FREE char *stem = copy_bytes(path, stem_length(path));
    free(redacted_name(stem));
}

void redaction_add_host(const char *name) {
    hide(name, strlen(name), "host", "");
}

/* These end with their lines, whatever is in them. */
static void hide_paths_among(const char *facts) {
    for (const char *at = facts; (at = strstr(at, "=/"));) {
        size_t length = strcspn(++at, "\n");
        if (strcspn(at, PATH_ENDS) < length)
            hide(at, length, "path", "");
        at += length;
    }
}

static bool is_public(const char *text, size_t length) {
    for (const char *const *path = PUBLIC_PATHS; *path; path++)
        if (starts_with(text, *path) &&
            !memchr(text + strlen(*path), '/', length - MIN(length, strlen(*path))))
            return true;
    return false;
}

/* Whether the first `length` bytes end in an extension that files have. */
static bool has_extension(const char *text, size_t length) {
    char end[16];
    snprintf(end, sizeof end, "%.*s", (int)MIN(length, sizeof end - 1),
             text + length - MIN(length, sizeof end - 1));
    return matches_any(end, ends_with, EXTENSIONS);
}

static bool is_address(const char *word) {
    size_t scheme = strspn(word, "abcdefghijklmnopqrstuvwxyz0123456789+");
    return scheme && starts_with(word + scheme, "://");
}

/* After the first extension from here on, or else at the end. */
static const char *path_end(const char *text) {
    for (size_t length = 0;; length++) {
        length += strcspn(text + length, PATH_ENDS "]");
        if (!text[length] || has_extension(text, length))
            return text + length;
    }
}

/* Two plain words, as in "train/forward", are a name. */
static bool is_path(const char *word, size_t length) {
    size_t first = strspn(word, PLAIN_BYTES);
    bool is_name = first && first < length && word[first] == '/' &&
                   first + 1 + strspn(word + first + 1, PLAIN_BYTES) >= length;
    bool has_slash = memchr(word, '/', length) || memchr(word, '\\', length);
    return length > 1 && (has_extension(word, length) || (has_slash && !is_name));
}

/* A range may be named for the file that it reads. Nothing marks where such a path ends, so the
 * rest of the name goes with it. */
static void hide_path_in_name(const char *name) {
    const char *last_slash = strrchr(name, '/');
    const char *start = NULL;
    for (const char *word = name; *word;) {
        size_t length = strcspn(word, " \t\"'()=[],");
        if (!start && length > 1 && memchr(word, '/', length))
            start = word;
        if (is_path(word, length)) {
            start = start ? start : word;
            word = path_end(last_slash && last_slash > word ? last_slash : word);
            hide(start, (size_t)(word - start), "path", "");
            start = NULL;
        } else {
            word += MAX(length, 1);
        }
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
    VEC_EACH (name, &catalog->strings)
        if (strpbrk(*name, "/.\\") && !strchr(*name, '\n') && !find(*name, strlen(*name)) &&
            !is_public(*name, strlen(*name)))
            hide_path_in_name(*name);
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

/* A path that nobody named goes on over a space or sign if a slash or extension soon follows. */
static size_t path_length(const char *text) {
    size_t length = strcspn(text, PATH_ENDS);
    size_t next = length;
    for (int words = 0; words < PATH_WORDS_MAX && !has_extension(text, length); words++) {
        next += strspn(text + next, " '(),:");
        size_t word = strcspn(text + next, PATH_ENDS);
        if (!word || (text[next] == '/' && text[next - 1] == ' '))
            break;
        bool goes_on = memchr(text + next, '/', word) || has_extension(text + next, word);
        next += word;
        length = goes_on ? next : length;
        words = goes_on ? -1 : words;
    }
    return length - (length > 1 && text[length - 1] == '.');
}

/* Any start of a GPU's or a slice's UUID selects it, and so may stand in a setting. */
static size_t uuid_length(const char *text) {
    if (!starts_with(text, "GPU-") && !starts_with(text, "MIG-"))
        return 0;
    size_t length = strlen("GPU-") + strspn(text + strlen("GPU-"), "0123456789abcdef-");
    return length >= strlen("GPU-0000") && !isalnum((unsigned char)text[length]) ? length : 0;
}

static size_t bare_name_length(const char *text) {
    size_t best = 0;
    VEC_EACH (name, &hidden.bare_names)
        if (starts_with(text, *name) && !is_in_word(text[strlen(*name)]))
            best = MAX(best, strlen(*name));
    return best;
}

/* What stands in for the start of a word, with the length of that; or NULL. */
static const char *stand_in_at(const char *text, bool is_message, size_t *length) {
    if ((*length = uuid_length(text)))
        return hide(text, *length, text[0] == 'G' ? "GPU-id" : "MIG-id", "");
    size_t known = known_length(text);
    size_t bare = is_message ? bare_name_length(text) : 0;
    size_t start = known || bare      ? MAX(known, bare)
                   : is_address(text) ? strcspn(text, "/") + 1
                                      : strspn(text, ".~");
    bool goes_on = text[start] == '/' && text[start + 1] && !strchr(PATH_ENDS, text[start + 1]);
    *length = goes_on ? start + path_length(text + start) : MAX(known, bare);
    if (!*length || is_public(text, strcspn(text, PATH_ENDS)))
        return NULL;
    return !goes_on && bare > known ? "PATH" : hide(text, *length, "path", "");
}

static char *redact(const char *text, bool is_message) {
    if (!hidden.is_on)
        return copy_bytes(text, strlen(text));
    VEC(char) result = {0};
    for (const char *at = text; *at;) {
        size_t length = 0;
        const char *stand_in =
            at == text || !is_in_word(at[-1]) ? stand_in_at(at, is_message, &length) : NULL;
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

bool redaction_is_on(void) {
    return hidden.is_on;
}

char *redacted(const char *text) {
    return redact(text, false);
}

char *redacted_message(const char *text) {
    return redact(text, true);
}
