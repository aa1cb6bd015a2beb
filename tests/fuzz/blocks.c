#include "blocks.h"

#include "require.h"
#include "store/file_format.h"

#include <zstd.h>

#define MARK "<block>"
#define PART_MARK "<part>"
#define MARK_BYTES (sizeof MARK - 1)

static void append_block(byte_list *file, const uint8_t *raw, size_t size) {
    size_t bound = ZSTD_compressBound(size);
    uint8_t *stored = allocate(bound);
    struct block_header header = {.stored_bytes =
                                      (uint32_t)ZSTD_compress(stored, bound, raw, size, 1),
                                  .raw_bytes = (uint32_t)size};
    header.checksum = block_checksum(&header, stored);
    VEC_APPEND(file, &header, sizeof header);
    VEC_APPEND(file, stored, header.stored_bytes);
    free(stored);
}

static byte_list pack_file(const uint8_t *contents, size_t size) {
    struct file_header header = {.version = FILE_VERSION, .start_monotonic = SECOND};
    memcpy(header.magic, FILE_MAGIC, sizeof header.magic);
    header.checksum = file_header_checksum(&header);
    byte_list file = {0};
    VEC_APPEND(&file, &header, sizeof header);
    for (size_t at = 0; at < size;) {
        const uint8_t *mark = memmem(contents + at, size - at, MARK, MARK_BYTES);
        size_t end = mark ? (size_t)(mark - contents) : size;
        append_block(&file, contents + at, end - at);
        at = end + MARK_BYTES;
    }
    return file;
}

struct two_parts blocks_pack(const uint8_t *contents, size_t size) {
    const uint8_t *mark = memmem(contents, size, PART_MARK, strlen(PART_MARK));
    size_t first_end = mark ? (size_t)(mark - contents) : size;
    size_t second_start = mark ? first_end + strlen(PART_MARK) : size;
    return (struct two_parts){pack_file(contents, first_end),
                              pack_file(contents + second_start, size - second_start)};
}

byte_list blocks_unpack(const uint8_t *file, size_t size) {
    byte_list contents = {0};
    struct block_header header;
    bool is_divided = false;
    for (size_t at = sizeof(struct file_header); at + sizeof header <= size;) {
        memcpy(&header, file + at, sizeof header);
        at += sizeof header;
        REQUIRE(header.stored_bytes <= size - at);
        VEC_RESERVE(&contents, contents.count + header.raw_bytes);
        REQUIRE(ZSTD_decompress(contents.items + contents.count, header.raw_bytes, file + at,
                                header.stored_bytes) == header.raw_bytes);
        contents.count += header.raw_bytes;
        VEC_APPEND(&contents, MARK, MARK_BYTES);
        at += header.stored_bytes;
        if (!is_divided && at > size / 2) {
            entries_write_continued(&(struct coder){.output = &contents}, 1);
            VEC_APPEND(&contents, PART_MARK, strlen(PART_MARK));
            is_divided = true;
        }
    }
    return contents;
}
