#include "read/trace/input.h"

#include "read/limits.h"
#include "util/memory.h"

#include <string.h>
#include <sys/stat.h>

#define GZIP_BUFFER_BYTES (32U << 10)

char *input_open(struct input *input, const char *path, struct progress *progress) {
    *input = (struct input){.progress = progress, .share_of_work = 1};
    struct stat status;
    if (stat(path, &status) != 0)
        return format_text("%s", strerror(errno));
    if (!S_ISREG(status.st_mode))
        return format_text("not a regular file");
    input->stored_bytes = status.st_size;
    input->file = gzopen(path, "rbe");
    if (!input->file)
        return format_text("%s", strerror(errno));
    gzbuffer(input->file, GZIP_BUFFER_BYTES);
    return NULL;
}

size_t input_read(struct input *input, void *to, size_t bytes) {
    if (input->refusal || input->ending.kind != ENDING_WHOLE)
        return 0;
    int count = gzread(input->file, to, (unsigned)bytes);
    int error = Z_OK;
    gzerror(input->file, &error);
    if (error == Z_ERRNO)
        input->refusal = format_text("%s", strerror(errno));
    else if (count <= 0 && error != Z_OK)
        input->ending.kind = error == Z_BUF_ERROR ? ENDING_CUT : ENDING_DAMAGED;
    if (count <= 0)
        return 0;
    input->ending.offset += count;
    int64_t consumed = gzoffset(input->file);
    progress_update(input->progress, input->share_of_work * (double)consumed,
                    (double)input->stored_bytes);
    if (input->ending.offset <= EXPANSION_ALLOWANCE + consumed * EXPANSION_RATIO_MAX)
        return (size_t)count;
    input->refusal = format_text("it expands to more than the limit of %u MiB plus %d times its "
                                 "compressed size; if it is sound, unpack it with gunzip first",
                                 EXPANSION_ALLOWANCE / MEBIBYTE, EXPANSION_RATIO_MAX);
    return 0;
}

bool input_is_compressed(const struct input *input) {
    return !gzdirect(input->file);
}

char *input_close(struct input *input) {
    gzclose(input->file);
    return input->refusal;
}
