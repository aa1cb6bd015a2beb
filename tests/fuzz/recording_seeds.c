/* recording_seeds FOLDER RECORDING...: writes seeds into FOLDER/recording and
 * FOLDER/recording-blocks. They are excerpts, since a whole job takes too long to fuzz. */
#include "blocks.h"
#include "excerpt.h"
#include "require.h"

/* A recording this small is a seed as it stands too, with any entries that an excerpt leaves out.
 */
#define SMALL_BYTES (32U << 10)

static void write_seed(char *path, byte_list bytes) {
    FILE *file = fopen(path, "wb");
    REQUIRE(file && fwrite(bytes.items, 1, bytes.count, file) == bytes.count && !fclose(file));
    free(path);
}

static void write_both(const char *folder, const char *prefix, int number, byte_list file) {
    byte_list contents = blocks_unpack(file.items, file.count);
    write_seed(format_text("%s/recording/%s%d", folder, prefix, number), file);
    write_seed(format_text("%s/recording-blocks/%s%d", folder, prefix, number), contents);
    VEC_FREE(&contents);
}

int main(int argc, char **argv) {
    for (int i = 2; i < argc; i++) {
        byte_list whole = read_whole_file(argv[i]);
        byte_list excerpt = excerpt_of(argv[i]);
        write_both(argv[1], "excerpt-", i, excerpt);
        if (whole.count <= SMALL_BYTES)
            write_both(argv[1], "", i, whole);
        VEC_FREE(&whole);
        VEC_FREE(&excerpt);
    }
    return 0;
}
