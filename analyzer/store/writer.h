/* Builds a recording. Blocks wait in memory until it is given a file, since a job that never uses a
 * GPU must leave nothing behind. */
#pragma once

#include "store/entries.h"
#include "store/file_format.h"
#include "util/map.h"

#define WRITER_BLOCK_BYTES (1 << 20)

struct writer {
    struct catalog catalog;
    struct file_header header;
    struct map strings;
    struct map frames;
    struct map stacks;
    byte_list definitions;
    byte_list events;
    struct coder definition_coder;
    struct coder event_coder;
    byte_list unwritten;
    struct ZSTD_CCtx_s *compressor;
    size_t block_bytes; /* before compression */
    size_t unwritten_max;
    int64_t file_bytes;
    int64_t definition_bytes; /* in all files */
    bool drops_detail;        /* and keeps only what says how far the recording has got */
    int fd;
    int error;      /* the errno value with which the last try to write failed */
    bool is_halted; /* and no more are made */
};

void writer_init(struct writer *writer, const char *job);
void writer_init_with_header(struct writer *writer, const struct file_header *header);
void writer_free(struct writer *writer);

void writer_halt(struct writer *writer, int error);

/* Takes over the descriptor, and closes any earlier one, to which all must have been written. */
void writer_set_file(struct writer *writer, int fd);

/* These return the number of an equal entry if there is one. */
uint32_t writer_string(struct writer *writer, const char *text);
uint32_t writer_frame(struct writer *writer, struct frame frame);
uint32_t writer_stack(struct writer *writer, uint32_t caller, uint32_t frame);

/* Stores an entry that the caller has added to, or changed in, the catalog. */
void writer_define(struct writer *writer, enum entry_tag tag, uint32_t id);

#define WRITER_ADD(writer, tag, table, ...)                                                        \
    writer_added(writer, tag, VEC_PUSH(&(writer)->catalog.table, __VA_ARGS__))

static inline uint32_t writer_added(struct writer *writer, enum entry_tag tag, size_t id) {
    writer_define(writer, tag, (uint32_t)id);
    return (uint32_t)id;
}

void writer_event(struct writer *writer, const struct event *event);
void writer_flush(struct writer *writer);

/* Writes all the definitions of another catalog, and leaves its own as it is. */
void writer_copy_catalog(struct writer *writer, const struct catalog *catalog);

/* Ends the file with the number of the part that follows, or leaves it as it was if that does not
 * fit. */
bool writer_hand_over(struct writer *writer, uint32_t next_part);

/* Marks the recording as whole, and closes it. */
void writer_finish(struct writer *writer);
