#include "read/file_start.h"

#include "read/trace/input.h"
#include "util/memory.h"
#include "util/text.h"

#define NSYS_REPORT_MAGIC "NVIDIA Tegra Profiler Report"
#define PLAIN_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.,/:@%="

static const char *const NSYS_REPORT_ENDINGS[] = {".nsys-rep", ".qdrep", NULL};

/* Forms in which a trace is often passed on. */
static const struct {
    const char *magic;
    const char *advice;
} WRAPPINGS[] = {
    {"PK\x03\x04", "it is a zip archive; unpack it first"},
    {"\x28\xb5\x2f\xfd", "it is compressed with zstd; unpack it first"},
    {"\xfd\x37\x7a\x58\x5a", "it is compressed with xz; unpack it first"},
    {"BZh", "it is compressed with bzip2; unpack it first"},
    {"\x1f\x8b", "it is gzipped twice; unpack it once with gunzip"},
    {"\xff\xfe", "it is in UTF-16; convert it with 'iconv -f UTF-16 -t UTF-8'"},
    {"\xfe\xff", "it is in UTF-16; convert it with 'iconv -f UTF-16 -t UTF-8'"},
    {"version https://git-lfs", "it is a Git LFS pointer; get the file with 'git lfs pull'"},
};

char *file_start_read(struct file_start *start, const char *path) {
    *start = (struct file_start){0};
    struct input input;
    char *problem = input_open(&input, path, NULL);
    if (problem)
        return problem;
    start->count = input_read(&input, start->bytes, START_BYTES);
    start->is_compressed = input_is_compressed(&input);
    problem = input_close(&input);
    if (problem || start->count)
        return problem;
    return format_text(input.ending.kind == ENDING_WHOLE ? "the file is empty"
                       : input.ending.kind == ENDING_CUT ? "the gzip file is cut off at its start"
                                                         : "the gzip file is damaged");
}

static char *shell_word(const char *text, size_t length, const char *ending) {
    bool is_plain = strspn(text, PLAIN_CHARACTERS) >= length;
    char *word = allocate(length * 4 + strlen(ending) + sizeof "./''");
    char *to = stpcpy(stpcpy(word, is_plain ? "" : "'"), *text == '-' ? "./" : "");
    for (size_t i = 0; i < length; i++)
        to = text[i] == '\'' ? stpcpy(to, "'\\''") : mempcpy(to, text + i, 1);
    stpcpy(stpcpy(to, ending), is_plain ? "" : "'");
    return word;
}

static char *advise_export(const char *path) {
    AUTO_FREE char *report = shell_word(path, strlen(path), "");
    AUTO_FREE char *export = shell_word(path, stem_length(path), ".sqlite");
    return format_text("only Nsight Systems can read its own reports; convert this one, and "
                       "name the result: nsys export --type sqlite --output %s %s",
                       export, report);
}

bool file_is_nsys_report(const struct file_start *start, const char *path) {
    return starts_with(start->bytes, NSYS_REPORT_MAGIC) ||
           matches_any(path, ends_with, NSYS_REPORT_ENDINGS);
}

char *file_describe_foreign(const struct file_start *start, const char *path) {
    if (file_is_nsys_report(start, path))
        return advise_export(path);
    for (size_t i = 0; i < COUNT_OF(WRAPPINGS); i++)
        if (starts_with(start->bytes, WRAPPINGS[i].magic))
            return format_text("%s", WRAPPINGS[i].advice);
    return format_text("not a gpuwhy recording, a PyTorch profiler trace or an Nsight Systems "
                       "SQLite export");
}
