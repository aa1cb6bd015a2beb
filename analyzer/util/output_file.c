#include "util/output_file.h"

#include "util/log.h"
#include "util/text.h"

#include <sys/stat.h>
#include <zlib.h>

enum occupant output_occupant(const char *path, const char *our_start) {
    struct stat status;
    if (stat(path, &status) != 0)
        return OCCUPANT_NONE;
    if (!S_ISREG(status.st_mode))
        return S_ISBLK(status.st_mode) ? OCCUPANT_OTHER : OCCUPANT_STREAM;
    if (!status.st_size)
        return OCCUPANT_EMPTY;
    char start[64] = "";
    gzFile file = gzopen(path, "rbe");
    gzread(file, start, sizeof start - 1);
    gzclose(file);
    return starts_with(start, our_start) ? OCCUPANT_OURS : OCCUPANT_OTHER;
}

bool output_may_be_written(const char *option, const char *path, const char *our_start,
                           const char *kind) {
    if (strcmp(path, "-") == 0 || output_occupant(path, our_start) != OCCUPANT_OTHER)
        return true;
    log_message("%s would replace %s, which is not %s that gpuwhy wrote; name a new file after it",
                option, path, kind);
    return false;
}
